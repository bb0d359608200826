"""The committee for columns of numbers and categories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from torch import nn

from shiftlab.datamodules.rows import Rows
from shiftlab.models import inference
from shiftlab.models.shares import class_shares
from shiftlab.models.voting import Members, Offset, Views, holding
from shiftlab.training.committee.departure import Shift
from shiftlab.training.committee.members import AGREEMENT_ROWS, Verdict, agreement, voting
from shiftlab.training.committee.panel import Panel
from shiftlab.training.committee.views import MEASURED_ROWS, Numbers, View, find_views
from shiftlab.training.learner import Task


@dataclass(frozen=True)
class TableCommittee:
    """Each of the panel's members votes once on each view of a target row."""

    panel: Panel
    numbers: Numbers
    views: dict[str, View]
    shift: Shift
    weights: np.ndarray
    """(views, members)."""

    @classmethod
    def of(cls, source: Rows, target: np.ndarray, numbers: Numbers, trees: int, task: Task) -> Self:
        panel = Panel.of(source, trees, task)
        views, shift = find_views(numbers, source, target, panel)
        return cls(panel, numbers, views, shift, np.outer(shift.view_weights(), panel.says))

    def pruned(self) -> Self:
        """Without the views that have next to no say."""
        kept = self.weights.sum(1) > 0.005
        views = dict(each for each, keep in zip(self.views.items(), kept, strict=True) if keep)
        return replace(self, views=views, weights=self.weights[kept] / self.weights[kept].sum())

    def viewing(self) -> nn.Module:
        layer, views = Views(len(self.views), self.numbers.width, self.numbers.gaps), self.views.values()
        return holding(
            layer,
            scale=np.stack([each.scale for each in views]),
            shift=np.stack([each.shift for each in views]),
        )

    def network(self, fold: int | None = None) -> nn.Sequential:
        vote = voting(self.panel.members(fold), self.weights.ravel(), self.panel.task.class_count)
        return nn.Sequential(self.viewing(), *vote)

    def votes(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, views * members, classes)."""
        found = inference.scores(nn.Sequential(self.viewing(), Members(self.panel.members())), inputs).numpy()
        return found.reshape(len(inputs), -1, self.panel.task.class_count)

    def verdict(self, source: Rows, target: np.ndarray) -> Verdict:
        """Without labels."""
        weights, class_count = self.weights.ravel(), self.panel.task.class_count
        votes = self.votes(target[:MEASURED_ROWS])
        factors = self.shift.share_factors(weights @ votes, class_shares(source.labels, class_count))
        return Verdict(
            self.network().append(holding(Offset(class_count), offset=np.log(factors))),
            dict(zip(self.panel.models, self.weights.sum(0).tolist(), strict=True)),
            agreement(votes[:AGREEMENT_ROWS], weights),
            dict(zip(self.views, self.weights.sum(1).tolist(), strict=True)),
            unadapted=self.panel.network,
        )
