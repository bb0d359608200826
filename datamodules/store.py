"""The data folder, which may be read-only, and the cache of what is derived from it."""

import hashlib
import io
import json
import logging
import os
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from shiftlab.datamodules.errors import InputError
from shiftlab.files import remove_partial_files, replacing

SETTLING_SECONDS = 2


@dataclass(frozen=True)
class DataFile:
    """A file that a data set needs, and where to get it.

    Example:
        >>> DataFile("moons/train.csv", "https://example.org/train.csv").by_hand
        False
    """

    path: str
    """Relative to the data folder. One that is fetched by hand may be a folder."""
    url: str
    checksum: str | None = None
    """`algorithm:digest`. Only downloads are checked, so a repacked copy put in place by hand works."""
    by_hand: bool = False
    """The address is a page to visit, not a file to download."""
    other_paths: tuple[str, ...] = ()
    """Patterns for where else people have it, such as the folder into which an archive unpacks."""


@dataclass(frozen=True)
class Store:
    """What a `Domain` is handed to find its files and to cache what it derives from them.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     store = Store(Path(folder), Path(folder))
        ...     store.cached("squares", 3, lambda: {"values": np.arange(3) ** 2})["values"].tolist()
        [0, 1, 4]
    """

    data_dir: Path
    cache_dir: Path

    @classmethod
    def of(cls, data_dir: str | None, cache_dir: str | None) -> Self:
        """None stands for the folder that the environment names, or else the usual one."""
        cache = Path(cache_dir or os.environ.get("SHIFTLAB_CACHE_DIR") or user_cache_path("shiftlab"))
        data = Path(data_dir or os.environ.get("SHIFTLAB_DATA_DIR") or cache / "data")
        return cls(*(each.expanduser().absolute() for each in (data, cache)))

    def has(self, file: DataFile) -> bool:
        return self._place(file).exists()

    def _place(self, file: DataFile) -> Path:
        usual = self.data_dir / file.path
        others = (path for pattern in file.other_paths for path in sorted(self.data_dir.glob(pattern)))
        return usual if usual.exists() else next(others, usual)

    def fetch(self, file: DataFile) -> Path:
        """The file's path, after downloading it if it is missing."""
        path = self._place(file)
        if path.exists():
            return path
        advice = f"Get it from {file.url} and save it as {path}"
        if file.by_hand:
            raise InputError(f"{path.name} is missing and must be fetched by hand. {advice}")
        import pooch

        pooch.get_logger().setLevel("WARNING")
        try:
            # pooch writes beside the target, checks the digest, and only then renames.
            pooch.retrieve(file.url, file.checksum, fname=path.name, path=path.parent, progressbar=True)
        except ValueError as error:
            raise InputError(f"The download of {path.name} has the wrong checksum. {advice}") from error
        except OSError as error:
            cause = getattr(getattr(error, "response", None), "status_code", None) or type(error).__name__
            raise InputError(f"{path.name} could not be downloaded ({cause}). {advice}") from error
        return path

    @contextmanager
    def reading(self, file: DataFile) -> Iterator[Path]:
        """The file's path, with whatever a damaged file raises turned into one message."""
        path = self.fetch(file)
        try:
            yield path
        except InputError:
            raise
        except (OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"{path} is damaged or not the expected file ({error}). Replace it from {file.url}"
            ) from error

    def checksum(self, file: DataFile) -> str:
        path = self.fetch(file)
        return folder_checksum(path) or file_checksum(path)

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
