"""What the label is: its classes and their shares, the rule that names one, and the scores of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from shiftlab.data.labels import class_key
from shiftlab.data.measures import Term, of_events, ranking
from shiftlab.data.rows import UNLABELED, Rows
from shiftlab.data.table import folded, listed

SMALLEST_PROBABILITY = 1e-7
TINY = 1e-12


def softmax(logits: np.ndarray) -> np.ndarray:
    """Of each row. Importing SciPy's takes longer than a small prediction does."""
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


@dataclass(frozen=True)
class Decision:
    """With no field set, each row gets its likeliest class."""

    weights: list[float] | None = None
    """Each class's probability is multiplied by its weight before the largest is taken."""
    positive: int | None = None
    threshold: float = 0.5
    """The `positive` class is named exactly if its probability is at least this."""
    reason: str = ""
    """What the user asked for, as the end of a sentence."""

    @property
    def is_plain(self) -> bool:
        return self.weights is None and self.positive is None

    def arrays(self, class_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each class's weight, and the probability from which it wins outright."""
        weights, thresholds = np.array(self.weights or [1] * class_count, float), np.full(class_count, 2.0)
        if self.positive is not None:
            weights[self.positive], thresholds[self.positive] = -1, self.threshold
        return weights.astype(np.float32), thresholds.astype(np.float32)

    def classes(self, scores: np.ndarray) -> np.ndarray:
        if self.is_plain:
            return scores.argmax(1)
        probabilities, (weights, thresholds) = softmax(scores), self.arrays(scores.shape[1])
        return np.where(probabilities >= thresholds, np.inf, probabilities * weights).argmax(1)


class Scorecard(NamedTuple):
    accuracy: float
    balanced_accuracy: float
    """The mean recall of the classes that occur."""
    confusion: list[list[int]]
    """With the true classes in rows."""


@dataclass(frozen=True)
class Target:
    """The thing to predict. Elsewhere a label is only its position here, and a prediction a row of scores.

    Example:
        >>> state = Target.of([True, False, True])
        >>> state.names, state.encode([True]).tolist(), state.predict(np.array([[2.0, 1.0]])).tolist()
        (['False', 'True'], [1], [False])
    """

    names: list[str]
    """Each class as text."""
    values: Sequence[Any]
    """Each class in the type of the user's labels, such as a number or a truth value."""
    decision: Decision = field(default_factory=Decision)

    @classmethod
    def of(cls, labels: Any) -> Self:
        """As in scikit-learn, the classes are the sorted values."""
        values = np.unique(labels)
        return cls(list(map(str, values)), values)  # type: ignore[arg-type]

    @property
    def has_classes(self) -> bool:
        """A quantity has none."""
        return bool(self.names)

    @property
    def count(self) -> int:
        """Of the scores that a model gives each row."""
        return len(self.names)

    @property
    def positive(self) -> str | None:
        """The class whose rows are flagged, if there is one."""
        return None if self.decision.positive is None else self.names[self.decision.positive]

    def deciding_by(self, decision: Decision) -> Self:
        return replace(self, decision=decision)

    def position(self, name: str) -> int:
        """Of a class as the user has typed it."""
        for key in (class_key, folded):
            found = [index for index, each in enumerate(self.names) if key(each) == key(name)]
            if len(found) == 1:
                return found[0]
        raise ValueError(f"'{name}' is not a class; choose from {listed(self.names)}")

    def text(self, label: int) -> str:
        return self.names[label]

    def encode(self, labels: Any) -> np.ndarray:
        """Each label's position, or -1 for what is no class."""
        return pd.Index(self.values).get_indexer(labels)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """The position of each row's class."""
        return self.decision.classes(scores)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Each row's class, in the type of the user's labels."""
        values = self.values if isinstance(self.values, np.ndarray) else pd.Series(self.values).to_numpy()
        return values[self.decide(scores)]

    def table(self, scores: np.ndarray, outputs: str) -> pd.DataFrame:
        """The columns of predictions.csv. An SVM's outputs are not calibrated, so they are called scores."""
        prefix, values = ("probability", softmax(scores)) if outputs == "logits" else ("score", scores)
        table = pd.DataFrame(values, columns=[f"{prefix}_{name}" for name in self.names])
        table.insert(0, "prediction", np.array(self.names, dtype=object)[self.decide(scores)])
        return table

    def shares(self, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return class_shares(labels, self.count, weights)

    def loss(self, probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The log loss."""
        chances = probabilities[np.arange(len(labels)), labels].clip(SMALLEST_PROBABILITY)
        return float(-np.average(np.log(chances), weights=weights))

    def terms(self, rows: Rows, belief: np.ndarray | None = None) -> dict[str, Term]:
        """The measures of rows whose inputs are scores.

        Without labels, probabilities stand in for the truth: the model's own, unless there is a `belief`.
        """
        found, named = softmax(rows.inputs.astype(float)), self.decide(rows.inputs)
        truth = found if belief is None else belief
        if belief is None and (rows.labels != UNLABELED).all():
            truth = (rows.labels[:, None] == np.arange(self.count)).astype(float)
        terms = {"accuracy": Term(truth[np.arange(len(rows)), named], rows.importance)}
        if (event := self.decision.positive) is None:
            return terms | ranking(found, truth, rows.importance)
        return of_events(found[:, event], named == event, truth[:, event], rows.importance) | terms

    def watched(self, scores: np.ndarray) -> np.ndarray:
        """What shows how far a model leans on an input, as (rows, columns)."""
        return softmax(scores)

    def outcome(self, scores: np.ndarray, named: np.ndarray) -> np.ndarray:
        """What reasons explain: the probability of the positive class, or else of the `named` ones."""
        event = self.decision.positive
        return softmax(scores)[np.arange(len(scores)), named if event is None else event]

    def metrics(self, rows: Rows) -> dict[str, float]:
        """For result.json, of labelled rows whose inputs are scores."""
        overall, macro, _ = self.scorecard(self.decide(rows.inputs), rows.labels, rows.weights)
        return {"accuracy": overall, "macro_accuracy": macro}

    def scorecard(
        self, predicted: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> Scorecard:
        confusion = np.zeros((self.count, self.count), np.int64)
        np.add.at(confusion, (labels, predicted), 1)
        weights = np.ones(len(labels)) if weights is None else weights
        found, sizes = np.bincount(labels, weights * (predicted == labels)), np.bincount(labels, weights)
        recalls = found[sizes > 0] / sizes[sizes > 0]
        return Scorecard(float(found.sum() / sizes.sum()), float(recalls.mean()), confusion.tolist())


def class_shares(labels: np.ndarray, class_count: int, weights: np.ndarray | None = None) -> np.ndarray:
    counts = np.bincount(labels, weights, class_count)
    return counts / max(counts.sum(), TINY)


def normalized(weights: np.ndarray) -> np.ndarray:
    """Along the last axis. Where all are zero, all become equal."""
    weights = weights.astype(np.float64) + TINY
    return weights / weights.sum(-1, keepdims=True)


def share_factors(probabilities: np.ndarray, shares: np.ndarray, iterations: int = 30) -> np.ndarray:
    """A factor for each class under which the mean probabilities are the shares (Sinkhorn's iteration)."""
    factors = np.ones(len(shares))
    for _ in range(iterations):
        factors = factors * shares / normalized(probabilities * factors).mean(0)
        factors /= factors.max()
    return factors


def balanced(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return normalized(probabilities * share_factors(probabilities, shares))


def row_weights(labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1, under which the rows' classes have these shares as far as they occur."""
    weights = (shares + TINY)[labels] / class_shares(labels, len(shares))[labels]
    return weights / weights.mean() if len(labels) else weights
