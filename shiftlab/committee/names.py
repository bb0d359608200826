"""The classes' names as a voter: a row is likelier to be of the class whose name it lies nearest to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from shiftlab.committee.stages import Beside, Chain, Linear, Normalize, Stage, Take, applied
from shiftlab.data.rows import Block, Rows
from shiftlab.data.target import TINY, row_weights

LARGEST_FACTOR, SMOOTHING = 8.0, 0.02


@dataclass(frozen=True)
class Names:
    likeness: Stage
    """From a row to its likeness to each name, summed over the models that read words."""
    scores: Stage
    """From a row to what the names add to any other model's scores."""
    skill: float
    """On the source: 1 if the names alone label every row rightly, and 0 if they do no better than chance."""

    @classmethod
    def of(cls, source: Rows, block: Block) -> Self | None:
        """None if they prove nothing. Two codes can part two classes by luck, so codes never come here."""
        if block.classes is None or len(seen := np.unique(source.labels)) < 2:
            return None
        parts = [own for own in block.columns_by_model() if block.classes[:, own].any()]
        scalings = [Chain([Take(own), Normalize()]) for own in parts]
        directions = []
        for own, scaling in zip(parts, scalings, strict=True):
            names = normalize(block.classes[:, own])
            names -= names[seen].mean(0)
            # Each model's likenesses vary on a scale of their own.
            directions.append(
                names / ((applied(scaling, source.inputs) @ names[seen].T).std(0).mean() + TINY)
            )
        weight = np.hstack(directions)
        likeness = Chain([Beside(scalings), Linear(weight, np.zeros(len(weight)))])
        found, even = applied(likeness, source.inputs), row_weights(source.labels, np.ones(len(weight)))
        bias = -np.average(found, 0, even)  # some names lie near every row
        scores, labels = (found + bias)[:, seen], np.searchsorted(seen, source.labels)
        skill = (np.average(scores.argmax(1) == labels, weights=even) * len(seen) - 1) / (len(seen) - 1)
        if skill <= 0:
            return None
        wanted = np.eye(len(seen))[labels] * (1 - SMOOTHING) + SMOOTHING / len(seen)
        factor = minimize_scalar(
            lambda each: -even @ (log_softmax(each * scores, 1) * wanted).sum(1),
            bounds=(0, LARGEST_FACTOR / (scores.std() + TINY)),
        ).x
        say = factor * skill
        return cls(likeness, Chain([Beside(scalings), Linear(say * weight, say * bias)]), float(skill))
