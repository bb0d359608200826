"""From a split to the final model: the learner's, aimed at the user's goal and calibrated."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from shiftlab.training.one_sided_labels import are_one_sided, explanation, without_labels
from shiftlab.training.teachers import Teacher, stack_scores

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
    method = spec.method
    data = replace(
        split.training,
        teacher_scores=stack_scores(teachers, split.target_positions),
        oracle=split.oracle_rows(method.oracle) if method.oracle else None,
    )
    goal, learner = task.goal, build_learner(method)
    data, remarks = goal.narrow(data, scenario.class_names), []
    may_do_without = spec.own is not None and "target_labels" in method.uses and not method.needs_labels
    if may_do_without and are_one_sided(data, task.class_count, partial(_guessed, split, data, task)):
        remarks.append(explanation(data.target.labels, scenario.class_names))
        split = without_labels(split)
        data = replace(data, target=split.training.target)
    committee_first = method.node.get("committee_first", False) and bool(method.backbone and data.source)
    if method.backbone and data.source is not None:
        _announce_finetuning(spec, data, task, split.frozen is None and (committee_first or spec.assessed))
        if split.frozen is None and (committee_first or spec.assessed):
            split = replace(split, frozen=finetuning.frozen_split(split, method.backbone, task))
    if committee_first and split.frozen is not None:
        frozen = goal.narrow(split.frozen.training, scenario.class_names)
        data = replace(data, teacher_scores=finetuning.committee_scores(frozen, task))
    fitted = learner.fit(data, task)
    fitted = replace(fitted, warnings=[*remarks, *fitted.warnings])
    if committee_first:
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


def _guessed(split: Split, data: TrainingData, task: Task) -> np.ndarray:
    """Each target row's class, by the teachers or else by a simple model of the source."""
    if data.teacher_scores is not None:
        return data.teacher_scores.sum(1).argmax(1)
    from shiftlab.assessing.simple_models import unadapted_predictions  # it brings scikit-learn

    seen = split.frozen.training if split.frozen else data
    return unadapted_predictions(seen, task.class_count, seen.target.inputs)[0]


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


def _announce_finetuning(spec: RunSpec, data: TrainingData, task: Task, frozen_too: bool) -> None:
    journal = task.journal
    if journal and journal.progress_title and not journal.folder.checkpoint.exists():
        minutes = math.ceil(finetuning.expected_seconds(spec.method, data, task, frozen_too) / 60)
        logging.getLogger(__name__).info(
            f"Fine-tuning will take about {minutes:,} minute{'s' * (minutes > 1)}."
        )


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
