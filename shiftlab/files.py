"""Files that are whole or absent."""

import errno
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any


def require_replaceable(path: Path, is_ours: Callable[[Path], bool], what: str) -> None:
    """shiftlab replaces only files that it wrote, and empty ones."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(Exception):  # whatever cannot be read as such a file is none
        if is_ours(path):
            return
    raise ValueError(
        f"{path} exists, and is not {what} as shiftlab writes it; choose another name, or delete it"
    )


def unused_name(path: Path, word: str) -> Path:
    """Such as predictions_kept_1.csv."""
    names = (path.with_stem(f"{path.stem}_{word}_{number}") for number in count(1))
    return next(each for each in names if not each.exists())


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The old file stands until the new one is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """The system's errors of a full disk name no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise
        raise OSError(f"Cannot write {path}: {os.strerror(error.errno)}") from error


def remove_partial_files(folder: Path, name: str = "*") -> None:
    """What a killed process left. The caller holds the lock that any writer would."""
    for path in folder.glob(f".{name}.*.partial"):
        path.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
