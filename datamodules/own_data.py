"""A user's files, opened once, with their columns' roles and their labels."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shiftlab.datamodules.image_survey import picture_checksum, pictures_of, surveyed
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.own import read_raw
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.recent import recently
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import digest, file_checksum
from shiftlab.datamodules.tables.roles import LABEL_NAMES, Roles, find_roles, label_column
from shiftlab.datamodules.tables.table import listed


@dataclass(frozen=True)
class OwnData:
    """The lead file, which is the first source or else the target, decides the columns."""

    paths: tuple[Path, ...]
    has_source: bool
    label: str | None
    text: tuple[str, ...]
    categorical: tuple[str, ...]
    ignore: tuple[str, ...]
    reading: Reading
    id_column: str | None = None
    cache_dir: Path | None = None

    def open(self, path: Path) -> Raw:
        return self._opened[path]

    @cached_property
    def _opened(self) -> dict[Path, Raw]:
        paths = list(dict.fromkeys(self.paths))
        header = [] if self.lead.table is None else self.lead.table.header
        raws = [self.lead, *(self._read(path, header) for path in paths[1:])]
        if self.has_images:
            raws = surveyed(raws, self.image_column, self.reading.skip_unreadable, self.cache_dir)
        return dict(zip(paths, raws, strict=True))

    @cached_property
    def lead(self) -> Raw:
        return self._read(self.paths[0], [])

    def _read(self, path: Path, header: Sequence[str]) -> Raw:
        names = [
            *([self.label] if self.label else LABEL_NAMES),
            *self.text,
            *self.categorical,
            *self.ignore,
            *header,
        ]
        return read_raw(path, [name for name in names if name], self.label, self.reading)

    @cached_property
    def roles(self) -> Roles:
        table = self.lead.table
        if table is None:
            return Roles()
        # The source need not have the column that names the target's rows.
        ids = [name for name in [self.id_column] if name is not None and table.column(name) is not None]
        told = (
            label_column(table, self.label),
            self.text,
            self.categorical,
            (*self.ignore, *ids),
            self.has_source,
        )
        return recently(("roles", self.identity[:1], told), lambda: find_roles(table, *told))

    @property
    def has_images(self) -> bool:
        return bool(self.lead.images or self.roles.image)

    @property
    def image_column(self) -> str | None:
        return next(iter(self.roles.image), None)

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for the same tables and feature files, read in the same way."""
        files = ((path, path.is_file() and file_checksum(path), self.reading) for path in self.paths)
        return (*files, self)

    def remembered_reading(self) -> Reading:
        """With the decimal mark that the last file showed, if it had to be found out."""
        tables = (raw.table for raw in reversed(self._opened.values()) if raw.table is not None)
        found = next(filter(None, (table.habits.get("decimal") for table in tables)), "auto")
        return replace(self.reading, decimal=found) if self.reading.decimal == "auto" else self.reading

    def labels(self, path: Path, complete: bool) -> np.ndarray:
        """Text. Call this only where the user has said that the file's labels may be used."""
        raw = self.open(path)
        labels = raw.labels
        if raw.table is not None:
            column = label_column(raw.table, self.label_name)
            if column is None:
                raise DataError(
                    f"{path} has no column '{self.label_name or 'label'}'; "
                    f"set scenario.label to one of {listed(raw.table.header)}"
                )
            codes, names = raw.table.text(column).factorize()
            labels = names.to_numpy(object)[codes]
        if labels is None:
            raise DataError(f"{path} holds no labels; name them y, or set scenario.label")
        if complete and len(blank := np.flatnonzero(labels == "")):
            advice = "put it in its class's folder" if raw.images else "label or remove it"
            raise DataError(f"{raw.place(blank[0])} has no label ({len(blank)} rows have none); {advice}")
        return labels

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
        return digest([file_checksum(path), images])

    @property
    def label_name(self) -> str | None:
        table = self.lead.table
        column = None if table is None else label_column(table, self.label)
        return self.label if table is None or column is None else table.header[column]
