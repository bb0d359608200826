"""The two papers' methods as estimators for rows of numbers. They write no files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.validation import check_is_fitted, validate_data

from shiftlab.committee.base import Adapter
from shiftlab.conf.values import show
from shiftlab.data.encoder import warn
from shiftlab.data.errors import as_keyword, spelling
from shiftlab.data.giveaways import on_left_out
from shiftlab.data.profile import Profile
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Rows, dense
from shiftlab.data.steps.matrix import Matrix
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import Composed, compose_values, suited_recipe
from shiftlab.experiments.config.review import review
from shiftlab.experiments.runs.hardware import training_device, usable_gpus
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training.learner import Fitted, Task, build_learner
from shiftlab.models import inference
from shiftlab.models.calibration import inverse_temperature
from shiftlab.models.devices import cuda_cards, require_usable, resolve_device
from shiftlab.models.reading_device import reading_on


class _OnNumbers(Adapter):
    settings: dict[str, Any] | None
    device: str
    keep: Sequence[str]
    predict_anyway: bool
    network_: torch.nn.Module

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """`sample_domain` is taken for skada's sake: one model predicts the rows of every domain."""
        check_is_fitted(self)
        raw = as_raw(validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float32))
        with spelling(as_keyword):
            self._profile(raw).against_model(self.seen_).enforce(
                self.predict_anyway, "set predict_anyway=True"
            )
        # In float64, so that a row's probabilities do not depend on its batch's rounding.
        scores = inference.scores(self.network_, self.step_.apply(raw).astype(np.float64))
        return (self.sharpness_ * scores).softmax(1).numpy()

    def _prepare(self, X: Any, y: Any, sample_domain: Any, target_labels: bool) -> tuple[Rows, np.ndarray]:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, ensure_min_samples=2)
        labels, domains = self._labels_and_domains(X, y, sample_domain, target_labels)
        self.step_ = Matrix.fit([as_raw(X)], [as_raw(X)])
        names = list(getattr(self, "feature_names_in_", self.step_.names()))
        in_source, in_target = np.flatnonzero(domains >= 0), np.flatnonzero(domains < 0)
        if self.step_.mean is not None:
            self.step_ = self.step_.judged(
                dense(X[in_source]), labels[in_source], dense(X[in_target]), names, self.keep
            )
        sides = (as_raw(X[rows], rows) for rows in (in_source, in_target) if len(rows))
        profiles = list(map(self._profile, sides))
        self.seen_ = [profile.summaries() for profile in profiles]
        with spelling(as_keyword):
            warn(on_left_out(self.step_.reasons(names)))
            if len(profiles) > 1:
                warn(profiles[1].against_source(profiles[0]))
        return Rows(self.step_.apply(as_raw(X)), labels), domains

    def _profile(self, raw: Raw) -> Profile:
        return Profile(self.step_, [raw], list(getattr(self, "feature_names_in_", ())))

    def _method(self, name: str, source: Rows, target: Rows) -> MethodSpec:
        counts = np.unique(source.labels, return_counts=True)[1].tolist()
        # Composing asks for a target, and opens none.
        given = {"scenario": "custom", "scenario.target": "X", "method": name} | (self.settings or {})
        typed = tuple(f"{key}={show(value)}" for key, value in given.items())
        composed, idle = _composed(
            tuple(suited_recipe(_composed((), typed)[0], self.step_, counts, len(target))), typed
        )
        warn(idle)
        return composed.spec.method

    def _train(self, method: MethodSpec, data: TrainingData, seed: int, teacher_count: int = 0) -> Fitted:
        with self._on_device(method) as device:
            task = Task(self.label_, seed, device, teachers=[("", None)] * teacher_count)
            described = replace(data, described=self.step_.blocks(self.step_.width))
            return build_learner(method).fit(described, task)

    @contextmanager
    def _on_device(self, method: MethodSpec) -> Iterator[str]:
        """The one to train on. The caller's random stream is left as it was."""
        require_usable(device := resolve_device(self.device))
        if self.device == "auto" and (reason := cuda_cards().unused):
            warn([f"A GPU goes unused, because {reason}"])
        claimed = next(iter(usable_gpus(device)), device)
        cards = [torch.device(claimed).index] if claimed.startswith("cuda") else []
        with torch.random.fork_rng(devices=cards), reading_on(claimed):
            yield training_device(self.device, claimed, method)

    def _keep(self, fitted: Fitted, sharpness: float) -> Self:
        self.network_, self.sharpness_ = fitted.system.predictor().cpu().double().eval(), sharpness
        return self


class ATDAClassifier(_OnNumbers):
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
            method = replace(
                method, steps=0, node=method.node | {"callbacks": dict.fromkeys(method.node["callbacks"])}
            )
        return self._keep(self._train(method, TrainingData(source, target), self._seed()), 1.0)


class GDSDAClassifier(_OnNumbers):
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
        return labels if self.teacher is None else np.asarray(self.teacher.classes_)


@lru_cache(maxsize=64)
def _composed(chosen: tuple[str, ...], typed: tuple[str, ...]) -> tuple[Composed, list[str]]:
    composed = compose_values(Composer(), list(chosen), list(typed))
    return composed, review([composed], [composed])


def as_raw(X: Any, rows: np.ndarray | None = None) -> Raw:
    """`rows` are their positions in the caller's array."""
    matrix = sparse.csr_array(X) if sparse.issparse(X) else X
    return Raw(Path("X"), matrix=matrix, row_numbers=None if rows is None else rows + 1)
