"""Label propagation over a graph of nearest neighbours (Zhou et al. 2004)."""

import numpy as np
from scipy import sparse

from shiftlab.models.shares import TINY, normalized

PIECE_ROWS = 1000
ITERATIONS = 20


def nearest(
    rows: np.ndarray, among: np.ndarray, count: int, skip_self: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each row's nearest neighbours, and their squared distances, each (rows, count)."""
    count = min(count, len(among) - skip_self)
    lengths, found = np.square(among).sum(1), []
    for start in range(0, len(rows), PIECE_ROWS):
        piece = rows[start : start + PIECE_ROWS]
        squares = np.square(piece).sum(1, keepdims=True) - 2 * piece @ among.T + lengths
        if skip_self:
            np.fill_diagonal(squares[:, start:], np.inf)
        positions = np.argpartition(squares, max(0, count - 1), 1)[:, :count].copy()
        found.append((positions, np.take_along_axis(squares, positions, 1).clip(0)))
    positions, squares = map(np.concatenate, zip(*found, strict=True))
    return positions, squares


def neighbor_graph(rows: np.ndarray, count: int, by_cosine: bool) -> sparse.csr_array:
    """Symmetric and degree-normalised. `by_cosine` weighs each link between unit rows by its cosine cubed."""
    positions, squares = nearest(rows, rows, count, skip_self=True)
    links = (1 - squares / 2).clip(0) ** 3 if by_cosine else np.ones(squares.shape)
    starts = np.arange(len(rows) + 1) * positions.shape[1]
    graph = sparse.csr_array((links.ravel(), positions.ravel(), starts), (len(rows), len(rows)))
    graph = graph + graph.T
    degrees = sparse.diags_array((graph.sum(1) + TINY) ** -0.5)
    return sparse.csr_array(degrees @ graph @ degrees)


def propagated(
    graph: sparse.csr_array, probabilities: np.ndarray, reach: float, labels: np.ndarray
) -> np.ndarray:
    """Repeats F = reach W F + (1 - reach) P. A row with a label, one that is not negative, keeps it."""
    known = np.flatnonzero(labels >= 0)
    certain = np.eye(probabilities.shape[1])[labels[known]]
    spread = probabilities
    for _ in range(ITERATIONS):
        spread = reach * (graph @ spread) + (1 - reach) * probabilities
        spread[known] = certain
    return normalized(spread)
