"""A text file's lines, whether or not it is compressed."""

import codecs
import io
import lzma
import zipfile
from collections.abc import Generator
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
import webencodings

from shiftlab.data.errors import InputError
from shiftlab.data.table import listed

COMPRESSED = (".gz", ".bz2", ".zst", ".xz", ".zip")
PIECE_BYTES = 2**20


def text_lines(path: Path, encoding: str = "utf-8") -> Generator[str, None, None]:
    """With their ends. As in a browser, a byte-order mark counts for more than the `encoding`."""
    named = webencodings.Encoding(encoding, codecs.lookup(encoding))
    with _opened(path) as file:
        pieces, _ = webencodings.iter_decode(iter(partial(file.read, PIECE_BYTES), b""), named, "strict")
        last = ""
        for piece in pieces:
            *whole, last = io.StringIO(last + piece, newline="").readlines()
            yield from whole
        if last:
            yield last


def zipped_file(path: Path) -> str:
    """The name of the one file in the archive, apart from those that macOS adds."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [each.filename for each in archive.infolist() if not each.is_dir()]
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} cannot be unpacked: {error}") from error
    names = [name for name in names if not PurePath(name).name.startswith(".")]
    if len(names) != 1:
        raise InputError(
            f"{path} holds {listed(names, 4) or 'nothing'}; unpack it, and name one table or folder"
        )
    return names[0]


def _opened(path: Path) -> Any:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.open(zipped_file(path))
    if path.suffix.lower() == ".xz":
        return lzma.open(path)
    return pa.input_stream(path)
