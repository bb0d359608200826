"""`CommitteeClassifier`: the method behind `shiftlab.adapt`, as a scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from shiftlab.committee.base import Adapter
from shiftlab.committee.members import Members, logistic, usual_members
from shiftlab.committee.problem import Fit, Problem
from shiftlab.committee.stages import Chain, Dampen, Stage, probabilities
from shiftlab.committee.tables import fit_table
from shiftlab.data.encoder import TableEncoder
from shiftlab.data.errors import require_count, require_room
from shiftlab.data.profile import Profile
from shiftlab.data.raw import is_frame
from shiftlab.data.row_roles import groups_of, relative, weights_of
from shiftlab.data.rows import UNLABELED, Rows, dense, kind_of_rows, spread
from shiftlab.data.schema import WEIGHT, Schema

ENCODER_SETTINGS = (
    "schema",
    "text",
    "categorical",
    "ignore",
    "keep",
    "decimal",
    "dates",
    "text_model",
    "device",
)


class CommitteeClassifier(Adapter):
    """Learns from a source, and adapts to a target with few labels or none.

    `X` holds the rows of both. It is an array, a sparse matrix, or a pandas or polars frame with categories,
    dates, text and gaps as they are. Target rows whose label is -1, None or NaN are unlabelled, and the
    others are learnt from. With no target rows, the source serves as them.

    Args:
        members: Your own classifiers with `predict_proba`, as a list of (name, estimator). They get encoded
            rows. By default, a table has logistic regression, extra trees, a network and boosted trees.
        random_state: The seed.
        trees: In the default forest.
        target_rows: So many of the target's unlabelled rows are enough to adapt to.
        n_jobs: The threads on which the members are trained, as in scikit-learn.
        schema, text, categorical, ignore, keep, decimal, dates, text_model, device: As for `TableEncoder`.
        predict_anyway: Whether to predict for inputs with a column that seems to be in other units.

    Attributes:
        encoder_: The fitted `TableEncoder`, whose `schema_` says how each column was read.
        named_estimators_: For each member of a table's committee, its three fitted copies.
        estimators_: All of those.
        says_: Each voter's share of the vote.

    Example:
        >>> import pandas as pd
        >>> X = pd.DataFrame({"size": [1, 2, None, 7, 8, 9] * 2, "line": ["a", "a", "a", "b", None, "b"] * 2})
        >>> y = ["low"] * 3 + ["high"] * 3 + [None] * 6
        >>> model = CommitteeClassifier().fit(X, y, sample_domain=[1] * 6 + [-1] * 6)
        >>> model.predict(pd.DataFrame({"size": [8.5], "line": ["b"]})).tolist()
        ['high']
    """

    def __init__(
        self,
        members: Members | None = None,
        random_state: Any = 0,
        device: str = "auto",
        *,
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
        self.members = members
        self.random_state = random_state
        self.device = device
        self.trees = trees
        self.target_rows = target_rows
        self.n_jobs = n_jobs
        self.schema = schema
        self.text = text
        self.categorical = categorical
        self.ignore = ignore
        self.keep = keep
        self.decimal = decimal
        self.dates = dates
        self.text_model = text_model
        self.predict_anyway = predict_anyway

    def fit(self, X: Any, y: Any, sample_domain: Any = None, sample_weight: Any = None) -> Self:
        """Learns from the source's rows, and adapts to the target's.

        Args:
            X, y: The rows of the source and of the target, and their labels.
            sample_domain: 0 or above for each source, such as a site, and negative for the target.
            sample_weight: How much each row counts. A row with a weight of 0 is not looked at.
        """
        self.require_sound_settings()
        X = self._checked(X, reset=True)
        labels, domains, _ = self._sides(X, y, sample_domain, sample_weight)
        self.encoder_ = TableEncoder(**{name: getattr(self, name) for name in ENCODER_SETTINGS})
        self.encoder_.fit_sides(X, labels, np.flatnonzero(domains >= 0), np.flatnonzero(domains < 0))
        with warnings.catch_warnings(action="ignore"):  # what there was to say of the labels has been said
            problem = self.problem_of(X, y, sample_domain, sample_weight)
        self.fit_encoded(problem)
        target, source = (
            Profile(self.encoder_.step_).add_rows(each.inputs) for each in (problem.target, problem.source)
        )
        self.leanings_ = target.leanings(partial(probabilities, self.fit_.model), source)
        return self

    def problem_of(self, X: Any, y: Any, sample_domain: Any = None, sample_weight: Any = None) -> Problem:
        """The arguments of `fit`, as the fitted encoder reads them."""
        X = self._checked(X, reset=False)
        raw, schema = self.encoder_.read(X), self.encoder_.schema_ or Schema()
        if sample_weight is None:
            sample_weight = weights_of(raw, schema.with_role(WEIGHT))
        labels, domains, weights = self._sides(X, y, sample_domain, sample_weight)

        def rows(positions: np.ndarray) -> Rows:
            some = raw.take(positions)
            return Rows(
                self.encoder_.rows_of(some),
                labels[positions],
                groups=groups_of(some, schema.group),
                domains=domains[positions],
                weights=None if weights is None else relative(weights[positions], "X"),
            )

        source = rows(np.flatnonzero(domains >= 0))
        target = replace(source, labels=np.full(len(source), UNLABELED))
        if (domains < 0).any():
            target = rows(np.flatnonzero(domains < 0))
        return Problem(
            source, target, self.encoder_.blocks(self.label_.names), self.label_, seed=self._seed()
        )

    def fit_encoded(self, problem: Problem) -> Self:
        """For rows that are encoded already, as `adapt` and a sweep have them. `fit_` is the result."""
        positions = self._sampled(problem.target)
        fit = self._fit(replace(problem, target=problem.target.take(positions)))
        if fit.held_out is not None:
            fit = replace(fit, held_out=fit.held_out._replace(positions=positions[fit.held_out.positions]))
        self.fit_, self.says_ = fit, fit.says
        self.named_estimators_ = Bunch(**fit.estimators)
        self.estimators_ = [each for copies in fit.estimators.values() for each in copies]
        return self

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """`sample_domain` is taken for skada's sake: one model predicts the rows of every domain."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        rows = self.encoder_.checked_rows(X, self.predict_anyway, "set predict_anyway=True", self.leanings_)
        return probabilities(self.fit_.model, rows)

    def require_sound_settings(self) -> None:
        require_count("trees", self.trees, 1)
        require_count("target_rows", self.target_rows, 1)
        if self.members is None:
            return
        are_pairs = isinstance(self.members, list | tuple) and all(
            isinstance(each, list | tuple) and len(each) == 2 for each in self.members
        )
        if not are_pairs or not 0 < len(dict(self.members)) == len(self.members):
            raise ValueError(
                'members must be a list such as [("trees", LGBMClassifier())], with each name once'
            )
        for name, estimator in self.members:
            if not hasattr(estimator, "predict_proba"):
                raise ValueError(
                    f"The member '{name}' has no predict_proba; wrap it in CalibratedClassifierCV"
                )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        options = {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": False}
        least = 2 if reset else 1
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame(X), ensure_min_samples=least, **options
        )

    def _sides(
        self, X: Any, y: Any, sample_domain: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Each row's label, its domain, which is NaN if the row is of no use, and any weights."""
        labels, domains = self._labels_and_domains(X, y, sample_domain, target_labels=True)
        weights = _relative(sample_weight, labels)
        if weights is not None:
            domains = np.where(weights > 0, domains, np.nan)
        if not (domains >= 0).any():
            raise ValueError("No row is a source's; give those a sample_domain of 0 or above")
        return labels, domains, weights

    def _sampled(self, target: Rows) -> np.ndarray:
        """The positions of up to `target_rows` labelled rows, and of as many unlabelled ones."""
        order = spread(len(target), len(target))
        labeled = target.labels[order] != UNLABELED
        return np.sort(order[np.where(labeled, labeled.cumsum(), (~labeled).cumsum()) <= self.target_rows])

    def _fit(self, problem: Problem) -> Fit:
        """Which members sit depends on what the rows are. A table need not load the others' code."""
        kind, members = kind_of_rows(problem.blocks), self.members
        front: Stage = Chain([])
        if kind == "embedding" and members is None:
            from shiftlab.committee.embeddings import fit_embeddings

            return fit_embeddings(problem)
        if kind == "counts":
            front, members = Dampen(), members or [("logistic regression", logistic())]
            problem = problem.through(front)
        elif kind == "table" and (
            problem.has_wide_categories or any(each.is_rich for each in problem.blocks)
        ):
            from shiftlab.committee.condensing import condensed

            front, problem = condensed(problem)
        else:
            require_room(*problem.source.inputs.shape)
            problem = problem.through(dense)
        members = members or usual_members(problem.source, problem.label.count, self.trees)
        fit = fit_table(problem, members, self.n_jobs)
        assert fit.unadapted is not None
        return replace(fit, model=Chain([front, fit.model]), unadapted=Chain([front, fit.unadapted]))


def _relative(sample_weight: Any, labels: np.ndarray) -> np.ndarray | None:
    """None if all rows count alike."""
    if sample_weight is None:
        return None
    weights = _check_sample_weight(sample_weight, labels, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("Every sample weight is zero; at least one must be above zero")
    return weights if np.ptp(weights) else None
