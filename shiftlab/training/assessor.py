"""Assesses a run's model, and calibrates it. Test labels reach the assessment, and never the model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy.special import softmax
from torch import nn

from shiftlab.assessing.evidence import Checked, Evidence, blended
from shiftlab.assessing.simple_models import Reference, unadapted_predictions
from shiftlab.assessing.without_labels import Signs
from shiftlab.datamodules.rows import UNLABELED, Inputs, deal_folds, spread
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.models.calibration import factor_for_confidence
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.shares import class_shares
from shiftlab.models.voting import Sharpen, holding
from shiftlab.training.goal import Goal
from shiftlab.training.scoring import Scored

FOLDS, FEWEST_LABELS, MOST_SOURCE_ROWS = 3, 6, 20_000
PIECE_ROWS = 20_000


class Assessor:
    """With `refit`, the labels that were trained on are cross-validated, if no others can check the model."""

    def __init__(
        self,
        split: Split,
        data: TrainingData,
        test: Inputs,
        goal: Goal,
        class_count: int,
        refit: Callable[[TrainingData], Predictor] | None,
    ) -> None:
        self.split, self.data, self.goal, self.class_count = split, data, goal, class_count
        seen = data.frozen or data  # `test` is in the same form
        self.reference = Reference.of(seen, class_count, split.fresh)
        self.unadapted, self.unadapted_test = unadapted_predictions(
            seen, class_count, seen.target.inputs, test
        )
        given = np.setdiff1d(np.flatnonzero(split.fresh_labels != UNLABELED), split.chosen)
        self.folded: tuple[np.ndarray, np.ndarray] | None = None
        if refit is not None and len(given) >= FEWEST_LABELS and not len(split.truth.validation):
            self.folded = given, self._cross_validated(given, refit)
        self.factor = 1.0

    def calibrated(self, predictor: Predictor) -> Predictor:
        """On average it is then as sure of the target's rows as it is likely to be right."""
        if not isinstance(predictor, NetworkPredictor) or predictor.outputs != "logits":
            return predictor
        inputs, checks = self.data.target.inputs, self.split.truth.validation
        scores = predictor.scores(inputs[self.reference.rows])
        checked = self._checked(checks, predictor.scores(inputs[checks])) if len(checks) else self._folds()
        predicted = scores.argmax(1)
        accuracy = blended(
            self._signs(predicted).estimate(), checked, class_shares(predicted, self.class_count)
        )
        self.factor = factor_for_confidence(torch.from_numpy(scores), accuracy.accuracy)
        network = nn.Sequential(predictor.network, holding(Sharpen(), factor=[self.factor]))
        # The factor has weakened what the user said of the classes.
        goal = Goal(allowed=self.goal.allowed) if self.goal.balanced else self.goal
        return goal.aim(replace(predictor, network=network), self.data)

    def assess(self, scored: Scored, outputs: str, uses_labels: bool) -> Evidence:
        split, truth = self.split, self.split.truth
        scores = scored.target_scores
        if len(scores) != len(split.target_positions):
            scores = scores[split.target_positions]
        checked = (
            self._checked(truth.validation, scores[truth.validation])
            if len(truth.validation)
            else self._folds()
        )
        if scored.test_scores is not None:
            positions = split.test_positions if split.test_in_target_file else None
            checked = Checked(
                truth.test.labels, *_best(scored.test_scores), self.unadapted_test, positions, True
            )
        predicted, confidence = _best(scores)
        taught = uses_labels and bool((self.data.target.labels != UNLABELED).any())
        return Evidence(
            self.reference,
            self._signs(predicted[self.reference.rows]),
            predicted,
            confidence,
            outputs == "logits",
            self.unadapted,
            checked,
            taught or self.goal.balanced or self.goal.shares is not None,
        )

    def _signs(self, predicted: np.ndarray) -> Signs:
        return Signs.of(self.reference, predicted, self.unadapted[self.reference.rows])

    def _checked(self, positions: np.ndarray, scores: np.ndarray, random: bool = True) -> Checked:
        labels = self.split.truth.target_labels[positions]
        return Checked(labels, *_best(scores), self.unadapted[positions], positions, random)

    def _folds(self) -> Checked | None:
        return self.folded and self._checked(self.folded[0], self.factor * self.folded[1], random=False)

    def _cross_validated(self, given: np.ndarray, refit: Callable[[TrainingData], Predictor]) -> np.ndarray:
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
        return scores


def _best(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class, and its probability."""
    pieces = np.split(scores, range(PIECE_ROWS, len(scores), PIECE_ROWS))
    return scores.argmax(1), np.concatenate([softmax(piece, 1).max(1) for piece in pieces])
