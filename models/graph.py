"""Label propagation over a graph of nearest neighbours (Zhou et al. 2004)."""

import numpy as np
from scipy import sparse

TINY = 1e-12


def nearest(rows: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances to each row's nearest neighbours, and their positions, each (rows, count).

    If `rows` is `among`, and there is another, no row is its own neighbour.
    """
    from sklearn.neighbors import NearestNeighbors  # most networks train without scikit-learn

    skips_self = rows is among and len(among) > 1
    search = NearestNeighbors(n_neighbors=min(count, len(among) - skips_self), algorithm="brute").fit(among)
    return search.kneighbors(None if skips_self else rows)


def neighbor_graph(rows: np.ndarray, count: int, by_cosine: bool) -> sparse.csr_array:
    """Symmetric and degree-normalised. `by_cosine` weighs each link between unit rows by its cosine cubed."""
    distances, positions = nearest(rows, rows, count)
    links = (1 - distances**2 / 2).clip(0) ** 3 if by_cosine else np.ones(distances.shape)
    starts = np.arange(len(rows) + 1) * positions.shape[1]
    graph = sparse.csr_array((links.ravel(), positions.ravel(), starts), (len(rows), len(rows)))
    graph = graph + graph.T
    degrees = sparse.diags_array((graph.sum(1) + TINY) ** -0.5)
    return sparse.csr_array(degrees @ graph @ degrees)


def propagated(
    graph: sparse.csr_array, probabilities: np.ndarray, reach: float, labels: np.ndarray, rounds: int = 20
) -> np.ndarray:
    """Repeats F = reach W F + (1 - reach) P. A row with a label, one that is not negative, keeps it."""
    known = np.flatnonzero(labels >= 0)
    certain = np.eye(probabilities.shape[1])[labels[known]]
    spread = probabilities
    for _ in range(rounds):
        spread = reach * (graph @ spread) + (1 - reach) * probabilities
        spread[known] = certain
    return (spread + TINY) / (spread + TINY).sum(1, keepdims=True)
