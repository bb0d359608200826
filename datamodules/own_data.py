"""A user's files, opened once, with their columns' roles and their labels."""

import hashlib
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from shiftlab.datamodules.image_survey import picture_checksum, pictures_of, surveyed
from shiftlab.datamodules.label_cleaning import Labels, cleaned
from shiftlab.datamodules.labels import class_key
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.own import content_checksum, read_raw
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.recent import recently
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import digest
from shiftlab.datamodules.tables.comparing import without_giveaways
from shiftlab.datamodules.tables.roles import LABEL_NAMES, Roles, Told, find_roles, label_column
from shiftlab.datamodules.tables.table import listed


@dataclass(frozen=True)
class OwnData:
    """The lead file, which is the first source or else the target, decides the columns."""

    sources: tuple[Path, ...]
    targets: tuple[Path, ...]
    """The target, and then any further files of its rows."""
    label: str | None
    told: Told
    reading: Reading
    id_column: str | None = None
    cache_dir: Path | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        return (*self.sources, *self.targets)

    @property
    def lead(self) -> Raw:
        return self._read[self.paths[0]]

    def open(self, path: Path) -> Raw:
        return self._opened[path]

    @cached_property
    def _opened(self) -> dict[Path, Raw]:
        raws = list(self._read.values())
        for table in (raw.table for raw in raws if raw.table is not None):
            table.require_short_cells(map(table.column, self._guessed_roles.inputs))
        if self.has_images:
            raws = surveyed(raws, self.image_column, self.reading.skip_unreadable, self.cache_dir)
        return dict(zip(self._read, raws, strict=True))

    @cached_property
    def _read(self) -> dict[Path, Raw]:
        names = [*([self.label] if self.label else LABEL_NAMES), *chain(*astuple(self.told))]
        lead = read_raw(self.paths[0], names, self.label, self.reading)
        names += [] if lead.table is None else filter(None, lead.table.header)
        raws = {self.paths[0]: lead}
        raws |= {
            path: read_raw(path, names, self.label, self.reading) for path in self.paths if path not in raws
        }
        label = _label_name(lead, self.label)
        return raws | {
            path: self._labelled_rows(raws[path], label) for path in self.sources if path not in self.targets
        }

    def _labelled_rows(self, raw: Raw, label: str | None) -> Raw:
        """A source's table, without the rows that have nothing to teach."""
        if raw.table is None or (column := label_column(raw.table, label)) is None:
            return raw
        labels = cleaned(raw, column, self.reading, None)
        blank = np.flatnonzero(labels.names == "")
        if len(blank) in (0, len(raw)):
            return raw
        table = raw.table.without(blank, "a row with no label")
        return replace(raw, table=table, notes=[*raw.notes, *labels.notes])

    @cached_property
    def _guessed_roles(self) -> Roles:
        table, *others = (raw.table for raw in self._read.values())
        if table is None:
            return Roles()
        # The source need not have the column that names the target's rows.
        ids = [name for name in [self.id_column] if name is not None and table.column(name) is not None]
        told, label = replace(self.told, ignore=(*self.told.ignore, *ids)), label_column(table, self.label)
        tables = [each for each in others if each is not None] or [table]
        return recently(("roles", self.identity), lambda: find_roles(table, label, told, tables))

    @cached_property
    def roles(self) -> Roles:
        source, target = (self.open(path).table for path in (self.paths[0], self.targets[0]))
        if not self.sources or source is None or target is None:
            return self._guessed_roles

        def judge() -> Roles:
            return without_giveaways(self._guessed_roles, source, self._lead_labels, target, self.told.keep)

        return recently(("honest roles", self.identity), judge)

    def without_giveaways(self, step: Matrix) -> Matrix:
        """The same for a feature file's columns."""
        if not self.sources or step.mean is None:
            return step
        source, target = (
            Matrix(step.width).apply(self.open(path)) for path in (self.paths[0], self.targets[0])
        )
        return step.judged(source, self._lead_labels, target, step.names(), self.told.keep)

    @property
    def _lead_labels(self) -> np.ndarray:
        codes, names = pd.factorize(self.labels(self.paths[0], complete=True))
        return pd.factorize(np.array(list(map(class_key, names)), object))[0][codes]

    @property
    def has_images(self) -> bool:
        return bool(self.lead.images or self._guessed_roles.image)

    @property
    def image_column(self) -> str | None:
        return next(iter(self._guessed_roles.image), None)

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """Equal for the same tables and feature files, read in the same way."""
        tables = (path for path, raw in self._read.items() if raw.images is None)
        return (*map(content_checksum, tables), self)

    def remembered_reading(self) -> Reading:
        """With the decimal mark that the last file showed, if it had to be found out."""
        tables = (raw.table for raw in reversed(self._opened.values()) if raw.table is not None)
        found = next(filter(None, (table.habits.get("decimal") for table in tables)), "auto")
        return replace(self.reading, decimal=found) if self.reading.decimal == "auto" else self.reading

    def labels(self, path: Path, complete: bool) -> np.ndarray:
        """Text. Call this only where the user has said that the file's labels may be used."""
        raw = self.open(path)
        if path not in self._labels:
            self._labels[path] = self._cleaned_labels(path)
        labels = self._labels[path].names
        if complete and len(blank := np.flatnonzero(labels == "")):
            advice = "put it in its class's folder" if raw.images else "label or remove it"
            raise DataError(f"{raw.place(blank[0])} has no label ({len(blank)} rows have none); {advice}")
        return labels

    @cached_property
    def _labels(self) -> dict[Path, Labels]:
        return {}

    def _cleaned_labels(self, path: Path) -> Labels:
        raw, column = self.open(path), None
        if raw.table is not None and (column := label_column(raw.table, self.label_name)) is None:
            raise DataError(
                f"{path} has no column '{self.label_name or 'label'}'; "
                f"set scenario.label to one of {listed(raw.table.header)}"
            )
        if raw.table is None and raw.labels is None:
            raise DataError(f"{path} holds no labels; name them y, or set scenario.label")
        if raw.doubt and path in self.sources and not self.reading.exact_labels:
            raise DataError(raw.doubt)
        earlier = self.sources[: self.sources.index(path)] if path in self.sources else self.sources
        classes = [name for each in earlier for name in pd.unique(self.labels(each, complete=True))]
        return cleaned(raw, column, self.reading, classes or None)

    def notes(self) -> list[str]:
        """What was left out or assumed in the files, and in those of their labels that have been read."""
        notes = [note for each in self._labels.values() for note in each.notes]
        return notes + [note for path in self.paths for note in self.open(path).all_notes()]

    def has_labels(self, path: Path) -> bool:
        raw = self.open(path)
        return (
            raw.labels is not None
            if raw.table is None
            else label_column(raw.table, self.label_name) is not None
        )

    def checksum(self, path: Path) -> str:
        raw, images = self.open(path), None
        if self.has_images:
            every = "".join(map(picture_checksum, pictures_of(raw, self.image_column)))
            images = hashlib.sha256(every.encode()).hexdigest()
        if raw.images is not None:
            return digest([[image.relative_to(raw.path).as_posix() for image in raw.images], images])
        return digest([content_checksum(path), images])

    @property
    def label_name(self) -> str | None:
        return _label_name(self.lead, self.label)


def _label_name(lead: Raw, label: str | None) -> str | None:
    column = None if lead.table is None else label_column(lead.table, label)
    return label if lead.table is None or column is None else lead.table.header[column]
