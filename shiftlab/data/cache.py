"""The cache of what is costly to derive, and the checksums that name its entries."""

import hashlib
import io
import json
import logging
import os
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from shiftlab.files import remove_partial_files, replacing

SETTLING_SECONDS = 2


@dataclass(frozen=True)
class Cache:
    cache_dir: Path

    @staticmethod
    def usual() -> "Cache":
        """The folder that the environment names, or else the user's own."""
        folder = Path(os.environ.get("SHIFTLAB_CACHE_DIR") or user_cache_path("shiftlab"))
        return Cache(folder.expanduser().absolute())

    def cached(
        self, name: str, key: object, build: Callable[[], dict[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        """Arrays that are built once per key, even by jobs that run side by side."""
        path = self.cache_dir / "derived" / f"{name}-{digest(key)}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                return _checked_arrays(path)
            except FileNotFoundError:
                pass
            except Exception:  # neither zipfile nor NumPy has one class for a damaged file
                logging.getLogger(__name__).warning(f"Note: {path} was damaged, and is made again.")
            arrays = build()
            remove_partial_files(path.parent, path.name)
            with replacing(path) as file:
                np.savez(file, **{name: _plain(array) for name, array in arrays.items()})
            return arrays


def _checked_arrays(path: Path) -> dict[str, np.ndarray]:
    """Reading a member to its end makes zipfile compare its checksum."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if not names or any(each.comment for each in archive.infolist()):
            raise zipfile.BadZipFile  # a wrong length in its list has swallowed other members
        return {name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name))) for name in names}


def _plain(array: np.ndarray) -> Any:
    if np.asarray(array).dtype.hasobject:
        raise ValueError("Arrays of Python objects cannot be cached, since nothing is unpickled")
    return array


def digest(value: object) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def file_checksum(path: Path) -> str:
    status = path.stat()
    # An edit within one tick of the file system's clock leaves the same stamps.
    is_settled = time.time() - status.st_ctime > SETTLING_SECONDS
    read = _file_checksum if is_settled else _file_checksum.__wrapped__
    return read(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def folder_checksum(folder: Path) -> str | None:
    """Of its files that are not hidden. None if it is no folder."""
    if not folder.is_dir():
        return None
    names = (each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
    shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
    return digest({name.as_posix(): file_checksum(folder / name) for name in shown})


@lru_cache(maxsize=500_000)
def _file_checksum(path: Path, size: int, modified: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
