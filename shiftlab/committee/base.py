"""What shiftlab's estimators share: `sample_domain`, labels with gaps and the seed."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length

from shiftlab.data.encoder import warn
from shiftlab.data.labels import QUANTITY_AS_CLASSES, list_of_tags, may_be_quantity
from shiftlab.data.rows import UNLABELED
from shiftlab.data.sample_domains import as_labels, is_blank, is_minus_one, sampled
from shiftlab.data.target import Target


class Adapter(ClassifierMixin, BaseEstimator, ABC):
    """`sample_domain` follows skada: 0 or above for a source's rows, and negative for the target's."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_domain": True}
    __metadata_request__predict = __metadata_request__predict_proba = __metadata_request__fit
    __metadata_request__score = __metadata_request__fit
    random_state: Any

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _labels_and_domains(
        self, X: Any, y: Any, sample_domain: Any, target_labels: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position in `classes_`, which this sets, and its domain: NaN if it is of no use.

        Without `sample_domain`, the rows with a label are the source's, and the others the target's.
        """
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

    def _seed(self) -> int:
        """A number is taken as it is, so that an estimator and a command give the same model."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))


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
