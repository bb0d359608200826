"""A user's files, opened once, with their schema and their labels."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.data.cache import digest
from shiftlab.data.cells.numbers import unit_of
from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.image_lists import pictures_of, surveyed
from shiftlab.data.formats.label_sheet import named_rows
from shiftlab.data.formats.opening import content_checksum, read_raw
from shiftlab.data.formats.sampling import Sampling
from shiftlab.data.guessing import LABEL_NAMES, guess_schema, label_column, without_giveaways
from shiftlab.data.images.survey import picture_checksum
from shiftlab.data.label_cleaning import Labels, cleaned, quantities
from shiftlab.data.labels import class_key, is_plainly_quantity
from shiftlab.data.raw import Origin, Raw
from shiftlab.data.reading import Reading
from shiftlab.data.row_roles import with_row_roles
from shiftlab.data.rows import spread
from shiftlab.data.schema import Schema
from shiftlab.data.steps import Step
from shiftlab.data.steps.matrix import Matrix
from shiftlab.data.table import Table, is_missing, listed

JUDGED_LABELS = 50_000


@dataclass(frozen=True)
class OwnData:
    """The lead file, which is the first source or else the target, decides the columns."""

    sources: tuple[Origin, ...]
    targets: tuple[Origin, ...]
    """The target, and then any further files of its rows."""
    reading: Reading
    cache_dir: Path | None = None
    teacher_classes: tuple[str, ...] = ()
    sheets: tuple[Origin, ...] = ()
    """Files of labels for the target. A sample of it keeps their rows."""
    steps: dict[Any, Step] = field(default_factory=dict, compare=False)
    """Those that have been fitted, for the other methods of a command."""

    @property
    def paths(self) -> tuple[Origin, ...]:
        return (*self.sources, *self.targets)

    @property
    def lead(self) -> Raw:
        return self._read[self.paths[0]]

    def open(self, path: Origin) -> Raw:
        return self._opened[path]

    @cached_property
    def _opened(self) -> dict[Origin, Raw]:
        raws = list(self._read.values())
        for table in (raw.table for raw in raws if raw.table is not None):
            table.require_short_cells(map(table.column, self._guessed.inputs))
        if self.has_images:
            raws = surveyed(raws, self.image_column, self.reading.skip_unreadable, self.cache_dir)
        return dict(zip(self._read, raws, strict=True))

    @cached_property
    def _whole(self) -> dict[Origin, Raw]:
        told = self.reading
        names = [
            *([told.label] if told.label else LABEL_NAMES),
            *told.text,
            *told.categorical,
            *told.ignore,
            *told.keep,
            *dict(told.schema),
            *filter(None, [told.domain, told.group, told.weight]),
        ]
        lead = read_raw(self.paths[0], names, told, self._sampling(self.paths[0], told.label))
        names += [] if lead.table is None else filter(None, lead.table.header)
        raws = {self.paths[0]: lead}
        label = _label_name(lead, told.label)
        for path in self.paths:
            if path not in raws:
                raws[path] = read_raw(path, names, told, self._sampling(path, label))
        return raws

    def _sampling(self, path: Origin, label: str | None) -> Sampling:
        """A target's labels may be for testing, so all that counts there is whether a row has one."""

        def classes_of(table: Table) -> np.ndarray:
            if (column := label_column(table, label)) is None:
                return np.zeros(len(table), int)
            cells = table.cells(column)
            return np.asarray(is_missing(cells) if path in self.targets else cells)

        sheets = self.sheets if path == self.targets[0] else ()
        wanted = [row for each in sheets for row in named_rows(each, label)]
        return Sampling(self.reading.sample, classes_of, wanted, is_weighted=path not in self.targets)

    @cached_property
    def _read(self) -> dict[Origin, Raw]:
        raws = self._whole
        return raws | {
            path: self._labelled_rows(raws[path]) for path in self.sources if path not in self.targets
        }

    @cached_property
    def is_quantity(self) -> bool:
        """Unless the user has said, the source's labels show it."""
        if self.reading.task != "auto" or self.reading.exact_labels or not self.sources:
            return self.reading.task == "regression"
        lead = self._whole[self.paths[0]]
        if lead.table is not None and (column := label_column(lead.table, self.reading.label)) is not None:
            return is_plainly_quantity(lead.table.take(spread(len(lead), JUDGED_LABELS)).text(column))
        return (
            lead.matrix is not None
            and lead.labels is not None
            and is_plainly_quantity(pd.Series(lead.labels))
        )

    def _labelled_rows(self, raw: Raw) -> Raw:
        """A source's table, without the rows that have nothing to teach."""
        if raw.table is None or (column := label_column(raw.table, self.label_name)) is None:
            return raw
        labels = self._cleaned(raw, column, None)
        blank = np.flatnonzero(labels.names == "")
        if len(blank) in (0, len(raw)):
            return raw
        table = raw.table.without(blank, "a row with no label")
        return replace(raw, table=table, notes=[*raw.notes, *labels.notes])

    @cached_property
    def _guessed(self) -> Schema:
        table, *others = (raw.table for raw in self._read.values())
        if table is None:
            return Schema()
        tables = [each for each in others if each is not None] or [table]
        return guess_schema(table, label_column(table, self.reading.label), self.reading, tables)

    @cached_property
    def schema(self) -> Schema:
        """Empty unless the data is a table."""
        source, target = (self.open(path).table for path in (self.paths[0], self.targets[0]))
        if not self.sources or source is None or target is None:
            return self._guessed
        schema = without_giveaways(self._guessed, source, self._lead_labels, target, self.reading)
        return with_row_roles(schema, source, target, self.reading)

    def without_giveaways(self, step: Matrix) -> Matrix:
        """The same for a feature file's columns."""
        if not self.sources or step.mean is None:
            return step
        source, target = (
            Matrix(step.width).apply(self.open(path)) for path in (self.paths[0], self.targets[0])
        )
        return step.judged(source, self._lead_labels, target, step.names(), self.reading.keep)

    @property
    def _lead_labels(self) -> np.ndarray:
        if self.is_quantity:
            return self.values(self.paths[0]).astype(float)
        codes, names = pd.factorize(self.labels(self.paths[0], complete=True))
        return pd.factorize(np.array(list(map(class_key, names)), object))[0][codes]

    @property
    def has_images(self) -> bool:
        return bool(self.lead.images or self._guessed.of_kind("image"))

    @property
    def image_column(self) -> str | None:
        return next(iter(self._guessed.of_kind("image")), None)

    def remembered_reading(self) -> dict[str, Any]:
        return self.reading.remembered(
            raw.table.habits for raw in self._opened.values() if raw.table is not None
        )

    def labels(self, path: Origin, complete: bool) -> np.ndarray:
        """As text. Call this only where the user has said that the file's labels may be used."""
        raw = self.open(path)
        if path not in self._labels:
            self._labels[path] = self._cleaned_labels(path)
        labels = self._labels[path].names
        if complete and len(blank := np.flatnonzero(labels == "")):
            advice = "put it in its class's folder" if raw.images else "label or remove it"
            raise InputError(f"{raw.place(blank[0])} has no label ({len(blank)} rows have none); {advice}")
        return labels

    @cached_property
    def _labels(self) -> dict[Origin, Labels]:
        return {}

    def _cleaned_labels(self, path: Origin) -> Labels:
        raw, column = self.open(path), None
        if raw.table is not None and (column := label_column(raw.table, self.label_name)) is None:
            raise InputError(
                f"{path} has no column '{self.label_name or 'label'}'; "
                f"set {setting('label')} to one of {listed(raw.table.header)}"
            )
        if raw.table is None and raw.labels is None:
            raise InputError(f"{path} holds no labels; name them y, or set {setting('label')}")
        if raw.doubt and path in self.sources and not self.reading.exact_labels:
            raise InputError(raw.doubt)
        earlier = self.sources[: self.sources.index(path)] if path in self.sources else self.sources
        earlier = () if self.is_quantity else earlier
        classes = [name for each in earlier for name in pd.unique(self.labels(each, complete=True))]
        return self._cleaned(raw, column, classes or self.teacher_classes or None)

    def _cleaned(self, raw: Raw, column: int | None, classes: Sequence[str] | None) -> Labels:
        if not self.is_quantity:
            return cleaned(raw, column, self.reading, classes)
        values = quantities(raw, column, self.reading)
        return Labels(np.where(np.isnan(values), np.array("", object), values.astype(object)), [])

    def values(self, path: Origin) -> np.ndarray:
        """The labels of a quantity, with NaN for a blank."""
        labels = self.labels(path, complete=path in self.sources)
        if (own := self.unit(path)) and (usual := self.unit(self.paths[0])) and own != usual:
            raise InputError(
                f"The labels of {path} are in {own}, and the source's in {usual}; convert one of them"
            )
        return np.where(labels == "", np.nan, labels).astype(float)

    def unit(self, path: Origin) -> str:
        """Of labels that have been read."""
        table = self.open(path).table
        column = None if table is None else label_column(table, self.label_name)
        return "" if table is None or column is None else unit_of(table, column)

    def notes(self) -> list[str]:
        """What was left out or assumed in the files, and in those of their labels that have been read."""
        notes = [note for each in self._labels.values() for note in each.notes]
        return notes + [note for path in self.paths for note in self.open(path).all_notes()]

    def has_labels(self, path: Origin) -> bool:
        raw = self.open(path)
        return (
            raw.labels is not None
            if raw.table is None
            else label_column(raw.table, self.label_name) is not None
        )

    def checksum(self, path: Origin) -> str:
        raw, images = self.open(path), None
        if self.has_images:
            every = "".join(map(picture_checksum, pictures_of(raw, self.image_column)))
            images = hashlib.sha256(every.encode()).hexdigest()
        if raw.images is not None:
            return digest([[image.relative_to(raw.path).as_posix() for image in raw.images], images])
        return digest([content_checksum(path), images])

    @property
    def label_name(self) -> str | None:
        return _label_name(self._whole[self.paths[0]], self.reading.label)


def _label_name(lead: Raw, label: str | None) -> str | None:
    column = None if lead.table is None else label_column(lead.table, label)
    return label if lead.table is None or column is None else lead.table.header[column]
