"""A cache with an entry for each input, so that changing one photograph costs one photograph's work."""

import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from shiftlab.datamodules.store import digest

SHARD_ROWS = 256


def cached_rows(
    folder: Path, keys: Sequence[str], build: Callable[[list[int]], Iterator[np.ndarray]]
) -> np.ndarray:
    """A row for each key. `build` is given the positions that are not cached, and yields their rows.

    Pieces are stored as they come, so an interrupted extraction goes on where it stopped.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        known: dict[str, np.ndarray] = {}
        wanted = set(keys)
        for shard in folder.glob("*.npz"):
            # A damaged shard's rows are made again.
            with (
                suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
                np.load(shard) as stored,
            ):
                if wanted.intersection(names := stored["keys"].tolist()):
                    known |= dict(zip(names, stored["rows"], strict=True))
        missing = list({key: position for position, key in enumerate(keys) if key not in known}.values())
        waiting: list[str] = []
        rows = (row for piece in (build(missing) if missing else ()) for row in piece)
        for position, row in zip(missing, rows, strict=True):
            known[keys[position]] = row
            waiting.append(keys[position])
            if len(waiting) == SHARD_ROWS or position == missing[-1]:
                _store(folder, waiting, np.stack([known[key] for key in waiting]))
                waiting = []
    return np.stack([known[key] for key in keys])


def _store(folder: Path, keys: list[str], rows: np.ndarray) -> None:
    partial = folder / f"{os.getpid()}.partial"
    with partial.open("wb") as file:
        np.savez(file, keys=np.array(keys), rows=rows)
    partial.replace(folder / f"{digest(keys)}.npz")
