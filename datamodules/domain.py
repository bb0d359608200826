"""What a reader provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from shiftlab.data.rows import Block, Rows
from shiftlab.datamodules.store import DataFile, Store

DIGITS = tuple("0123456789")


class Domain(ABC):
    """One data set. Building it opens no file; `train` and `test` do.

    Example:
        >>> import numpy as np
        >>> class Line(Domain):
        ...     name, class_names = "line", ("left", "right")
        ...
        ...     def train(self, store):
        ...         return Rows(np.array([[-1.0], [1.0]]), np.array([0, 1]))
        >>> len(Line().train(None))
        2
    """

    name: str
    class_names: Sequence[str]
    files: Sequence[DataFile] = ()
    official_rows: tuple[int, int] | None = None
    """Training and test rows of the official set, so that a result on a subset says so."""

    @abstractmethod
    def train(self, store: Store) -> Rows:
        """The training rows, with their true labels. The scenario hides those that a method may not see."""

    def test(self, store: Store) -> Rows | None:
        """None if the set has no test part; the split then holds out the rows that it does not draw."""
        return None

    def checksums(self, store: Store) -> dict[str, str]:
        """Part of a run's hash, so that other data makes another run."""
        return {file.path: store.checksum(file) for file in self.files}

    def blocks(self, rows: Rows, store: Store) -> tuple[Block, ...]:
        """What the stretches of its rows are, if it knows more of that than the scenario does."""
        return ()

    def preprocessing(self) -> list[dict[str, Any]]:
        """The steps from a raw input to one of this set's rows, for the saved model."""
        return []
