"""The classes' names as a member: a row is likelier to be of the class whose name it lies nearest to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax
from torch import nn

from shiftlab.datamodules.rows import Block, Rows
from shiftlab.models import inference
from shiftlab.models.from_scikit_learn import linear
from shiftlab.models.layers import UnitLength
from shiftlab.models.shares import TINY, row_weights, unit
from shiftlab.models.voting import SideBySide, picking

FACTORS, SMOOTHING = np.append(0, np.geomspace(0.1, 8, 30)), 0.02


@dataclass(frozen=True)
class Names:
    cosines: nn.Module
    """From a row to its likeness to each name, summed over the models that read words."""
    network: nn.Module
    """From a row to the scores that the names add to any other member's."""
    skill: float
    """On the source: 1 if the names alone label every row rightly, and 0 if they do no better than chance."""

    @classmethod
    def of(cls, source: Rows, block: Block) -> Self | None:
        """None if they prove nothing. Two codes can part two classes by luck, so codes never come here."""
        if block.classes is None or len(seen := np.unique(source.labels)) < 2:
            return None
        parts = [own for own in block.columns_by_model() if block.classes[:, own].any()]
        units = SideBySide(nn.Sequential(picking(own), UnitLength()) for own in parts)
        rows = np.split(
            inference.scores(units, source.inputs).numpy(), np.cumsum(list(map(len, parts)))[:-1], 1
        )
        even, directions = row_weights(source.labels, np.ones(len(block.classes))), []
        for own, points in zip(parts, rows, strict=True):
            names = unit(block.classes[:, own])
            names -= names[seen].mean(0)
            # Each model's likenesses vary on a scale of their own.
            directions.append(names / max((points @ names[seen].T).std(0).mean(), 1e-6))
        weight = np.hstack(directions)
        likeness = np.hstack(rows) @ weight.T
        # Some names lie near every row.
        bias = -np.average(likeness, 0, even)
        scores, labels = (likeness + bias)[:, seen], np.searchsorted(seen, source.labels)
        size = max(float(scores.std()), TINY)
        wanted = np.eye(len(seen))[labels] * (1 - SMOOTHING) + SMOOTHING / len(seen)
        factor = max(FACTORS / size, key=lambda each: even @ (log_softmax(each * scores, 1) * wanted).sum(1))
        skill = (np.average(scores.argmax(1) == labels, weights=even) * len(seen) - 1) / (len(seen) - 1)
        if skill <= 0 or not factor:
            return None
        say = factor * skill
        layers = linear(weight, 0), linear(say * weight, say * bias)
        return cls(nn.Sequential(units, layers[0]), nn.Sequential(units, layers[1]), float(skill))
