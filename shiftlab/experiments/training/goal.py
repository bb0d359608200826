"""What the user knows of the target's classes moves a model's probabilities; what they want sets its rule."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from torch import nn

from shiftlab.data.errors import InputError, setting
from shiftlab.data.table import listed
from shiftlab.data.target import TINY, Decision, Target, class_shares, share_factors, softmax
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import GoalSpec
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.stored.voting import Offset, holding

SAMPLE_ROWS = 20_000
RULED_OUT = -1000.0
SOURCE_PART = 0.2
"""Of the shares that the balanced rule divides by, so that a class that the target lacks is not blown up."""
LEAST_NAMED, RAISING_ROUNDS, RAISING_STEP = 0.5, 400, 1.02
"""A class whose share was given is named for at least this part of that share."""


@dataclass(frozen=True)
class Goal:
    spec: GoalSpec = field(default_factory=GoalSpec)
    allowed: np.ndarray | None = None
    """Whether each class can occur in the target."""
    shares: np.ndarray | None = None
    positive: int | None = None

    @classmethod
    def of(cls, spec: GoalSpec, label: Target) -> Self:
        if not label.has_classes and spec != GoalSpec():
            raise ValueError(
                "The label is a quantity, so it has no classes to flag or weigh. "
                f"If its values are classes, set {setting('task')} to classification"
            )
        named = range(label.count) if spec.classes is None else list(map(label.position, spec.classes))
        allowed, shares = np.isin(np.arange(label.count), named), None
        if spec.shares is not None:
            if len(spec.shares) != len(named) or len(set(named)) < len(named):
                names = listed([label.names[each] for each in dict.fromkeys(named)])
                raise ValueError(f"Give one share for each of the classes {names}")
            shares = np.zeros(label.count)
            shares[list(named)] = np.array(spec.shares) / sum(spec.shares)
            allowed = shares > 0
        positive = None if spec.positive is None else label.position(spec.positive)
        if positive is not None and (not allowed[positive] or allowed.sum() < 2):
            raise ValueError(f"To flag '{spec.positive}', both it and another class must be able to occur")
        return cls(spec, None if allowed.all() else allowed, shares, positive)

    def narrow(self, data: TrainingData, label: Target) -> TrainingData:
        """Without the source's rows of classes that cannot occur."""
        if self.allowed is None:
            return data
        if len(
            clash := [each for each in np.unique(data.target.labels) if each >= 0 and not self.allowed[each]]
        ):
            raise InputError(
                f"The target has a row labelled '{label.names[clash[0]]}', but that class was ruled out"
            )
        if data.source is None or self.allowed.sum() < 2:
            return data
        return replace(data, source=data.source.take(np.flatnonzero(self.allowed[data.source.labels])))

    def offset(self, predictor: Predictor, data: TrainingData) -> np.ndarray | None:
        """For each class's score: it rules classes out, and makes the mean probabilities the given shares."""
        offset = None if self.allowed is None else np.where(self.allowed, 0, RULED_OUT)
        if self.shares is None:
            return offset
        found = _probabilities(predictor, data, 0 if offset is None else offset)
        return np.log(share_factors(found, self.shares, 200) + TINY) + (0 if offset is None else offset)

    def decision(self, predictor: Predictor, data: TrainingData) -> Decision:
        """It is fitted to the target's probabilities, and sees no label."""
        spec = self.spec
        if self.positive is None and spec.objective != "balanced" and self.shares is None:
            return Decision()
        found = _probabilities(predictor, data, 0)
        if self.positive is not None:
            return Decision(None, self.positive, *_threshold(spec, found[:, self.positive]))
        if spec.objective != "balanced":
            assert self.shares is not None
            weights = _raised(found, self.shares)
            reason = "so that each class gets at least half of its share" if weights else ""
            return Decision(weights, reason=reason)
        shares = found.mean(0)
        if self.shares is None and data.source is not None:
            shares += SOURCE_PART * (class_shares(data.source.labels, len(shares)) - shares)
        # Bayes' rule for balanced accuracy divides each probability by its class's share.
        weights = (1 / np.where(shares > TINY, shares, 1)).tolist()
        return Decision(weights, reason="so that each class counts equally, however rare it is")


def moved(predictor: Predictor, offset: np.ndarray | None) -> Predictor:
    if offset is None:
        return predictor
    if not isinstance(predictor, NetworkPredictor):
        raise ValueError("Classes and shares can be set only for a model that can be saved")
    return replace(
        predictor, network=nn.Sequential(predictor.network, holding(Offset(len(offset)), offset=offset))
    )


def _probabilities(predictor: Predictor, data: TrainingData, offset: np.ndarray | float) -> np.ndarray:
    if predictor.outputs != "logits":
        raise ValueError("Classes can be weighed or flagged only by a model that gives probabilities")
    scores = predictor.scores(data.target.inputs[data.target.typical(SAMPLE_ROWS)])
    return softmax(scores.astype(np.float64) + offset)


def _threshold(spec: GoalSpec, chances: np.ndarray) -> tuple[float, str]:
    if spec.cost_ratio is not None:
        return 1 / (1 + spec.cost_ratio), f"since a miss costs as much as {spec.cost_ratio:g} false alarms"
    if spec.recall is None:
        return 0.5 if spec.threshold is None else spec.threshold, ""
    ranked = np.sort(chances)[::-1]
    last = ranked[min(np.searchsorted(ranked.cumsum(), spec.recall * ranked.sum()), len(ranked) - 1)]
    # Midway to the next row, so that rounding moves none across.
    return float(last + ranked[ranked < last].max(initial=0)) / 2, f"to find {spec.recall:.0%} of them"


def _raised(probabilities: np.ndarray, shares: np.ndarray) -> list[float] | None:
    """A rare class is seldom any row's likeliest. Its weight grows until it is named often enough."""
    weights, least = np.ones(len(shares)), np.floor(LEAST_NAMED * shares * len(probabilities))
    for _ in range(RAISING_ROUNDS):
        short = np.bincount((probabilities * weights).argmax(1), minlength=len(shares)) < least
        if not short.any():
            break
        weights[short] *= RAISING_STEP
    return weights.tolist() if weights.max() > 1 else None
