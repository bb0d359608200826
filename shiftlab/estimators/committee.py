"""The method behind `shiftlab.adapt` as an estimator."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils.validation import check_is_fitted, validate_data

from shiftlab.adapting.plan import plan_run
from shiftlab.assessing.baseline import baseline_of
from shiftlab.datamodules.errors import as_keyword, spelling
from shiftlab.datamodules.formats.frames import as_pandas, is_frame, read_frame
from shiftlab.datamodules.formats.raw import Raw
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.rows import dense
from shiftlab.datamodules.tables.labels import class_key
from shiftlab.estimators.base import Adapter, as_raw, warn
from shiftlab.models.decision import softmax
from shiftlab.specs.run import RunSpec
from shiftlab.specs.values import Config
from shiftlab.training.fitting import train
from shiftlab.training.goal import Goal
from shiftlab.training.learner import Task

COLUMN_OPTIONS = ("text", "categorical", "ignore", "keep", "decimal", "dates", "text_model")


class CommitteeClassifier(Adapter):
    """Reads its rows, trains and calibrates as `shiftlab.adapt` does, and writes no run folder.

    `X` is an array, a sparse matrix, or a pandas or polars frame with categories, dates, text and gaps as
    they are. Target rows whose label is -1, None or NaN are unlabelled, and the others are learnt from.
    With no target rows, the source serves as them.

    Args:
        settings: The command line's overrides, such as `{"method.learner.trees": 200}`.
        random_state: The seed.
        device: `auto`, `cpu` or `cuda`, for pretrained models and networks.
        text, categorical, ignore, keep, decimal, dates, text_model: As for `shiftlab.adapt`.
        predict_anyway: Whether to predict for inputs with a column that seems to be in other units.

    Attributes:
        model_: The model, as `load_model` would open it.

    Example:
        >>> X = pd.DataFrame({"size": [1, 2, None, 7, 8, 9] * 2, "line": ["a", "a", "a", "b", None, "b"] * 2})
        >>> y = ["low"] * 3 + ["high"] * 3 + [None] * 6
        >>> model = CommitteeClassifier().fit(X, y, sample_domain=[1] * 6 + [-1] * 6)
        >>> model.predict(pd.DataFrame({"size": [8.5], "line": ["b"]})).tolist()
        ['high']
    """

    def __init__(
        self,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
        device: str = "auto",
        text: Sequence[str] = (),
        categorical: Sequence[str] = (),
        ignore: Sequence[str] = (),
        keep: Sequence[str] = (),
        decimal: str | None = None,
        dates: str | None = None,
        text_model: str | None = None,
        predict_anyway: bool = False,
    ) -> None:
        self.settings = settings
        self.random_state = random_state
        self.device = device
        self.text = text
        self.categorical = categorical
        self.ignore = ignore
        self.keep = keep
        self.decimal = decimal
        self.dates = dates
        self.text_model = text_model
        self.predict_anyway = predict_anyway

    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        X = self._checked(X, reset=True)
        labels, domains = self._labels_and_domains(X, y, sample_domain, target_labels=True)
        # adapt's seed is taken as it is, so that the two give the same model.
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else self._seed()
        with spelling(as_keyword):
            given = {"scenario": self._scenario(X, labels, domains), "seed": seed, "device": self.device}
            plan = plan_run(given, self.settings or (), {})
            spec, scenario = RunSpec.parse(plan.config), plan.scenario
            if plan.objection or len(scenario.class_names) < len(self.classes_):
                raise ValueError(
                    plan.objection or "Each class needs rows in the source, and a name of its own"
                )
            with self._on_device(spec.method) as device:
                split = scenario.split(spec.store, seed, with_source=True)
                task = Task(scenario.class_names, seed, device, goal=Goal.of(spec.goal, scenario.class_names))
                trained = train(spec, scenario, split, task)
                model = trained.model(scenario)
                evidence = trained.evidence(trained.predictor.scores(split.target_file.inputs), None)
                if model is not None and evidence is not None:
                    baseline = baseline_of(model, trained.data.target, split.training.source, evidence)
                    model = replace(model, baseline=baseline)
            warn([*plan.cautions, *(each.text for each in scenario.findings())])
        if model is None:
            raise ValueError(f"{spec.method.name} gives no model that can be kept")
        self.model_, keys = model, list(map(class_key, model.class_names))
        self.order_ = [keys.index(class_key(str(each))) for each in self.classes_]
        return self

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """`sample_domain` is taken for skada's sake: one model predicts the rows of every domain."""
        return softmax(self._scores(X))[:, self.order_]

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        scores = self._scores(X)
        return self.classes_[np.argsort(self.order_)[self.model_.decision.classes(scores)]]

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        raw = self._raw(self._checked(X, reset=False))
        return self.model_.raw_scores(raw, self.predict_anyway, "set predict_anyway=True")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        """An array with gaps is read as a table too, since only a table's columns get flags for them."""
        as_it_is = is_frame(X) and (reset or self.columns_ is not None)
        options = {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": False}
        X = validate_data(
            self, X, reset=reset, skip_check_array=as_it_is, ensure_min_samples=1 + reset, **options
        )
        if reset and as_it_is:
            self.columns_: list[str] | None = list(map(str, X.columns))
        elif reset:
            has_gaps = not np.isfinite(X.data if sparse.issparse(X) else X).all()
            self.columns_ = Matrix(X.shape[1]).names() if has_gaps else None
        return X

    def _raw(self, X: Any) -> Raw:
        if self.columns_ is None:
            return as_raw(X)
        frame = as_pandas(X) if is_frame(X) else pd.DataFrame(dense(X))
        return read_frame(frame.set_axis(self.columns_, axis=1), Path("X"))

    def _scenario(self, X: Any, labels: np.ndarray, domains: np.ndarray) -> Config:
        whole, names = self._raw(X), np.array([*map(str, self.classes_), ""], object)[labels]
        label = "y" + "_" * max(map(len, self.columns_ or [""]))  # no column has this name

        def part(rows: np.ndarray, cells: np.ndarray) -> Raw:
            if whole.table is None:
                return replace(as_raw(X[rows], rows), labels=cells)
            table = whole.table.take(rows)
            columns = [*table.columns, pa.chunked_array([cells], pa.string())]
            return Raw(whole.path, replace(table, header=[*table.header, label], columns=columns))

        source, target = np.flatnonzero(domains >= 0), np.flatnonzero(domains < 0)
        if not len(source):
            raise ValueError("No row is a source's; give those a sample_domain of 0 or above")
        return {
            "source": part(source, names[source]),
            "target": part(target, names[target])
            if len(target)
            else part(source, np.full(len(source), "", object)),
            "use_target_labels": bool((labels[target] >= 0).any()),
            "label": label,
            "exact_labels": True,
            **{name: getattr(self, name) for name in COLUMN_OPTIONS},
        }
