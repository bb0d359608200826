"""The second kind of `Target`: a label that is a number, such as a price or a dose."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np
import pandas as pd

from shiftlab.data.errors import require_positive, setting
from shiftlab.data.measures import Term
from shiftlab.data.rows import UNLABELED, Rows
from shiftlab.data.target import Target

COLUMNS = ("prediction", "low", "high")
LEVEL = 0.9
SKEWED = 0.5


@dataclass(frozen=True)
class Quantity(Target):
    """It has no classes. A label is its position among the `values`, and a row's scores are the `COLUMNS`.

    Example:
        >>> price = Quantity.of([9.5, 2.0, 9.5])
        >>> price.encode([9.5, np.nan]).tolist(), price.predict(np.array([[3.0, 1.0, 6.0]])).tolist()
        ([1, -1], [3.0])
    """

    level: float | None = LEVEL
    """The share of the rows whose range should hold their true value. None if nothing is known of that."""
    unit: str = ""

    @classmethod
    def of(cls, labels: Any, level: float | None = LEVEL, unit: str = "") -> Self:
        if level is not None:
            require_positive(setting("level"), level)
        if level is not None and not 0.5 <= level < 1:
            raise ValueError(
                f"{setting('level')} is {level:g}; choose a fraction from 0.5 to below 1, such as 0.9"
            )
        values = np.unique(np.asarray(labels, float))
        return cls([], values[~np.isnan(values)], level=level, unit=unit)

    @property
    def count(self) -> int:
        return len(COLUMNS)

    def numbers(self, labels: np.ndarray) -> np.ndarray:
        return np.asarray(self.values)[labels]

    def over(self, rows: Rows) -> tuple[Self, Rows]:
        """For rows whose labels are still the numbers themselves."""
        label = replace(self, values=Quantity.of(rows.labels).values)
        return label, replace(rows, labels=label.encode(rows.labels))

    def text(self, label: int) -> str:
        return as_text(self.values[label])

    def position(self, name: str) -> int:
        raise ValueError(f"The label is a quantity, so '{name}' is no class of it")

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0].astype(float)

    def table(self, scores: np.ndarray, outputs: str) -> pd.DataFrame:
        found = pd.DataFrame(scores, columns=list(COLUMNS))
        return found if self.level is not None else found.assign(low=np.nan, high=np.nan)

    def terms(self, rows: Rows, belief: np.ndarray | None = None) -> dict[str, Term]:
        """Without labels, the ranges stand in for the truth, as if the errors were bell-shaped."""
        (found, low, high), weights = rows.inputs.astype(float).T, rows.importance
        if (rows.labels == UNLABELED).any():
            if self.level is None:
                return {}
            error = (high - low) / 2 / NormalDist().inv_cdf(0.5 + self.level / 2) * np.sqrt(2 / np.pi)
            return {"error": Term(error, weights), "coverage": Term(np.full(len(rows), self.level), weights)}
        truth = self.numbers(rows.labels)
        terms = {"error": Term(np.abs(found - truth), weights), "bias": Term(found - truth, weights)}
        if self.level is None:
            return terms
        return terms | {"coverage": Term(((low <= truth) & (truth <= high)).astype(float), weights)}

    def watched(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, :1]

    def outcome(self, scores: np.ndarray, named: np.ndarray) -> np.ndarray:
        return scores[:, 0]

    def metrics(self, rows: Rows) -> dict[str, float]:
        found = {name: term.mean for name, term in self.terms(rows).items()}
        return found | {
            "rmse": rows.mean(np.square(self.predict(rows.inputs) - self.numbers(rows.labels))) ** 0.5
        }


def as_text(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def is_never_negative(values: np.ndarray) -> bool:
    """Counts and prices pile up near 0. A temperature that happens to be positive does not."""
    deviations = values.ravel() - values.mean()
    return bool(
        values.min() == 0 or (values.min() > 0 and np.mean(deviations**3) > SKEWED * deviations.std() ** 3)
    )
