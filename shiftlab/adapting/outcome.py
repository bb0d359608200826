"""A finished `adapt` run, for programs and notebooks."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.datamodules.formats.classifiers import is_classifier
from shiftlab.datamodules.formats.frames import as_origin
from shiftlab.runs.folder import RunFolder
from shiftlab.runs.ownership import copy_run
from shiftlab.saved_model import SavedModel, load_model
from shiftlab.serving.prediction_table import read_csv
from shiftlab.specs.values import absolute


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

    def __init__(self, folder: str | Path, keeper: object = None, teachers: Sequence[Any] = ()) -> None:
        self.folder = absolute(folder)
        self._run = RunFolder(self.folder)
        self.result = self._run.read_result()
        self._keeper = keeper  # a temporary folder lasts as long as this
        # The classifiers that the model corrects. They are not saved, so a new Outcome needs them again.
        self.teachers = list(teachers) if all(map(is_classifier, teachers)) else []

    @cached_property
    def model(self) -> SavedModel:
        """The saved model, as `load_model` opens it."""
        return load_model(self.folder, trust_code=True)

    @property
    def classes(self) -> np.ndarray:
        """In the order of `predict_proba`'s columns. A frame's labels keep their type; a file's are text."""
        return pd.Series(self.result["classes"]).to_numpy()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """predictions.csv: a row for each row of the target, in its order, under a target frame's index."""
        names = pd.Index(self.result["class_names"])
        table = read_csv(self._run.predictions, len(names))
        table["prediction"] = self.classes[names.get_indexer(table["prediction"])]
        index = pd.read_parquet(self._run.index).index if self._run.index.is_file() else table.index
        return (
            table.set_axis(index) if len(index) == len(table) else table
        )  # a file of labelled rows adds some

    @property
    def estimate(self) -> dict[str, float]:
        """The likely `accuracy` on the target, with its `low` and `high` end."""
        return self.result["estimate"]

    @property
    def to_label(self) -> pd.DataFrame:
        """to_label.csv. Fill in some labels, and give it to `adapt` as `labels`."""
        return pd.read_csv(self._run.to_label, dtype=object, na_filter=False)

    def predict(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """The class of each row of a data frame, or of a file or folder like those that were adapted.

        Inputs with a column that is in other units, or has gone empty, are refused, unless `anyway`.
        `current` is as for the saved model. It is not needed while this holds the classifiers themselves.
        """
        scores = self.model.scores(as_origin(inputs, "input"), anyway, self.scorers(current))
        return self.classes[self.model.decision.classes(scores)]

    def predict_proba(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """(rows, classes), for the same inputs as `predict`."""
        return self.model.predict_proba(as_origin(inputs, "input"), anyway, self.scorers(current))

    def scorers(self, current: Any) -> Any:
        return self.teachers if current is None and self.model.teachers else current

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
