"""A cache with an entry for each input, so that changing one photograph costs one photograph's work.

A folder holds the rows end to end in one file, which is memory-mapped, and their keys in another.
"""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from filelock import FileLock

from shiftlab.datamodules.memory import require_disk
from shiftlab.datamodules.row_source import RowSource
from shiftlab.datamodules.rows import Inputs
from shiftlab.files import writing

KEY_BYTES = 32


def cached_rows(
    folder: Path, keys: Sequence[str], build: Callable[[list[int]], Iterator[np.ndarray]]
) -> Inputs:
    """A row for each key, a SHA-256 digest. `build` is given the positions that are not cached, and yields
    their rows in pieces. Those are stored as they come, so interrupted work goes on where it stopped.
    """
    folder.mkdir(parents=True, exist_ok=True)
    wanted = list(map(bytes.fromhex, keys))
    with FileLock(folder / "lock"):
        stored, rows = _stored(folder)
        known = set(stored)
        if missing := list(
            {key: position for position, key in enumerate(wanted) if key not in known}.values()
        ):
            if _is_ragged(folder, rows):
                logging.getLogger(__name__).warning(f"Note: {folder} was cut short, and is filled again.")
            _append(folder, len(stored), [wanted[position] for position in missing], build(missing))
        stored, rows = _stored(folder)
    places = {key: place for place, key in enumerate(stored)}
    return RowSource([rows], np.arange(len(rows))).take(np.array([places[key] for key in wanted]))


def _stored(folder: Path) -> tuple[list[bytes], np.ndarray]:
    """Only whole rows with whole keys count, so what a kill or damage cut off is made again."""
    with suppress(OSError, ValueError, TypeError):
        dtype, shape = json.loads((folder / "layout.json").read_bytes())
        keys, row_bytes = (folder / "keys").read_bytes(), np.dtype(dtype).itemsize * int(np.prod(shape))
        count = min(len(keys) // KEY_BYTES, (folder / "rows").stat().st_size // row_bytes)
        rows = np.memmap(folder / "rows", dtype, "r", shape=(count, *shape))
        return [keys[KEY_BYTES * place : KEY_BYTES * (place + 1)] for place in range(count)], rows
    return [], np.zeros(0)


def _is_ragged(folder: Path, rows: np.ndarray) -> bool:
    sizes = [path.stat().st_size if path.exists() else 0 for path in (folder / "keys", folder / "rows")]
    return sizes != [KEY_BYTES * len(rows), rows.nbytes]


def _append(folder: Path, count: int, keys: list[bytes], pieces: Iterator[np.ndarray]) -> None:
    first = next(pieces)
    require_disk(first[0].nbytes * len(keys), folder, f"Keeping {len(keys):,} images ready")
    with (
        writing(folder / "rows"),
        (folder / "rows").open("ab") as rows,
        (folder / "keys").open("ab") as names,
    ):
        names.truncate(count * KEY_BYTES)
        rows.truncate(count * first[0].nbytes)
        if not count:
            (folder / "layout.json").write_text(json.dumps([first.dtype.str, first.shape[1:]]))
        done = 0
        for piece in chain([first], pieces):
            rows.write(piece.tobytes())
            rows.flush()
            names.write(b"".join(keys[done : done + len(piece)]))
            names.flush()
            done += len(piece)
