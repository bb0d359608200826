"""One pass over a batch, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.assessment.predictions import Predictions
from shiftlab.data.errors import InputError
from shiftlab.data.formats import features
from shiftlab.data.guessing import label_column
from shiftlab.data.label_cleaning import cleaned, need_exact_labels
from shiftlab.data.labels import class_key
from shiftlab.data.profile.faults import Review
from shiftlab.data.raw import Origin, Raw
from shiftlab.data.reading import Reading
from shiftlab.data.rows import Inputs
from shiftlab.saved_model import SavedModel


class Batch:
    """`options` are `Reading`'s."""

    def __init__(self, model: SavedModel, origin: Origin, current: Any, options: Mapping[str, Any]) -> None:
        self.model, self.rows, self.confidence = model, 0, 0.0
        self.counts = np.zeros(len(model.classes), int)
        self.outcomes = Counter[tuple[str, int]]()
        """Of the labelled rows: how often each label met each predicted class."""
        self.profile = model.profile()
        self.review = Review([], [])
        self._is_named = options.get("label") is not None
        self._reading = replace(
            Reading.of({**options, "label": options.get("label") or model.label_column}),
            exact_labels=need_exact_labels(model.class_names),
        )
        self._of_features = _labels_of_features(origin, self._reading.label)
        for raw, rows in model.pieces(origin, self._heed, current, **options):
            self._add(raw, rows)
        if not self.rows:
            raise InputError(f"{origin} has no rows to check")
        self.confidence /= self.rows
        names = set(map(class_key, model.class_names))
        if model.step.needed_columns() == [] and not any(name in names for name, _ in self.outcomes):
            self.outcomes.clear()  # such as folders that are named by the day

    def _heed(self, review: Review) -> None:
        self.review = review

    def _add(self, raw: Raw, rows: Inputs) -> None:
        found = Predictions.of(self.model.row_scores(rows), self.model.label.decision)
        self.counts += np.bincount(found.classes, minlength=len(self.counts))
        self.confidence += float(found.confidence.sum(dtype=np.float64))
        if (labels := self._labels(raw)) is not None:
            pairs = pd.DataFrame({"label": labels, "class": found.classes})[labels != ""].value_counts()
            for (name, predicted), count in pairs.items():
                self.outcomes[class_key(name), int(predicted)] += int(count)
        self.rows += len(raw)
        self.profile.add_rows(rows)

    def _labels(self, raw: Raw) -> np.ndarray | None:
        column, label = None, self._reading.label
        if self._of_features is not None:
            raw = replace(raw, labels=self._of_features[self.rows : self.rows + len(raw)])
        if raw.table is not None and label is not None and self._is_named:
            column = raw.table.require(label)
        elif raw.table is not None and (column := label_column(raw.table, label)) is not None:
            is_input = column in map(raw.table.column, self.model.step.needed_columns())
            column = None if is_input else column
        if column is None and raw.labels is None:
            return None
        if raw.labels is not None and len(raw.labels) != len(raw):
            raise InputError(f"{raw.path} has fewer labels than rows")
        return cleaned(raw, column, self._reading, self.model.class_names).names


def _labels_of_features(origin: Origin, label: str | None) -> np.ndarray | None:
    """The pieces of an .npz file come without them."""
    return features.stored_labels(origin, label) if isinstance(origin, Path) else None
