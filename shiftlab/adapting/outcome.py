"""A finished `adapt` run, for programs and notebooks."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd

from shiftlab.conf.values import absolute
from shiftlab.data.errors import as_keyword, spelling
from shiftlab.data.formats.classifiers import is_classifier
from shiftlab.data.formats.schema_file import read_schema
from shiftlab.data.schema import Schema
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.ownership import copy_run, files_to_copy
from shiftlab.files import write_atomically
from shiftlab.saved_model import SavedModel, load_model
from shiftlab.saved_model.inputs import as_inputs
from shiftlab.saved_model.prediction_table import read_csv
from shiftlab.saved_model.reasons import Explainer


class Outcome:
    """What `shiftlab.adapt` returns. Printing it, or showing it in a notebook, gives its summary.

    Args:
        folder: Of a finished run.
        trust_code: Lets the model import classes from outside torch and shiftlab, such as your own encoder.

    Attributes:
        folder: The run folder. It is temporary unless `out` was given; `save` keeps it.
        result: The content of result.json.

    Example::

        outcome = shiftlab.adapt("old_plant.csv", "new_plant.csv", label="state")
        outcome.predict("next_week.csv")
        outcome.save("plant_model")
    """

    def __init__(self, folder: str | Path, trust_code: bool = False) -> None:
        self.folder = absolute(folder)
        self.result = self._run.read_result()
        self.trust_code = trust_code
        self.teachers: list[Any] = []
        """The classifiers that the model corrects. They are not saved, so a new Outcome needs them again."""
        self._keeper: TemporaryDirectory[str] | None = None  # a temporary folder lasts as long as this

    @classmethod
    def of_new_run(
        cls, folder: Path, trust_code: bool, keeper: TemporaryDirectory[str] | None, teachers: Sequence[Any]
    ) -> Self:
        outcome = cls(folder, trust_code)
        outcome._keeper = keeper
        outcome.teachers = list(teachers) if all(map(is_classifier, teachers)) else []
        if keeper is None:
            # These are read at once, since the next round of labels replaces the run in that folder.
            with suppress(ValueError):
                outcome.predictions, outcome.model  # noqa: B018
        return outcome

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the run's files, and so outlives the folder."""
        paths = (each for each in files_to_copy(self._run) if each.is_file() and each != self._run.checkpoint)
        files = {each.relative_to(self.folder).as_posix(): each.read_bytes() for each in paths}
        if self._run.read_result() != self.result:
            raise ValueError(f"Another run has replaced this one in {self.folder}")
        return {"files": files, "trust_code": self.trust_code, "teachers": self.teachers}

    def __setstate__(self, state: dict[str, Any]) -> None:
        keeper = TemporaryDirectory(prefix="shiftlab-")
        for name, content in state["files"].items():
            write_atomically(Path(keeper.name, name), content)
        opened = self.of_new_run(Path(keeper.name), state["trust_code"], keeper, state["teachers"])
        vars(self).update(vars(opened))

    @property
    def _run(self) -> RunFolder:
        return RunFolder(self.folder)

    @cached_property
    def model(self) -> SavedModel:
        """The saved model, as `load_model` opens it."""
        return load_model(self.folder, self.trust_code)

    @property
    def classes(self) -> np.ndarray:
        """In the order of `predict_proba`'s columns. A frame's labels keep their type; a file's are text."""
        return pd.Series(self.result["classes"]).to_numpy()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """predictions.csv: a row for each row of the target, in its order, under a target frame's index."""
        names = pd.Index(self.result["class_names"])
        table = read_csv(self._run.predictions, len(names))
        if len(names):
            table["prediction"] = self.classes[names.get_indexer(table["prediction"])]
        index = pd.read_parquet(self._run.index).index if self._run.index.is_file() else table.index
        # A file of labelled rows adds rows that the target's index does not have.
        return table.set_axis(index) if len(index) == len(table) else table

    @property
    def estimate(self) -> dict[str, float]:
        """The likely `accuracy` on the target, or a quantity's `error`, with its `low` and `high` end."""
        return self.result["estimate"]

    @property
    def schema(self) -> Schema | None:
        """What each column of a table was taken for. Edit it, and give it to `adapt` as `schema`."""
        return read_schema(self._run.schema) if self._run.schema.is_file() else None

    @property
    def to_label(self) -> pd.DataFrame:
        """to_label.csv. Fill in some labels, and give it to `adapt` as `labels`."""
        return pd.read_csv(self._run.to_label, dtype=object, na_filter=False)

    def predict(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """The class of each row of the inputs, which may have any form that the saved model takes.

        Inputs with a column that is in other units, or has gone empty, are refused, unless `anyway`.
        `current` is as for the saved model. It is not needed while this holds the classifiers themselves.
        """
        return self.model.label.predict(self.model.scores(inputs, anyway, self.scorers(current)))

    def predict_proba(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """(rows, classes), for the same inputs as `predict`."""
        return self.model.predict_proba(inputs, anyway, self.scorers(current))

    def predict_interval(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """For a quantity, (rows, 2): the low and the high end of each row's range."""
        return self.model.predict_interval(inputs, anyway, self.scorers(current))

    def reasons(self, inputs: Any, count: int = 3, anyway: bool = False, current: Any = None) -> pd.DataFrame:
        """For each row: the columns that count most, as `reason_1` and so on, each beside its `effect_1`."""
        with spelling(as_keyword):
            explainer, origin = Explainer(self.model), as_inputs(inputs, self.model.step)
            pieces = self.model.pieces(
                origin, lambda found: found.enforce(anyway, "pass anyway=True"), self.scorers(current)
            )
            return pd.concat([explainer.reasons(rows, count) for _, rows in pieces], ignore_index=True)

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
