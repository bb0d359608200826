"""A finished `adapt` run, for programs and notebooks."""

import warnings
from collections.abc import Mapping
from functools import cached_property, partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.adapting.destination import copy_run
from shiftlab.adapting.frames import as_file
from shiftlab.config.values import absolute
from shiftlab.datamodules.checks.findings import Findings
from shiftlab.datamodules.labels import class_key
from shiftlab.runs.folder import RunFolder
from shiftlab.saved_model import SavedModel, load_model
from shiftlab.serving.predicting import predictions
from shiftlab.serving.prediction_table import read_csv
from shiftlab.serving.wording import in_options


class Outcome:
    """What `shiftlab.adapt` returns. Printing it, or showing it in a notebook, gives its summary.

    Attributes:
        folder: The run folder. It is temporary unless `out` was given; `save` keeps it.
        result: The content of result.json.

    Example::

        outcome = shiftlab.adapt("old_plant.csv", "new_plant.csv", label="state")
        outcome.predict("next_week.csv")
        outcome.save("plant_model")
    """

    def __init__(self, folder: Path, classes: Mapping[str, Any] | None = None, keeper: object = None) -> None:
        self.folder = folder
        self.result = RunFolder(folder).read_result()
        self._classes = classes or {}
        self._keeper = keeper  # a temporary folder lasts as long as this

    @cached_property
    def model(self) -> SavedModel:
        """The saved model, as `load_model` opens it."""
        return load_model(self.folder, trust_code=True)

    @property
    def classes(self) -> np.ndarray:
        """In the order of `predict_proba`'s columns. A frame's labels keep their type; a file's are text."""
        return self._as_given(self.result["class_names"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """predictions.csv: a row for each row of the target, in its order."""
        table = read_csv(self.folder / "predictions.csv", len(self.result["class_names"]))
        return table.assign(prediction=self._as_given(table["prediction"]))

    @property
    def estimate(self) -> dict[str, float]:
        """The likely `accuracy` on the target, with its `low` and `high` end."""
        return self.result["estimate"]

    @property
    def to_label(self) -> pd.DataFrame:
        """to_label.csv. Fill in some labels, and give it to `adapt` as `labels`."""
        return pd.read_csv(RunFolder(self.folder).to_label, dtype=object, na_filter=False)

    def predict(self, inputs: Any, anyway: bool = False) -> np.ndarray:
        """The class of each row of a data frame, or of a file or folder like those that were adapted.

        Inputs with a column that is in other units, or has gone empty, are refused, unless `anyway`.
        """
        return self._as_given(self._table(inputs, anyway)["prediction"])

    def predict_proba(self, inputs: Any, anyway: bool = False) -> np.ndarray:
        """(rows, classes), for the same inputs as `predict`."""
        if self.model.outputs != "logits":
            raise ValueError("This model's scores are not probabilities; use predict")
        return self._table(inputs, anyway).iloc[:, -len(self.model.class_names) :].to_numpy()

    def save(self, folder: str | Path) -> Path:
        """Copies the run to a folder that every command and `load_model` take."""
        if (path := absolute(folder)).resolve() != self.folder.resolve():
            copy_run(self.folder, path)
        return path

    def __repr__(self) -> str:
        return "\n".join(self.result.get("summary", []))

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(line)}</li>" for line in self.result.get("summary", []))
        rows = (
            ""
            if self.result.get("asked", {}).get("private")
            else self.predictions.head().to_html(index=False)
        )
        return f"<strong>shiftlab.adapt</strong><ul>{items}</ul>{rows}"

    def _table(self, inputs: Any, anyway: bool) -> pd.DataFrame:
        with as_file(inputs, "input") as path:
            return pd.concat(predictions(self.model, path, partial(_review, anyway=anyway)))

    def _as_given(self, names: Any) -> np.ndarray:
        codes, distinct = pd.factorize(np.asarray(names, dtype=object))
        return pd.Series([self._classes.get(class_key(name), name) for name in distinct]).to_numpy()[codes]


def _review(found: Findings, anyway: bool) -> None:
    if found.ruinous and not anyway:
        raise ValueError(in_options(" ".join([*found.ruinous, "To predict all the same, pass anyway=True."])))
    for warning in (*found.ruinous, *found.others):
        warnings.warn(in_options(warning), stacklevel=2)
