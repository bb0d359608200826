"""The measures of a model. Each is a weighted mean over rows, so that one rule gives them all a range."""

from typing import NamedTuple

import numpy as np

FEWEST_OF_A_SIDE, MOST_RANKED_CLASSES = 3, 20
"""An AUC needs so many rows inside a class, and as many outside it."""


class Measure(NamedTuple):
    title: str
    meaning: str
    form: str
    """`share` is shown in percent, `score` as a plain fraction, and `amount` in the label's own units."""


MEASURES = {
    "recall": Measure("recall", "the part of the events that is flagged", "share"),
    "precision": Measure("precision", "the part of the flagged rows that are events", "share"),
    "accuracy": Measure("accuracy", "the part of the rows that gets the right class", "share"),
    "auc": Measure("AUC", "how well the rows are ranked, from 0.5 for chance to 1", "score"),
    "log_loss": Measure("log loss", "how far off the probabilities are; lower is better", "amount"),
    "error": Measure("typical error", "how far a prediction lies from the truth on average", "amount"),
    "bias": Measure("bias", "how much too high the predictions are on average", "amount"),
    "coverage": Measure("coverage", "the part of the rows whose true value lies in their range", "share"),
}


class Term(NamedTuple):
    """What each row adds to a measure."""

    values: np.ndarray
    counts: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.values @ self.counts / self.counts.sum())


def ranking(probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> dict[str, Term]:
    """The AUC of each class against the rest, as a mean over the commonest classes. `truth` may be soft."""
    values, counts, sizes = np.zeros(len(truth)), np.zeros(len(truth)), (weights > 0) @ truth
    can_rank = np.minimum(sizes, np.count_nonzero(weights) - sizes) >= FEWEST_OF_A_SIDE
    for column in (each for each in np.argsort(-sizes)[:MOST_RANKED_CLASSES] if can_rank[each]):
        inside, outside = weights * truth[:, column], weights * (1 - truth[:, column])
        _, levels = np.unique(probabilities[:, column], return_inverse=True)
        others = np.bincount(levels, outside)
        passed = ((others.cumsum() - others / 2) / others.sum())[levels]  # a tie counts half
        values += passed * inside / inside.sum()
        counts += inside / inside.sum()
    return {"auc": Term(values / counts.clip(1e-300), counts)} if counts.any() else {}


def of_events(
    chances: np.ndarray, flagged: np.ndarray, happened: np.ndarray, weights: np.ndarray
) -> dict[str, Term]:
    """`happened` is 1 for an event, or else the chance of one."""
    both, truth = (np.stack([1 - each, each], 1) for each in (chances, happened))
    terms = {
        "recall": Term(flagged.astype(float), weights * happened),
        "precision": Term(happened, weights * flagged),
    }
    if ranked := ranking(both, truth, weights):
        terms |= ranked | {"log_loss": Term(-(truth * np.log(both.clip(1e-7))).sum(1), weights)}
    return {name: term for name, term in terms.items() if term.counts.sum() > 0}
