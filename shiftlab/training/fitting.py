"""From a split to the final model: the learner's, aimed at the user's goal and calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from torch import nn

from shiftlab.assessing.record import Backtest
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.models.decision import Decision
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.voting import Members, Vote, holding
from shiftlab.saved_model import SavedModel
from shiftlab.specs.run import RunSpec
from shiftlab.training import finetuning
from shiftlab.training.committee.departure import AS_GIVEN
from shiftlab.training.goal import moved
from shiftlab.training.learner import Fitted, Task, build_learner
from shiftlab.training.preparing import asks_committee_first, training_data
from shiftlab.training.teachers import Teacher

if TYPE_CHECKING:
    from shiftlab.assessing.evidence import Evidence
    from shiftlab.training.assessor import Assessor
    from shiftlab.training.familiarity import Familiarity


@dataclass(frozen=True)
class Trained:
    data: TrainingData
    """As the learner had it."""
    fitted: Fitted
    uncalibrated: Predictor
    predictor: Predictor
    decision: Decision
    assessor: "Assessor | None"
    familiarity: "Familiarity | None"

    @property
    def unfamiliar(self) -> nn.Module | None:
        return None if self.familiarity is None else self.familiarity.layer

    def evidence(self, target_scores: np.ndarray, test_scores: np.ndarray | None) -> "Evidence | None":
        if self.assessor is None:
            return None
        found = self.assessor.assess(target_scores, test_scores, self.predictor.outputs, self.decision)
        if self.familiarity is None:
            return found
        return replace(found, strangers=self.familiarity.strangers, unfamiliar=self.familiarity.share)

    def model(self, scenario: Scenario) -> SavedModel | None:
        """None for a classifier that cannot be stored."""
        if not isinstance(self.predictor, NetworkPredictor):
            return None
        described = (
            scenario.class_names,
            scenario.classes,
            self.data.input_shape,
            scenario.target.preprocessing(),
        )
        return SavedModel(
            self.predictor.network,
            *described,
            self.predictor.outputs,
            self.decision,
            **scenario.remembered(),
            familiarity=self.unfamiliar,
        )


def train(
    spec: RunSpec,
    scenario: Scenario,
    split: Split,
    task: Task,
    teachers: Sequence[Teacher] = (),
    backtest: Backtest | None = None,
) -> Trained:
    goal, learner = task.goal, build_learner(spec.method)
    data, split, remarks = training_data(spec, scenario, split, task, teachers)
    fitted = learner.fit(data, task)
    fitted = replace(fitted, warnings=[*remarks, *fitted.warnings])
    if asks_committee_first(spec, data):
        fitted = replace(fitted, predictor=finetuning.reconciled(fitted.predictor, data, task.device))
    if backtest is not None and backtest.adapted_share < 1:
        fitted = _restrained(fitted, backtest.adapted_share, task.class_count)
    predictor = moved(fitted.predictor, offset := goal.offset(fitted.predictor, data))
    if fitted.held_out is not None and offset is not None:
        fitted = replace(fitted, held_out=fitted.held_out._replace(scores=fitted.held_out.scores + offset))
    assessor = _assessor(spec, scenario, split, data, task, fitted, backtest)
    final = assessor.calibrated(predictor) if assessor is not None and spec.calibrate else predictor
    return Trained(
        data, fitted, predictor, final, goal.decision(final, data), assessor, _familiarity(spec, data, final)
    )


def _restrained(fitted: Fitted, share: float, class_count: int) -> Fitted:
    """The adapted model keeps only this share of the vote."""
    assert fitted.unadapted is not None
    assert isinstance(fitted.predictor, NetworkPredictor)
    network = fitted.unadapted().network
    if share:
        vote = holding(Vote(2, class_count), weights=[share, 1 - share])
        network = nn.Sequential(Members([fitted.predictor.network, network]), vote)
    views = {name: round(share * say, 4) for name, say in fitted.details.get("views", {}).items()}
    details = {"views": views | {AS_GIVEN: round(views.get(AS_GIVEN, 0) + 1 - share, 4)}} if views else {}
    return replace(fitted, predictor=NetworkPredictor(network), details=fitted.details | details)


def _familiarity(spec: RunSpec, data: TrainingData, predictor: Predictor) -> "Familiarity | None":
    """For a user's own data."""
    if spec.own is None or not spec.assessed or predictor.outputs != "logits":
        return None
    if data.source is None and not spec.method.keeps_teachers:
        return None
    from shiftlab.training.familiarity import Familiarity  # most runs need not wait for scikit-learn

    return Familiarity.of(data, predictor)


def _assessor(
    spec: RunSpec,
    scenario: Scenario,
    split: Split,
    data: TrainingData,
    task: Task,
    fitted: Fitted,
    backtest: Backtest | None,
) -> "Assessor | None":
    """It needs source rows to go by, or the model that was adapted."""
    has_source = data.source is not None or (spec.opens_source and spec.calibrate)
    if not spec.assessed or not (has_source or spec.method.keeps_teachers):
        return None
    from shiftlab.training import yardsticks  # most runs need not wait for scikit-learn
    from shiftlab.training.assessor import Assessor

    if spec.method.keeps_teachers and (first := task.teachers[0][1]) is not None:
        return Assessor(
            split, data, task.goal, task.class_count, fitted, yardsticks.from_teacher(split, data, first)
        )
    source = split.training.source or concatenate(
        [scenario.source_rows(each, spec.store) for each in scenario.sources]
    )

    def refit(rows: TrainingData) -> Predictor:
        rows = task.goal.narrow(replace(rows, source=data.source and rows.source), scenario.class_names)
        predictor = build_learner(spec.method).fit(rows, replace(task, journal=None)).predictor
        return moved(predictor, task.goal.offset(predictor, rows))

    # A network of pixels takes too long to train several times.
    affordable = spec.calibrate and len(data.input_shape) == 1
    whole = replace(data, source=source)
    yardstick = yardsticks.from_source(split, whole, task.goal, task.class_count)
    return Assessor(
        split, whole, task.goal, task.class_count, fitted, yardstick, refit if affordable else None, backtest
    )
