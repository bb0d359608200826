"""One pass over a batch, in memory that does not grow with it."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.assessment.figures import most_rows
from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats import features
from shiftlab.data.guessing import label_column
from shiftlab.data.label_cleaning import cleaned, need_exact_labels, quantities
from shiftlab.data.labels import class_key
from shiftlab.data.profile import Reservoir
from shiftlab.data.profile.faults import Review
from shiftlab.data.raw import Origin, Raw
from shiftlab.data.reading import Reading
from shiftlab.data.row_roles import groups_of, weights_of
from shiftlab.data.rows import UNLABELED, Inputs, Rows, spread
from shiftlab.data.schema import WEIGHT, Schema
from shiftlab.monitoring.periods import MOST_PERIODS, in_order, periods_of
from shiftlab.saved_model import SavedModel

PERIOD_ROWS = 2000
"""Of each period, so many rows show how its inputs have moved."""


class Batch:
    """What a model says of one file's rows, or of one period's."""

    def __init__(self, model: SavedModel, name: str, is_period: bool) -> None:
        self.model, self.name, self.is_period, self.rows = model, name, is_period, 0
        self.counts = np.zeros(len(model.class_names))
        """Of the predicted classes, by the rows' weights."""
        self.scored, self.labelled = Reservoir(), Reservoir()
        """Their inputs are the model's scores."""
        self.labels, self.strange_labels = 0, Counter[str]()
        self.profile, self.notes, self.digest = model.profile(), list[str](), hashlib.sha256()

    def add(self, raw: Raw, inputs: Inputs, scored: Rows) -> None:
        """A label is a class's position or a quantity's value, and NaN if there is none."""
        most = most_rows(self.model.label)
        known = np.flatnonzero(~np.isnan(scored.labels))
        self.rows, self.labels = self.rows + len(raw), self.labels + len(known)
        if self.model.label.has_classes:
            self.counts += np.bincount(
                self.model.label.decide(scored.inputs), scored.weights, len(self.counts)
            )
        self.digest.update(scored.inputs.round(3).tobytes())
        self.scored.add(replace(scored, labels=np.full(len(scored), UNLABELED)), most)
        self.labelled.add(scored.take(known), 5 * most)
        if self.is_period:
            self.profile.add_rows(inputs, scored.groups, PERIOD_ROWS)
            self.profile.add_cells(raw.take(np.sort(spread(len(raw), PERIOD_ROWS))))
        else:
            self.profile.add_rows(inputs, scored.groups).add_cells(raw)

    @property
    def review(self) -> Review:
        return self.model.review(self.profile, self.notes)


class BatchReader:
    """`options` are `Reading`'s."""

    def __init__(self, model: SavedModel, origin: Origin, options: Mapping[str, Any]) -> None:
        self.model, self.origin, self.options = model, origin, options
        self.reading = replace(
            Reading.of({**options, "label": options.get("label") or model.label_column}),
            exact_labels=need_exact_labels(model.class_names),
        )
        # The pieces of an .npz file come without their labels.
        self.stored_labels = (
            features.stored_labels(origin, self.reading.label) if isinstance(origin, Path) else None
        )

    def batches(self, current: Any, period: str | None, every: str) -> list[Batch]:
        model, schema = self.model, self.model.schema or Schema()
        found, done, notes = dict[str, Batch](), 0, list[str]()
        for raw, inputs in model.pieces(self.origin, None, current, **self.options):
            labels, strange = self._labels(raw, done)
            scored = Rows(
                model.row_scores(inputs),
                labels,
                groups=groups_of(raw, self.reading.group or schema.group or model.id_column),
                weights=weights_of(raw, schema.with_role(WEIGHT)),
            )
            for name, rows in self._parts(raw, period, every).items():
                batch = found.setdefault(name, Batch(model, name, period is not None))
                batch.add(
                    raw if period is None else raw.take(rows),
                    inputs if period is None else inputs[rows],
                    scored.take(rows),
                )
                batch.strange_labels.update(filter(None, strange[rows]))
            if len(found) > MOST_PERIODS:
                raise InputError(
                    f"The column '{period}' has more than {MOST_PERIODS} periods; name a coarser one"
                    f", or for dates a longer {setting('every')}"
                )
            done, notes = done + len(raw), notes + raw.all_notes()
        if not found:
            raise InputError(f"{self.origin} has no rows to check")
        for batch in found.values():
            batch.notes = notes
            if not model.step.needed_columns() and batch.strange_labels.total() == batch.labels:
                # These are no labels, but such as folders that are named by the day.
                batch.labels, batch.labelled, batch.strange_labels = 0, Reservoir(), Counter()
        return [found[name] for name in in_order(list(found))]

    def _parts(self, raw: Raw, period: str | None, every: str) -> dict[str, np.ndarray]:
        if period is None:
            name = self.origin.name.partition(".")[0] if isinstance(self.origin, Path) else "batch"
            return {name: np.arange(len(raw))}
        column = (self.model.schema or Schema()).get(period)
        order = column.format if column is not None and column.kind == "date" else None
        codes, names = periods_of(raw.require_table(), period, every, order or None)
        return {name: np.flatnonzero(codes == code) for code, name in enumerate(names)}

    def _labels(self, raw: Raw, done: int) -> tuple[np.ndarray, np.ndarray]:
        """With the names of those that are no class of the model. Their position is after the classes'."""
        column, label, none = None, self.reading.label, np.full(len(raw), "", object)
        if self.stored_labels is not None:
            raw = replace(raw, labels=self.stored_labels[done : done + len(raw)])
        if raw.table is not None and label is not None and self.options.get("label") is not None:
            column = raw.table.require(label)
        elif raw.table is not None and (column := label_column(raw.table, label)) is not None:
            is_input = column in map(raw.table.column, self.model.step.needed_columns())
            column = None if is_input else column
        if column is None and raw.labels is None:
            return np.full(len(raw), np.nan), none
        if raw.labels is not None and len(raw.labels) != len(raw):
            raise InputError(f"{raw.path} has fewer labels than rows")
        if not self.model.label.has_classes:
            return quantities(raw, column, self.reading), none
        names = cleaned(raw, column, self.reading, self.model.class_names).names
        known = {"": np.nan} | {class_key(name): at for at, name in enumerate(self.model.class_names)}
        codes, distinct = pd.factorize(names)
        positions = np.array([known.get(class_key(name), len(known)) for name in distinct], float)[codes]
        return positions, np.where(positions == len(known), names, none)
