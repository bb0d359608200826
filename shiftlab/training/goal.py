"""What the user knows of the target's classes, or wants of them, applied to any method's model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from torch import nn

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.rows import spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.datamodules.tables.labels import class_key
from shiftlab.datamodules.tables.table import folded, listed
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.shares import TINY, class_shares, share_factors
from shiftlab.models.voting import Offset, holding
from shiftlab.specs.run import GoalSpec

SAMPLE_ROWS = 20_000
RULED_OUT = -1000.0
GUESSED_SHARE_POWER = 0.6
"""Dividing by guessed shares in full overshoots, since the probabilities are not calibrated."""


@dataclass(frozen=True)
class Goal:
    balanced: bool = False
    """Each class counts equally, however rare it is."""
    allowed: np.ndarray | None = None
    """Whether each class can occur in the target."""
    shares: np.ndarray | None = None

    @classmethod
    def of(cls, spec: GoalSpec, class_names: list[str]) -> Self:
        named = (
            range(len(class_names))
            if spec.classes is None
            else [_position(each, class_names) for each in spec.classes]
        )
        allowed, shares = np.isin(np.arange(len(class_names)), named), None
        if spec.shares is not None:
            if len(spec.shares) != len(named) or len(set(named)) < len(named):
                names = listed([class_names[each] for each in dict.fromkeys(named)])
                raise ValueError(f"Give one share for each of the classes {names}")
            shares = np.zeros(len(class_names))
            shares[list(named)] = np.array(spec.shares) / sum(spec.shares)
            allowed = shares > 0
        return cls(spec.objective == "balanced", None if allowed.all() else allowed, shares)

    def narrow(self, data: TrainingData, class_names: list[str]) -> TrainingData:
        """Without the source's rows of classes that cannot occur."""
        if self.allowed is None:
            return data
        if len(
            clash := [each for each in np.unique(data.target.labels) if each >= 0 and not self.allowed[each]]
        ):
            raise InputError(
                f"The target has a row labelled '{class_names[clash[0]]}', but that class was ruled out"
            )
        if data.source is None or self.allowed.sum() < 2:
            return data
        return replace(data, source=data.source.take(np.flatnonzero(self.allowed[data.source.labels])))

    def aim(self, predictor: Predictor, data: TrainingData) -> Predictor:
        """The predictor with an offset for each class."""
        if not self.balanced and self.allowed is None and self.shares is None:
            return predictor
        weighs = self.balanced or self.shares is not None
        if not isinstance(predictor, NetworkPredictor) or (weighs and predictor.outputs != "logits"):
            raise ValueError(
                "Classes can be weighed only for a model that can be saved and gives probabilities"
            )
        scores = predictor.scores(data.target.inputs[spread(len(data.target), SAMPLE_ROWS)]).astype(
            np.float64
        )
        offset = np.zeros(scores.shape[1]) if self.allowed is None else np.where(self.allowed, 0, RULED_OUT)
        probabilities = softmax(scores + offset, 1)
        if self.shares is not None:
            offset += np.log(share_factors(probabilities, self.shares, 200) + TINY)
        if self.balanced:
            # Bayes' rule for balanced accuracy divides each probability by the share that it assumes.
            known = self.shares is not None
            assumed = self.shares if self.shares is not None else _assumed_shares(probabilities, data)
            offset -= (1 if known else GUESSED_SHARE_POWER) * np.log(np.where(assumed > TINY, assumed, 1))
        layer: Any = holding(Offset(len(offset)), offset=offset)
        return replace(predictor, network=nn.Sequential(predictor.network, layer))


def _assumed_shares(probabilities: np.ndarray, data: TrainingData) -> np.ndarray:
    """The source's shares are mixed in, so that a class that the target lacks is not blown up."""
    found = probabilities.mean(0)
    return found if data.source is None else 0.8 * found + 0.2 * class_shares(data.source.labels, len(found))


def _position(name: str, class_names: list[str]) -> int:
    for key in (class_key, folded):
        if len(found := [index for index, each in enumerate(class_names) if key(each) == key(name)]) == 1:
            return found[0]
    raise ValueError(f"'{name}' is not a class; choose from {listed(class_names)}")
