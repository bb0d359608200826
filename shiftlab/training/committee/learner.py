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
from shiftlab.models.progress import ProgressBar
from shiftlab.models.voting import Gated
from shiftlab.specs.run import MethodSpec
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.condensing import condensed
from shiftlab.training.committee.embeddings import by_content, fit_embeddings
from shiftlab.training.committee.members import AGREEMENT_ROWS, Verdict, agreement, logistic, trained, voting
from shiftlab.training.committee.new_classes import Gate
from shiftlab.training.committee.tables import TableCommittee
from shiftlab.training.committee.taught_tables import taught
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
        positions = sampled_rows(data.target, self.target_rows, kinds == ["embedding"])
        target, is_table = data.target.take(positions), kinds not in (["counts"], ["embedding"])
        gate = None if kinds == ["counts"] else Gate.of(data.source, target, data.blocks, task)
        target = target if gate is None else target.take(gate.left)
        if is_table:
            verdict = self._fit_table(data, target, task)
        elif kinds == ["counts"]:
            verdict = self._fit_counts(data, target, task)
        else:
            verdict = fit_embeddings(data.source, target, data.blocks[0], task)
        if gate is not None:
            verdict = replace(verdict, network=Gated([gate.network, verdict.network]), held_out=None)
        predictor = NetworkPredictor(verdict.network.cpu())
        details: dict[str, Any] = {
            name: {key: round(weight, 4) for key, weight in weights.items()}
            for name, weights in (("members", verdict.members), ("views", verdict.views))
            if weights
        }
        held_out = verdict.held_out and verdict.held_out._replace(
            positions=positions[verdict.held_out.positions]
        )
        details["agreement"] = round(verdict.agreement, 4)
        details |= {"names": round(verdict.names, 4)} if verdict.names else {}
        fitted = Fitted(predictor, details, is_calibrated=is_table, held_out=held_out)
        if (unadapted := verdict.unadapted) is None:
            return fitted
        return replace(fitted, unadapted=lambda: NetworkPredictor(unadapted()))

    def _fit_table(self, data: TrainingData, target: Rows, task: Task) -> Verdict:
        assert data.source is not None
        table, has_labels = condensed(data.source, target, data.blocks, task), (target.labels >= 0).any()
        source, target = table.source, table.target
        with ProgressBar("Training the committee", 2 + int(has_labels)) as progress:
            committee = TableCommittee.of(source, target.inputs, Numbers.of(table.blocks), self.trees, task)
            progress.reach(1)
            verdict = committee.pruned().verdict(source, target.inputs)
            verdict = taught(committee, verdict, source, target) if has_labels else verdict
        return replace(
            verdict,
            network=nn.Sequential(*table.front, *verdict.network.children()),
            unadapted=lambda: nn.Sequential(*table.front, committee.panel.network()),
        )

    def _network(self) -> Learner:
        return build_learner(MethodSpec.parse(self.member))

    def _fit_counts(self, data: TrainingData, target: Rows, task: Task) -> Verdict:
        """Word counts have no scale to match, and here atda_plus earns its place."""
        assert data.source is not None
        member = self._network().fit(data, replace(task, journal=None)).predictor
        assert isinstance(member, NetworkPredictor)
        source, known = data.source, target.take(np.flatnonzero(target.labels >= 0))
        weights = np.append(
            np.ones(len(source)), few.evened_weights(known.labels, task.class_count, len(source))
        )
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
        return Verdict(
            nn.Sequential(each, vote), COUNTS_WEIGHTS, agreement(votes, says), unadapted=lambda: members[1]
        )


def sampled_rows(target: Rows, most: int, is_embedding: bool = False) -> np.ndarray:
    """In a shuffled order: up to `most` labelled rows, and as many unlabelled ones."""
    order = spread(len(target), len(target))
    order = by_content(target)[order] if is_embedding else order
    labeled = target.labels[order] >= 0
    return order[np.where(labeled, labeled.cumsum(), (~labeled).cumsum()) <= most]


def sample_of(target: Rows, most: int) -> Rows:
    return target.take(sampled_rows(target, most))
