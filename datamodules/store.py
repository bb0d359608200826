"""The data folder, which may be read-only, and the cache of what is derived from it."""

import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from shiftlab.data.cache import Cache, file_checksum, folder_checksum
from shiftlab.data.errors import InputError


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
        cache = Path(cache_dir) if cache_dir else Cache.usual().cache_dir
        data = Path(data_dir or os.environ.get("SHIFTLAB_DATA_DIR") or cache / "data")
        return cls(*(each.expanduser().absolute() for each in (data, cache)))

    @property
    def cache(self) -> Cache:
        return Cache(self.cache_dir)

    def cached(
        self, name: str, key: object, build: Callable[[], dict[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        """Arrays that are built once for each key."""
        return self.cache.cached(name, key, build)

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
