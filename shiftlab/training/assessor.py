"""Assesses a run's model, and calibrates it. Test labels reach the assessment, and never the model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from shiftlab.assessing.backtest import informed
from shiftlab.assessing.evidence import Checked, Evidence, blended
from shiftlab.assessing.predictions import Predictions
from shiftlab.assessing.record import Backtest
from shiftlab.assessing.simple_models import Reference
from shiftlab.assessing.without_labels import OwnConfidence, Signs
from shiftlab.datamodules.rows import UNLABELED, deal_folds, spread
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.models.calibration import factor_for_confidence
from shiftlab.models.decision import Decision, softmax
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.shares import is_sample
from shiftlab.models.voting import Sharpen, holding
from shiftlab.training.goal import Goal, moved
from shiftlab.training.learner import Fitted, HeldOut
from shiftlab.training.yardsticks import Yardstick

FOLDS, FEWEST_LABELS, MOST_SOURCE_ROWS = 3, 6, 20_000


class Assessor:
    """If no other labels can check the model, those that it learnt do.

    That is by the fit's own held-out scores, or else by cross-validating `refit`.
    """

    def __init__(
        self,
        split: Split,
        data: TrainingData,
        goal: Goal,
        class_count: int,
        fitted: Fitted,
        yardstick: Yardstick,
        refit: Callable[[TrainingData], Predictor] | None = None,
        backtest: Backtest | None = None,
    ) -> None:
        self.split, self.data, self.goal, self.class_count = split, data, goal, class_count
        self.yardstick, self.sample, self.backtest = yardstick, yardstick.sample, backtest
        self.is_calibrated = fitted.is_calibrated
        given = np.setdiff1d(np.flatnonzero(split.fresh_labels != UNLABELED), split.chosen)
        self.held_out: HeldOut | None = None
        if len(given) >= FEWEST_LABELS and not len(split.truth.validation):
            if (own := fitted.held_out) is not None:
                fresh = np.isin(own.positions, given)
                self.held_out = (
                    HeldOut(own.positions[fresh], own.scores[fresh], own.is_sample) if fresh.any() else None
                )
            elif refit is not None:
                self.held_out = self._cross_validated(given, refit)
        self.factor = 1.0

    def calibrated(self, predictor: Predictor) -> Predictor:
        """On average it is then as sure of the target's rows as it is likely to be right."""
        inputs, checks, plain = self.data.target.inputs, self.split.truth.validation, Decision()
        if not isinstance(predictor, NetworkPredictor) or predictor.outputs != "logits":
            return predictor
        if self.is_calibrated and not len(checks):
            return predictor
        scores = predictor.scores(inputs[self.sample.rows])
        found = Predictions.of(scores, plain)
        checked = (
            self._checked(checks, predictor.scores(inputs[checks]), plain)
            if len(checks)
            else self._folds(plain)
        )
        guess = informed(self._signs(found, slice(None)).estimate(), self.backtest)
        accuracy = blended(guess, checked, found.shares).accuracy
        self.factor = factor_for_confidence(torch.from_numpy(scores), accuracy)
        network = nn.Sequential(predictor.network, holding(Sharpen(), factor=[self.factor]))
        sharpened = replace(predictor, network=network)
        # The factor has weakened what the user said of the classes.
        return moved(sharpened, self.goal.offset(sharpened, self.data))

    def assess(
        self, scores: np.ndarray, test_scores: np.ndarray | None, outputs: str, decision: Decision
    ) -> Evidence:
        split, truth = self.split, self.split.truth
        if len(scores) != len(split.target_positions):
            scores = scores[split.target_positions]
        checked = (
            self._checked(truth.validation, scores[truth.validation], decision)
            if len(truth.validation)
            else self._folds(decision)
        )
        if test_scores is not None:
            positions = split.test_positions if split.test_in_target_file else None
            tested = Predictions.of(test_scores, decision)
            checked = Checked(truth.test.labels, tested, self.yardstick.unadapted_test, positions)
        found = Predictions.of(scores, decision)
        return Evidence(
            self.sample,
            self._signs(found, self.sample.rows),
            found,
            decision,
            outputs == "logits",
            self.yardstick.classes(decision),
            checked,
            backtest=self.backtest,
        )

    def _signs(self, found: Predictions, rows: np.ndarray | slice) -> Signs | OwnConfidence:
        """`rows` picks the sample's among those that were predicted."""
        if not isinstance(self.sample, Reference):
            return OwnConfidence(float(found.highest[rows].mean()), self.class_count)
        confidence = float(found.highest[rows].mean()) if self.is_calibrated else None
        signs = Signs.of(
            self.sample, found.likeliest[rows], self.yardstick.unadapted[self.sample.rows], confidence
        )
        # The simple models learn too little from labels to second-guess a model that has.
        return signs if confidence is None or self.held_out is None else replace(signs, support=confidence)

    def _checked(self, positions: np.ndarray, scores: np.ndarray, decision: Decision) -> Checked:
        labels = self.split.truth.target_labels[positions]
        return Checked(
            labels, Predictions.of(scores, decision), self.yardstick.unadapted[positions], positions
        )

    def _folds(self, decision: Decision) -> Checked | None:
        if (held := self.held_out) is None:
            return None
        checked = self._checked(held.positions, self.factor * held.scores, decision)
        return replace(checked, random=False, is_sample=held.is_sample)

    def _cross_validated(self, given: np.ndarray, refit: Callable[[TrainingData], Predictor]) -> HeldOut:
        source, target = self.data.source, self.data.target
        assert source is not None
        source = source.take(np.sort(spread(len(source), MOST_SOURCE_ROWS)))
        folds = deal_folds(target.labels[given], FOLDS)
        scores = np.zeros((len(given), self.class_count), np.float32)
        for fold in range(FOLDS):
            labels = target.labels.copy()
            labels[given[folds == fold]] = UNLABELED
            predictor = refit(replace(self.data, source=source, target=replace(target, labels=labels)))
            scores[folds == fold] = predictor.scores(target.inputs[given[folds == fold]])
        everyones = softmax(predictor.scores(target.inputs[self.sample.rows]))
        return HeldOut(given, scores, is_sample(target.labels[given], softmax(scores), everyones))
