"""Rows that stay on disk until a few of them are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

MOST_HELD_BYTES = 200_000_000


@dataclass(frozen=True, eq=False)
class RowSource:
    """A selection from memory-mapped arrays. Like them, it has a `shape` and is indexed by row."""

    arrays: Sequence[np.ndarray]
    positions: np.ndarray
    """In the arrays, laid end to end."""

    @classmethod
    def joining(cls, parts: Sequence[Any]) -> Self:
        arrays: list[np.ndarray] = []
        positions = []
        for part in (each if isinstance(each, cls) else cls([each], np.arange(len(each))) for each in parts):
            positions.append(part.positions + sum(map(len, arrays)))
            arrays += part.arrays
        return cls(arrays, np.concatenate(positions))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.arrays[0].shape[1:])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return self.arrays[0].dtype

    def take(self, indices: np.ndarray) -> "RowSource | np.ndarray":
        """Rows that are small enough come into memory."""
        chosen = RowSource(self.arrays, self.positions[indices])
        return chosen if np.prod(chosen.shape) * self.dtype.itemsize > MOST_HELD_BYTES else chosen[:]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, indices: np.ndarray | slice) -> np.ndarray:
        wanted = self.positions[indices]
        rows = np.empty((len(wanted), *self.shape[1:]), self.dtype)
        for array in self.arrays:
            inside = (wanted >= 0) & (wanted < len(array))
            rows[inside] = array[wanted[inside]]
            wanted = wanted - len(array)
        return rows

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)
