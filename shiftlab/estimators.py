"""scikit-learn estimators over the same systems and recipes as the command line. They write no files."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from shiftlab.config.choices import recipe_for
from shiftlab.config.composer import Composer
from shiftlab.config.layers import Composed, compose_values
from shiftlab.config.specs import MethodSpec
from shiftlab.config.typed import review
from shiftlab.config.values import show
from shiftlab.datamodules.checks.findings import against_model, between_domains, left_out
from shiftlab.datamodules.checks.profile import Profile
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import UNLABELED, Rows, dense
from shiftlab.datamodules.sample_domains import as_labels, is_blank, is_minus_one, sampled
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.calibration import inverse_temperature
from shiftlab.models.devices import cuda_cards, require_usable
from shiftlab.runs.hardware import resolve_device, training_device, usable_gpus
from shiftlab.training.learner import Fitted, Task, build_learner


class _Adapter(ClassifierMixin, BaseEstimator):
    """`sample_domain` follows skada: 0 or above for a source's rows, and negative for the target's."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_domain": True}
    __metadata_request__predict = __metadata_request__predict_proba = __metadata_request__fit
    __metadata_request__score = __metadata_request__fit
    settings: dict[str, Any] | None
    random_state: Any
    device: str
    keep: Sequence[str]
    predict_anyway: bool
    network_: torch.nn.Module

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """`sample_domain` is taken for skada's sake: one model predicts the rows of every domain."""
        check_is_fitted(self)
        raw = _raw(validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float32))
        ruinous, others = against_model(getattr(self, "seen_", ()), self._profile(raw))
        if ruinous and not self.predict_anyway:
            raise ValueError(
                f"{_in_parameters(ruinous[0])} To predict all the same, set predict_anyway=True."
            )
        _warn(ruinous + others)
        # In float64, so that a row's probabilities do not depend on its batch's rounding.
        scores = inference.scores(self.network_, self.step_.apply(raw).astype(np.float64))
        return (self.sharpness_ * scores).softmax(1).numpy()

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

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

    def _prepare(self, X: Any, y: Any, sample_domain: Any, target_labels: bool) -> tuple[Rows, np.ndarray]:
        """Without `sample_domain`, the rows with a label are the source's, and the others the target's."""
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, ensure_min_samples=2)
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
            check_classification_targets(labels)
        self.classes_ = self._classes(labels)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has {len(self.classes_)} class in the rows to learn from; a classifier needs two"
            )
        indices = np.full(len(y), UNLABELED)
        indices[known] = pd.Index(self.classes_).get_indexer(labels)
        if (indices[known] < 0).any():
            raise ValueError(f"y has the class {labels[indices[known] < 0][0]!r}, which the teacher lacks")
        self.step_ = Matrix.fit([_raw(X)], [_raw(X)])
        in_source, names = (
            known & (domains >= 0),
            list(getattr(self, "feature_names_in_", self.step_.names())),
        )
        if self.step_.mean is not None:
            source, target = (dense(X[np.flatnonzero(each)]) for each in (in_source, domains < 0))
            self.step_ = self.step_.judged(source, indices[in_source], target, names, self.keep)
        sides = [np.flatnonzero(each) for each in (domains >= 0, domains < 0) if each.any()]
        profiles = [self._profile(_raw(X[rows]), rows) for rows in sides]
        self.seen_ = [profile.summaries() for profile in profiles]
        _warn(
            found.warnings
            + left_out(self.step_.reasons(names))
            + (between_domains(*profiles) if len(profiles) > 1 else [])
        )
        return Rows(self.step_.apply(_raw(X)), indices), np.where(known | (domains < 0), domains, np.nan)

    def _profile(self, raw: Raw, rows: np.ndarray | None = None) -> Profile:
        numbered = raw if rows is None else replace(raw, row_numbers=rows + 1)
        return Profile(self.step_, [numbered], list(getattr(self, "feature_names_in_", ())))

    def _classes(self, labels: np.ndarray) -> np.ndarray:
        return np.unique(labels)

    def _method(self, name: str, source: Rows, target: Rows) -> MethodSpec:
        counts = np.unique(source.labels, return_counts=True)[1].tolist()
        given = {"scenario": "custom", "method": name} | (self.settings or {})
        typed = tuple(f"{key}={show(value)}" for key, value in given.items())
        advice = recipe_for(self.step_, counts, len(target), _composed((), typed)[0])
        composed, idle = _composed(tuple(f"{key}={show(value)}" for key, value in advice.items()), typed)
        for warning in idle:
            warnings.warn(warning, stacklevel=3)
        return composed.spec.method

    def _train(self, method: MethodSpec, data: TrainingData, seed: int, teacher_count: int = 0) -> Fitted:
        names, device = list(map(str, self.classes_)), resolve_device(self.device)
        require_usable(device)
        if self.device == "auto" and (reason := cuda_cards().unused):
            warnings.warn(f"A GPU goes unused, because {reason}", stacklevel=3)
        device = training_device(self.device, next(iter(usable_gpus(device)), device), method)
        with torch.random.fork_rng(devices=[torch.device(device).index] if device.startswith("cuda") else []):
            return build_learner(method).fit(
                data, Task(names, seed, device, teachers=[("", None)] * teacher_count)
            )

    def _keep(self, fitted: Fitted, sharpness: float) -> Self:
        self.network_, self.sharpness_ = fitted.system.predictor().cpu().double().eval(), sharpness
        return self

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))


class ATDAClassifier(_Adapter):
    """Asymmetric tri-training (Saito, Ushiku and Harada 2017), or `atda_plus` if `plus`.

    The target's labels are never looked at. With no target rows, only the pre-training runs.

    Args:
        settings: The command line's overrides, such as `{"recipe.threshold": 0.8}`.
        random_state: The seed.
        device: `auto`, `cpu` or `cuda`.
        plus: Whether to use `atda_plus`.
        keep: Columns to learn from even if they give the label away, such as `["stage"]` or `["feature 3"]`.
        predict_anyway: Whether to predict for inputs with a column that seems to be in other units.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(80, 2)) + np.tile([[-4], [4]], (40, 1))
        >>> y, sample_domain = np.tile(["low", "high"], 40), np.repeat([1, -1], 40)
        >>> model = ATDAClassifier({"recipe.steps": 1}).fit(X, y, sample_domain)
        >>> model.predict([[4, 4]]).tolist()
        ['high']
    """

    def __init__(
        self,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
        device: str = "auto",
        plus: bool = False,
        keep: Sequence[str] = (),
        predict_anyway: bool = False,
    ) -> None:
        self.keep = keep
        self.predict_anyway = predict_anyway
        self.plus = plus
        self.settings = settings
        self.random_state = random_state
        self.device = device

    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        rows, domains = self._prepare(X, y, sample_domain, target_labels=False)
        source, target = (rows.take(np.flatnonzero(chosen)) for chosen in (domains >= 0, domains < 0))
        method = self._method("atda_plus" if self.plus else "atda", source, target)
        if not len(target):
            method = replace(method, steps=0, node=method.node | {"callbacks": {}})
        return self._keep(self._train(method, TrainingData(source, target), self._seed()), 1.0)


class GDSDAClassifier(_Adapter):
    """Generalised distillation into a linear SVM (Ao, Li and Ling 2017), or `gdsda_plus` if `plus`.

    Target rows whose label is -1, None or NaN are unlabelled. Each source trains a teacher. `teacher` adds
    a fitted classifier with `predict_proba`, and then no source is needed. With no target rows, the sources
    serve as them. Probabilities are calibrated on the labelled rows' leave-one-out scores, or on the
    teachers' votes if there are none.

    Args:
        plus: Whether to use `gdsda_plus`, which also works with no target label.
        teacher: A fitted classifier, such as the model in use.
        settings: The command line's overrides, such as `{"method.system.cost": 1.0}`.
        random_state: The seed.
        device: `auto`, `cpu` or `cuda`.
        keep, predict_anyway: As for `ATDAClassifier`.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> X = np.random.default_rng(0).normal(size=(40, 2)) + np.tile([[-4], [4]], (20, 1))
        >>> teacher = LogisticRegression().fit(X, np.tile([0, 1], 20))
        >>> model = GDSDAClassifier(teacher=teacher).fit(X + 1, np.full(40, -1), np.full(40, -1))
        >>> model.predict([[5, 5]]).tolist()
        [1]
    """

    def __init__(
        self,
        plus: bool = True,
        teacher: Any = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
        device: str = "auto",
        keep: Sequence[str] = (),
        predict_anyway: bool = False,
    ) -> None:
        self.keep = keep
        self.predict_anyway = predict_anyway
        self.plus = plus
        self.teacher = teacher
        self.settings = settings
        self.random_state = random_state
        self.device = device

    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        rows, domains = self._prepare(X, y, sample_domain, target_labels=True)
        in_target = np.flatnonzero(domains < 0) if (domains < 0).any() else np.arange(len(rows))
        target, seed = rows.take(in_target), self._seed()
        method = self._method(
            "gdsda_plus" if self.plus else "gdsda", rows.take(np.flatnonzero(domains >= 0)), target
        )
        labeled = torch.from_numpy(target.labels >= 0)
        if method.needs_labels and not labeled.any():
            raise ValueError("GDSDA needs a few labelled target rows; without any, set plus=True")
        scores = []
        for domain in np.unique(domains[domains >= 0]):
            data = TrainingData(rows.take(np.flatnonzero(domains == domain)), rows.take(np.arange(0)))
            assert method.teacher is not None
            scores.append(
                torch.from_numpy(self._train(method.teacher, data, seed).predictor.scores(target.inputs))
            )
        if self.teacher is not None:
            scores.append(
                torch.tensor(self.teacher.predict_proba(X)[in_target]).float().clamp_min(1e-6).log()
            )
        if not scores:
            raise ValueError("There is no teacher: pass source rows, or a fitted classifier as `teacher`")
        taught = torch.stack(scores, 1)
        fitted = self._train(method, TrainingData(None, target, taught.numpy()), seed, len(scores))
        left_out, labels = fitted.system.left_out.cpu(), torch.from_numpy(target.labels)
        held = (
            (left_out[labeled], labels[labeled])
            if labeled.any()
            else (left_out, taught.softmax(2).sum(1).argmax(1))
        )
        return self._keep(fitted, inverse_temperature(*held))

    def _classes(self, labels: np.ndarray) -> np.ndarray:
        return np.unique(labels) if self.teacher is None else np.asarray(self.teacher.classes_)


def _warn(found: list[str]) -> None:
    for warning in found:
        warnings.warn(_in_parameters(warning), stacklevel=3)


def _in_parameters(message: str) -> str:
    return message.replace(" (scenario.ignore)", "").replace("scenario.keep", "`keep`")


def _raw(X: Any) -> Raw:
    return Raw(Path("X"), matrix=sparse.csr_array(X) if sparse.issparse(X) else X)


@lru_cache(maxsize=64)
def _composed(chosen: tuple[str, ...], typed: tuple[str, ...]) -> tuple[Composed, list[str]]:
    composed = compose_values(Composer(), list(chosen), list(typed))
    return composed, review([composed], [composed])
