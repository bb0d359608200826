"""A cache with an entry for each input, so that changing one photograph costs one photograph's work.

A folder holds the rows end to end in one memory-mapped file, and their keys and checksums in another.
"""

import json
import logging
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from shiftlab.data.errors import require_disk
from shiftlab.data.rows import RowSource
from shiftlab.files import writing

KEY_BYTES, CHECK_BYTES = 32, 4
ENTRY_BYTES = KEY_BYTES + CHECK_BYTES


def cached_rows(
    folder: Path, keys: Sequence[str], build: Callable[[list[int]], Iterator[np.ndarray]]
) -> RowSource | np.ndarray:
    """A row for each key, a SHA-256 digest. `build` is given the positions that are not cached, and yields
    their rows in pieces. Those are stored as they come, so interrupted work goes on where it stopped.
    The folder is locked only while a piece is written, so that no run waits for another's work.
    """
    folder.mkdir(parents=True, exist_ok=True)
    wanted = list(map(bytes.fromhex, keys))
    lock, needed = FileLock(folder / "lock"), {key: position for position, key in enumerate(wanted)}
    with lock:
        entries, rows = _stored(folder)
        is_ragged = _is_ragged(folder, rows)
    places = _places(entries)
    damaged = {
        key for key in needed.keys() & places if entries[places[key]] != _entry(key, rows[places[key]])
    }
    if missing := [position for key, position in needed.items() if key not in places or key in damaged]:
        if damaged or is_ragged:
            logging.getLogger(__name__).warning(f"Note: {folder} was damaged, and is filled again.")
        done = 0
        for piece in build(missing):
            if not done:
                require_disk(piece[0].nbytes * len(missing), folder, f"Keeping {len(missing):,} inputs ready")
            with lock:
                _append(folder, [wanted[each] for each in missing[done : done + len(piece)]], piece)
            done += len(piece)
        with lock:
            entries, rows = _stored(folder)
        places = _places(entries)
    return RowSource([rows], np.arange(len(rows))).take(np.array([places[key] for key in wanted]))


def _entry(key: bytes, row: np.ndarray) -> bytes:
    """The key, and a checksum of it, the row and the row's layout."""
    start = zlib.crc32(key + f"{row.dtype.str}{row.shape}".encode())
    return key + zlib.crc32(row.tobytes(), start).to_bytes(CHECK_BYTES)


def _places(entries: list[bytes]) -> dict[bytes, int]:
    """A row that was made again stands after its damaged form, and wins."""
    return {entry[:KEY_BYTES]: place for place, entry in enumerate(entries)}


def _stored(folder: Path) -> tuple[list[bytes], np.ndarray]:
    """Only whole rows with whole entries count, so what a kill or damage cut off is made again."""
    with suppress(OSError, ValueError, TypeError, SyntaxError, ZeroDivisionError):
        dtype, shape = json.loads((folder / "layout.json").read_bytes())
        index, row_bytes = (folder / "index").read_bytes(), np.dtype(dtype).itemsize * int(np.prod(shape))
        count = min(len(index) // ENTRY_BYTES, (folder / "values").stat().st_size // row_bytes)
        rows = np.memmap(folder / "values", dtype, "r", shape=(count, *shape))
        return [index[ENTRY_BYTES * place : ENTRY_BYTES * (place + 1)] for place in range(count)], rows
    return [], np.zeros(0)


def _is_ragged(folder: Path, rows: np.ndarray) -> bool:
    paths = (folder / "index", folder / "values")
    whole = [ENTRY_BYTES * len(rows), rows.nbytes]
    return all(map(Path.exists, paths)) and [path.stat().st_size for path in paths] != whole


def _append(folder: Path, keys: list[bytes], piece: np.ndarray) -> None:
    """Other runs may have added rows since the last piece, or been killed halfway through one."""
    layout, described = folder / "layout.json", json.dumps([piece.dtype.str, piece.shape[1:]]).encode()
    with (
        writing(folder / "values"),
        (folder / "values").open("ab") as rows,
        (folder / "index").open("ab") as index,
    ):
        is_alike = layout.is_file() and layout.read_bytes() == described
        count = min(index.tell() // ENTRY_BYTES, rows.tell() // piece[0].nbytes) if is_alike else 0
        index.truncate(count * ENTRY_BYTES)
        rows.truncate(count * piece[0].nbytes)
        if not is_alike:
            layout.write_bytes(described)
        rows.write(piece.tobytes())
        rows.flush()
        index.write(b"".join(map(_entry, keys, piece)))
