"""A user's files, opened once, with their columns' roles and their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from shiftlab.datamodules.preprocessing.images import image_paths
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.own import images_checksum, read_raw
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import digest, file_checksum
from shiftlab.datamodules.tables.roles import LABEL_NAMES, Roles, find_roles, label_column
from shiftlab.datamodules.tables.table import listed


@dataclass
class OwnData:
    """The lead file, which is the first source or else the target, decides the columns."""

    lead_path: Path
    label: str | None
    text: Sequence[str]
    categorical: Sequence[str]
    ignore: Sequence[str]
    decimal: str
    id_column: str | None = None

    def __post_init__(self) -> None:
        self._opened: dict[Path, Raw] = {}

    def open(self, path: Path) -> Raw:
        if path not in self._opened:
            names = [self.label] if self.label else list(LABEL_NAMES)
            names += [*self.text, *self.categorical, *self.ignore]
            if path != self.lead_path and self.lead.table is not None:
                names += self.lead.table.header
            self._opened[path] = read_raw(path, [name for name in names if name], self.label, self.decimal)
        return self._opened[path]

    @property
    def lead(self) -> Raw:
        return self.open(self.lead_path)

    @cached_property
    def roles(self) -> Roles:
        table = self.lead.table
        if table is None:
            return Roles()
        # The source need not have the column that names the target's rows.
        ids = [name for name in [self.id_column] if name is not None and table.column(name) is not None]
        return find_roles(
            table, label_column(table, self.label), self.text, self.categorical, [*self.ignore, *ids]
        )

    @property
    def has_images(self) -> bool:
        return bool(self.lead.images or self.roles.image)

    def labels(self, path: Path, complete: bool) -> np.ndarray:
        """Text. Call this only where the user has said that the file's labels may be used."""
        raw = self.open(path)
        labels = raw.labels
        if raw.table is not None:
            column = label_column(raw.table, self._label_name)
            if column is None:
                raise DataError(
                    f"{path} has no column '{self._label_name or 'label'}'; "
                    f"set scenario.label to one of {listed(raw.table.header)}"
                )
            labels = raw.table.text(column).to_numpy(object)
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
            else label_column(raw.table, self._label_name) is not None
        )

    def checksum(self, path: Path) -> str:
        raw = self.open(path)
        if raw.images is not None:
            names = [image.relative_to(raw.path).as_posix() for image in raw.images]
            return digest([names, images_checksum(raw.images)])
        return digest([file_checksum(path), images_checksum(image_paths(raw)) if self.has_images else None])

    @property
    def _label_name(self) -> str | None:
        table = self.lead.table
        column = None if table is None else label_column(table, self.label)
        return self.label if table is None or column is None else table.header[column]
