"""The learner behind `method=committee`: which members sit depends on what the rows are."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from torch import nn

from shiftlab.datamodules.ranges import require_count
from shiftlab.datamodules.rows import Rows, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.layers import LogCounts
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.specs.run import MethodSpec
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.condensing import condensed
from shiftlab.training.committee.embeddings import fit_embeddings
from shiftlab.training.committee.members import AGREEMENT_ROWS, Verdict, agreement, logistic, trained, voting
from shiftlab.training.committee.tables import fit_tables
from shiftlab.training.committee.views import Numbers
from shiftlab.training.learner import Fitted, Learner, Task, build_learner

COUNTS_WEIGHTS = {"atda_plus": 0.7, "logistic regression": 0.3}


class CommitteeLearner:
    """`target_rows` of the target's unlabelled rows are enough to adapt to; all of them are predicted."""

    def __init__(self, method: MethodSpec, trees: int, target_rows: int) -> None:
        require_count("trees", trees, 1)
        require_count("target_rows", target_rows, 1)
        self.member = method.node["member"]
        self.trees, self.target_rows = trees, target_rows

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        assert data.source is not None
        kinds = [block.kind for block in data.blocks]
        if len(data.input_shape) > 1:
            fitted = self._network().fit(data, task)
            return replace(fitted, details={"members": {"atda_plus": 1.0}})
        target = sample_of(data.target, self.target_rows)
        if kinds == ["counts"]:
            verdict = self._fit_counts(data, target, task)
        elif kinds == ["embedding"]:
            verdict = fit_embeddings(data.source, target, task)
        else:
            table = condensed(data.source, target, data.blocks, task)
            verdict = fit_tables(table.source, table.target, Numbers.of(table.blocks), self.trees, task)
            verdict = replace(verdict, network=nn.Sequential(*table.front, *verdict.network.children()))
        predictor = NetworkPredictor(verdict.network.cpu())
        details: dict[str, Any] = {
            name: {key: round(weight, 4) for key, weight in weights.items()}
            for name, weights in (("members", verdict.members), ("views", verdict.views))
            if weights
        }
        return Fitted(predictor, details | {"agreement": round(verdict.agreement, 4)})

    def _network(self) -> Learner:
        return build_learner(MethodSpec.parse(self.member))

    def _fit_counts(self, data: TrainingData, target: Rows, task: Task) -> Verdict:
        """Word counts have no scale to match, and here atda_plus earns its place."""
        assert data.source is not None
        member = self._network().fit(data, replace(task, journal=None)).predictor
        assert isinstance(member, NetworkPredictor)
        source, known = data.source, target.take(np.flatnonzero(target.labels >= 0))
        shares = np.ones(task.class_count)
        weights = np.concatenate([np.ones(len(source)), few.label_weights(known.labels, shares, len(source))])
        rows = sparse.vstack(
            [sparse.csr_array(each.inputs) for each in (source, known)], format="csr"
        ).log1p()
        (line,) = trained(
            [logistic()], rows, np.concatenate([source.labels, known.labels]), weights, task.class_count
        )
        members = [member.network.cpu(), nn.Sequential(LogCounts(), line)]
        says = np.array([*COUNTS_WEIGHTS.values()])
        each, vote = voting(members, says, task.class_count)
        votes = inference.scores(each, target.inputs[:AGREEMENT_ROWS]).numpy()
        return Verdict(nn.Sequential(each, vote), COUNTS_WEIGHTS, agreement(votes, says))


def sample_of(target: Rows, most: int) -> Rows:
    """In a shuffled order: up to `most` labelled rows, and as many unlabelled ones."""
    order = spread(len(target), len(target))
    labeled = target.labels[order] >= 0
    return target.take(order[np.where(labeled, labeled.cumsum(), (~labeled).cumsum()) <= most])
