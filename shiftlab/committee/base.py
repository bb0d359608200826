"""What shiftlab's estimators share: `sample_domain`, the seed, and the way from a frame to a `Problem`."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Bunch, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from shiftlab.committee.members import Members
from shiftlab.committee.problem import Fit, Problem
from shiftlab.committee.stages import Chain, Stage, applied
from shiftlab.data.encoder import TableEncoder, warn
from shiftlab.data.errors import require_count, require_room
from shiftlab.data.labels import QUANTITY_AS_CLASSES, list_of_tags, may_be_quantity
from shiftlab.data.profile import Profile
from shiftlab.data.raw import is_frame
from shiftlab.data.row_roles import groups_of, relative, weights_of
from shiftlab.data.rows import UNLABELED, Rows, dense, spread
from shiftlab.data.sample_domains import as_labels, is_blank, is_minus_one, sampled
from shiftlab.data.schema import WEIGHT, Schema
from shiftlab.data.target import Target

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


class OfDomains(BaseEstimator, ABC):
    """`sample_domain` follows skada: 0 or above for a source's rows, and negative for the target's."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_domain": True}
    __metadata_request__predict = __metadata_request__fit
    __metadata_request__score = __metadata_request__fit
    random_state: Any
    label_: Target

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _seed(self) -> int:
        """A number is taken as it is, so that an estimator and a command give the same model."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    @abstractmethod
    def _labels_and_domains(
        self, X: Any, y: Any, sample_domain: Any, target_labels: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position in `label_`, which this sets, and its domain: NaN if it is of no use.

        Without `sample_domain`, the rows with a label are the source's, and the others the target's.
        """


class Adapter(ClassifierMixin, OfDomains):
    """A classifier."""

    __metadata_request__predict_proba: ClassVar[dict[str, bool]] = {"sample_domain": True}

    @abstractmethod
    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray: ...

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.label_.predict(probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None, sample_domain: Any = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted, y = self.predict(X), column_or_1d(as_labels(y))
        check_consistent_length(predicted, y, sample_weight)
        known = ~is_blank(y) & (~is_minus_one(y) | is_minus_one(self.classes_).any())
        if not known.any():
            raise ValueError("No row has a label to score")
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(accuracy_score(np.array(y[known].tolist()), predicted[known], sample_weight=weights))

    def _labels_and_domains(
        self, X: Any, y: Any, sample_domain: Any, target_labels: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        y = column_or_1d(as_labels(y), warn=True)
        sample_domain = None if sample_domain is None else column_or_1d(sample_domain)
        check_consistent_length(X, y, sample_domain)
        found = sampled(y, sample_domain)
        domains, known = found.domains, ~found.unlabeled & (target_labels | (found.domains >= 0))
        is_masked = sample_domain is not None or not known.all()
        labels = np.array(y[known].tolist()) if y.dtype == object and is_masked else y[known]
        if known.any():
            _check_labels(labels)
        self.label_ = Target.of(self._classes(labels))
        self.classes_ = np.asarray(self.label_.values)
        if self.label_.count < 2:
            raise ValueError(
                f"y has {self.label_.count} class in the rows to learn from; a classifier needs two"
            )
        indices = np.full(len(y), UNLABELED)
        indices[known] = self.label_.encode(labels)
        if (indices[known] < 0).any():
            raise ValueError(f"y has the class {labels[indices[known] < 0][0]!r}, which the teacher lacks")
        warn(found.warnings)
        return indices, np.where(known | (domains < 0), domains, np.nan)

    def _classes(self, labels: np.ndarray) -> np.ndarray:
        return labels


class Committee(OfDomains):
    """What the classifier and the regressor share. They document the parameters."""

    member_method: ClassVar[str]
    """What a member must have."""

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
        self.encoder_.fit_sides(
            X, self._for_the_encoder(labels), np.flatnonzero(domains >= 0), np.flatnonzero(domains < 0)
        )
        with warnings.catch_warnings(action="ignore"):  # what there was to say of the labels has been said
            problem = self.problem_of(X, y, sample_domain, sample_weight)
        self.fit_encoded(problem)
        target, source = (
            Profile(self.encoder_.step_).add_rows(each.inputs) for each in (problem.target, problem.source)
        )
        self.leanings_ = target.leanings(
            lambda rows: self.label_.watched(applied(self.fit_.model, rows)), source
        )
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
            if not hasattr(estimator, self.member_method):
                advice = "; wrap it in CalibratedClassifierCV" if hasattr(estimator, "predict") else ""
                raise ValueError(f"The member '{name}' has no {self.member_method}{advice}")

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

    @abstractmethod
    def _fit(self, problem: Problem) -> Fit: ...

    def _for_the_encoder(self, labels: np.ndarray) -> np.ndarray:
        """It finds the columns that give the label away, and takes floats for a quantity."""
        return labels

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        rows = self.encoder_.checked_rows(X, self.predict_anyway, "set predict_anyway=True", self.leanings_)
        return applied(self.fit_.model, rows)


def as_a_table(problem: Problem) -> tuple[Stage, Problem]:
    """Dense rows of a few columns for the members, and the stage that makes them."""
    if problem.has_wide_categories or any(each.is_rich for each in problem.blocks):
        from shiftlab.committee.condensing import condensed  # a plain table need not load it

        return condensed(problem)
    require_room(*problem.source.inputs.shape)
    return Chain([]), problem.through(dense)


def _relative(sample_weight: Any, labels: np.ndarray) -> np.ndarray | None:
    """None if all rows count alike."""
    if sample_weight is None:
        return None
    weights = _check_sample_weight(sample_weight, labels, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("Every sample weight is zero; at least one must be above zero")
    return weights if np.ptp(weights) else None


def _check_labels(labels: np.ndarray) -> None:
    """As in scikit-learn, every whole number and every text may be a class."""
    if type_of_target(labels) == "continuous":
        raise ValueError("Unknown label type: continuous. y is a quantity; group it into a few ranges")
    check_classification_targets(labels)
    names = list(map(str, np.unique(labels)))
    if may_be_quantity(names):
        warn([QUANTITY_AS_CLASSES])
    if tags := list_of_tags(names):
        warn([f"The labels look like lists of tags, such as '{tags}'. Each list is taken for a class."])
