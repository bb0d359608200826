"""Hands a run's rows to `assess`. Test labels reach the assessment, and never the model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from torch import nn

from shiftlab.assessment.assessing import Candidate, UnseenRows, assess, blended
from shiftlab.assessment.background import Background
from shiftlab.assessment.events import event_offset
from shiftlab.assessment.familiarity import Familiarity
from shiftlab.assessment.record import Assessment, Backtest
from shiftlab.committee.problem import HeldOut
from shiftlab.committee.quantity_students import widened
from shiftlab.committee.stages import tempered_to
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import UNLABELED
from shiftlab.data.steps.matrix import Matrix
from shiftlab.data.target import Target
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.training.goal import Goal, moved
from shiftlab.experiments.training.learner import Fitted, Task
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.saved_model.conversion import Network, as_network


@dataclass(frozen=True)
class Judge:
    split: Split
    background: Background
    fitted: Fitted
    backtest: Backtest | None
    familiarity: Familiarity | None

    @classmethod
    def of(
        cls,
        spec: RunSpec,
        scenario: Scenario,
        split: Split,
        data: TrainingData,
        task: Task,
        fitted: Fitted,
        backtest: Backtest | None,
    ) -> Self:
        """The whole source counts, whatever the goal, so that the unadapted model is always the same one."""
        seen, in_use = (split.frozen or split).training, None
        source = seen.source
        if spec.method.keeps_teachers and (teacher := task.teachers[0][1]) is not None:
            source, in_use = None, Network(teacher)
        elif source is None:
            source = concatenate([scenario.source_rows(each, spec.store) for each in scenario.sources])
        is_own = isinstance(scenario, OwnScenario)
        step = scenario.step if isinstance(scenario, OwnScenario) else Matrix(seen.target.inputs.shape[1])
        background = Background(source, seen.target, step, seen.blocks, task.label, split.fresh, in_use)
        familiarity = None
        if is_own and fitted.predictor.outputs == "logits" and (data.source or in_use):
            familiarity = Familiarity.of(data.source, data.target, data.blocks, fitted.predictor)
        return cls(split, background, fitted, backtest, familiarity)

    def assessment(self, label: Target, scores: np.ndarray, test_scores: np.ndarray | None) -> Assessment:
        """`scores` are for the target's file."""
        split, scores = self.split, scores[self.split.target_positions]
        unseen = self._validation(scores)
        if test_scores is not None:
            positions = split.test_positions if split.test_in_target_file else None
            unseen = UnseenRows((split.frozen or split).truth.test, test_scores, positions)
        strangers = None if self.familiarity is None else (self.familiarity.strangers, self.familiarity.share)
        return assess(self._candidate(scores, label), self.background, unseen, self.backtest, strangers)

    def calibrated(self, predictor: Predictor, goal: Goal, data: TrainingData) -> Predictor:
        """On average it is then as sure of the target's rows as it is likely to be right.

        A quantity's ranges are made to hold the labels that check it.
        """
        if not isinstance(predictor, NetworkPredictor) or predictor.outputs == "scores":
            return predictor
        if self.fitted.is_calibrated and not len(self.split.truth.validation):
            return predictor
        scores = predictor.scores(data.target.inputs)
        candidate, unseen = self._candidate(scores, self.background.label), self._validation(scores)
        if isinstance(label := self.background.label, Quantity) and unseen is not None:
            ranges = widened(scores, replace(unseen.rows, inputs=unseen.scores), label)
            return replace(predictor, network=nn.Sequential(predictor.network, as_network(ranges)))
        if self.fitted.is_calibrated and goal.positive is not None and unseen is not None:
            offset = (
                None if goal.shares is not None else event_offset(unseen.scores, unseen.rows, goal.positive)
            )
            return moved(predictor, offset)
        found = assess(candidate, self.background, unseen, self.backtest)
        assert found.by_row is not None
        assert found.without_labels is not None
        accuracy = blended(found.without_labels, found.by_row.checked, found.by_row.found.shares).accuracy
        temper = tempered_to(accuracy, scores[self.background.sample.rows])
        tempered = replace(predictor, network=nn.Sequential(predictor.network, as_network(temper)))
        # The factor has weakened what the user said of the classes.
        return moved(tempered, goal.offset(tempered, data))

    def _candidate(self, scores: np.ndarray, label: Target) -> Candidate:
        fitted = self.fitted
        has_probabilities = fitted.predictor.outputs == "logits"
        return Candidate(
            scores, label, has_probabilities, fitted.is_calibrated, fitted.source_accuracy, self._held_out()
        )

    def _held_out(self) -> HeldOut | None:
        """Without the rows that repeat the source, or that were chosen to teach."""
        if (held := self.fitted.held_out) is None:
            return None
        given = np.setdiff1d(np.flatnonzero(self.split.fresh_labels != UNLABELED), self.split.chosen)
        fair = np.isin(held.positions, given)
        return held._replace(positions=held.positions[fair], scores=held.scores[fair])

    def _validation(self, scores: np.ndarray) -> UnseenRows | None:
        truth = self.split.truth
        if not len(truth.validation):
            return None
        rows = replace(self.background.target, labels=truth.target_labels).take(truth.validation)
        drawn = [self.split.stands_for.get(position, 1) for position in truth.validation.tolist()]
        rows = replace(rows, weights=rows.importance * drawn)
        return UnseenRows(rows, scores[truth.validation], truth.validation, have_calibrated=True)
