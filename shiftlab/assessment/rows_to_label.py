"""Which rows teach most if they are labelled."""

import warnings

import numpy as np
from sklearn.cluster import KMeans

from shiftlab.assessment.sample import Sample
from shiftlab.models.graph import nearest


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
