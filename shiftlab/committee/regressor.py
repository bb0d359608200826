"""`CommitteeRegressor`: what `shiftlab.adapt` trains for a quantity, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_consistent_length

from shiftlab.committee.base import Committee, as_a_table
from shiftlab.committee.members import Members
from shiftlab.committee.problem import Fit, Problem
from shiftlab.committee.quantities import fit_quantity
from shiftlab.committee.regressors import usual_regressors
from shiftlab.committee.stages import Chain
from shiftlab.data.encoder import warn
from shiftlab.data.quantity import LEVEL, Quantity
from shiftlab.data.sample_domains import sampled
from shiftlab.data.schema import Schema


class CommitteeRegressor(RegressorMixin, Committee):
    """Learns a quantity from a source, and corrects it with the target's labels, if there are any.

    `X` is as for `CommitteeClassifier`. Target rows whose `y` is NaN or None are unlabelled.

    Args:
        members: Your own regressors, as a list of (name, estimator). By default there are a line with trees,
            a network, boosted trees, and a line that multiplies or adds.
        level: The share of the rows whose range should hold their true value.
        random_state, device, trees, target_rows, n_jobs: As for `CommitteeClassifier`, and so are the others.

    Example:
        >>> X = np.arange(60.0)[:, None] % 30 + 0.5
        >>> model = CommitteeRegressor().fit(X, np.where(np.arange(60) < 30, 2 * X[:, 0], np.nan))
        >>> (low, high), found = model.predict_interval([[10.0]])[0], model.predict([[10.0]])[0]
        >>> round(found), bool(low < found < high)
        (20, True)
    """

    member_method = "predict"

    def __init__(
        self,
        members: Members | None = None,
        random_state: Any = 0,
        device: str = "auto",
        *,
        level: float = LEVEL,
        trees: int = 90,
        target_rows: int = 6000,
        n_jobs: int | None = None,
        schema: Schema | None = None,
        text: Sequence[str] = (),
        categorical: Sequence[str] = (),
        ignore: Sequence[str] = (),
        keep: Sequence[str] = (),
        decimal: str | None = None,
        dates: str | None = None,
        text_model: str | None = None,
        predict_anyway: bool = False,
    ) -> None:
        shared = {
            name: value for name, value in locals().items() if name not in ("self", "level", "__class__")
        }
        super().__init__(**shared)
        self.level = level

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        return self._scores(X)[:, 0]

    def predict_interval(self, X: Any) -> np.ndarray:
        """(rows, 2): the low and the high end of each row's range."""
        return self._scores(X)[:, 1:]

    def score(self, X: Any, y: Any, sample_weight: Any = None, sample_domain: Any = None) -> float:
        """R², on the rows that have a label."""
        found, y = self.predict(X), _as_numbers(y)
        check_consistent_length(found, y, sample_weight)
        known = ~np.isnan(y)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(y[known], found[known], sample_weight=weights))

    def _labels_and_domains(
        self, X: Any, y: Any, sample_domain: Any, target_labels: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        y, sample_domain = _as_numbers(y), None if sample_domain is None else column_or_1d(sample_domain)
        check_consistent_length(X, y, sample_domain)
        # Here -1 is a value like any other.
        found, self.label_ = (
            sampled(np.where(np.isnan(y), np.nan, 0), sample_domain),
            Quantity.of(y, self.level),
        )
        warn(found.warnings)
        return self.label_.encode(y), np.where(~found.unlabeled | (found.domains < 0), found.domains, np.nan)

    def _for_the_encoder(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(float)

    def _fit(self, problem: Problem) -> Fit:
        if len(problem.source) < 2:
            raise ValueError("The source has 1 sample with a label; a regressor needs at least two")
        front, problem = as_a_table(problem)
        members = self.members or usual_regressors(
            np.take(problem.label.values, problem.source.labels), self.trees
        )
        fit = fit_quantity(problem, members, self.n_jobs)
        assert fit.unadapted is not None
        return replace(fit, model=Chain([front, fit.model]), unadapted=Chain([front, fit.unadapted]))


def _as_numbers(y: Any) -> np.ndarray:
    values = pd.Series(column_or_1d(y, warn=True)).astype(object)
    found = values.where(values.notna(), np.nan).to_numpy(float)
    if np.isinf(found).any() or np.isnan(found).all():
        raise ValueError("Input y contains infinity, or only NaN; give each labelled row a finite number")
    return found
