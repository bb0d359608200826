"""Which rows teach most if they are labelled, and which give a fair check."""

import warnings

import numpy as np
from sklearn.cluster import KMeans

from shiftlab.assessment.sample import Sample
from shiftlab.data.target import TINY, Target, softmax
from shiftlab.models.graph import nearest

RARE, EVEN_PART = 0.1, 1 / 3
"""Where a class has less than that share, only this part of the chance to be drawn goes equally to all."""


def rare_chances(scores: np.ndarray, label: Target) -> np.ndarray | None:
    """Each row's probability of the positive class, or of a rare one of two. Random rows would miss those."""
    rare = label.decision.positive
    if rare is None and label.count == 2 and (shares := softmax(scores).mean(0)).min() < RARE:
        rare = int(shares.argmin())
    return None if rare is None else softmax(scores)[:, rare].astype(float) + TINY


def drawn_by_risk(
    chances: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some positions, and the weights under which they are a fair sample (Horvitz and Thompson 1952)."""
    odds = EVEN_PART / len(chances) + (1 - EVEN_PART) * chances / chances.sum()
    included, order = np.minimum(1, count * odds), random.permutation(len(chances))
    # Systematic sampling gives each row exactly its chance.
    reached = np.floor(random.random() + np.append(0, included[order].cumsum()))
    drawn = order[np.diff(reached) > 0]
    return drawn, count / len(chances) / included[drawn]


def most_instructive(sample: Sample, candidates: np.ndarray, count: int) -> np.ndarray:
    """Positions in the target: the middle of each of `count` groups of its rows.

    The least sure rows taught less than random ones do, since they tend to be ambiguous rather than new.
    """
    free = np.isin(sample.rows, candidates)
    points, positions = sample.target[free], sample.rows[free]
    if len(points) <= count:
        return np.append(positions, np.setdiff1d(candidates, positions)[: count - len(points)])
    with warnings.catch_warnings(action="ignore"):
        centers = KMeans(count, n_init=1, random_state=0).fit(points).cluster_centers_
    return np.unique(positions[nearest(centers, points, 1)[1]])
