"""Feature files: .npz, .npy, .mat and svmlight."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from shiftlab.data.errors import InputError
from shiftlab.data.formats.text_files import text_lines
from shiftlab.data.raw import Raw
from shiftlab.data.rows import dense, piece_rows

SVMLIGHT = (".svmlight", ".libsvm", ".svm")
SUFFIXES = (".npz", ".npy", ".mat", *SVMLIGHT)
MATRIX_NAMES = ("x", "features", "fts", "feas", "data")
LABEL_NAMES = ("y", "labels", "label", "target")
CHUNK_CELLS = 500_000
CHUNK_LINES = 5120
MOST_FEATURES = 1_000_000


def feature_chunks(path: Path, label: str | None, whole: bool) -> Iterator[Raw]:
    """One piece if `whole`. Otherwise NumPy and svmlight files are streamed, without their labels."""
    suffix, start = path.suffix.lower(), 1
    try:
        for matrix, labels in _svmlight(path, whole) if suffix in SVMLIGHT else _arrays(path, label, whole):
            yield checked_rows(
                Raw(path, matrix=matrix, labels=labels, ragged=suffix in SVMLIGHT, first_row=start)
            )
            start += matrix.shape[0]
    except InputError:
        raise
    except (ValueError, TypeError, EOFError, OverflowError, NotImplementedError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as a feature file: {error}") from error
    if start == 1:
        raise InputError(f"{path} has no rows")


def stored_labels(path: Path, label: str | None) -> np.ndarray | None:
    """Those of an .npz file, without reading its rows."""
    if path.suffix.lower() != ".npz" or not zipfile.is_zipfile(path):
        return None
    with np.load(path, allow_pickle=False) as arrays:
        return _labels(path, arrays, label)


def _svmlight(path: Path, whole: bool) -> Iterator[tuple[Any, np.ndarray]]:
    """Labels are read as text. Column 0 always counts, so files that start at 0 or at 1 both line up."""
    from sklearn.datasets import load_svmlight_file

    with closing(text_lines(path)) as file:
        lines = (words for line in file if (words := line.partition("#")[0].split()))
        while chunk := list(islice(lines, None if whole else CHUNK_LINES)):
            labels = ["" if ":" in words[0] else words[0] for words in chunk]
            text = "\n".join(
                " ".join(["0", *words[bool(name) :]]) for name, words in zip(labels, chunk, strict=True)
            )
            matrix, _ = load_svmlight_file(io.BytesIO(text.encode()), dtype=np.float32, zero_based=True)
            yield sparse.csr_array(matrix), np.array(labels, dtype=object)


def _arrays(path: Path, label: str | None, whole: bool) -> Iterator[tuple[Any, np.ndarray | None]]:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            yield from ((chunk, None) for chunk in _stream(file, whole))
    elif path.suffix.lower() == ".mat":
        from scipy.io import loadmat

        with path.open("rb") as file:
            try:
                arrays = {name: value for name, value in loadmat(file).items() if not name.startswith("__")}
            except Exception as error:  # SciPy has no one class for a damaged file
                raise ValueError(f"{error}; a .mat file must be of version 7 or older") from error
        yield arrays[_matrix_name(path, arrays, label)], _labels(path, arrays, label)
    else:
        with zipfile.ZipFile(path) as archive, np.load(path, allow_pickle=False) as stored:
            if {"format", "shape", "data"} <= set(stored):
                yield sparse.load_npz(path), None
                return
            labels = _labels(path, stored, label) if whole else None
            with archive.open(f"{_matrix_name(path, stored, label)}.npy") as member:
                yield from ((chunk, labels) for chunk in _stream(member, whole))


def _stream(file: IO[bytes], whole: bool) -> Iterator[np.ndarray]:
    formats = np.lib.format
    read_header = (
        formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    )
    shape, by_column, dtype = read_header(file)
    if whole or by_column or len(shape) < 2 or dtype.hasobject or 0 in shape:
        file.seek(0)
        yield formats.read_array(file, allow_pickle=False)
        return
    width = int(np.prod(shape[1:]))
    step = piece_rows(CHUNK_CELLS, width)
    for start in range(0, shape[0], step):
        count = min(step, shape[0] - start)
        yield np.frombuffer(file.read(count * width * dtype.itemsize), dtype).reshape(count, *shape[1:])


def _matrix_name(path: Path, arrays: Mapping[str, Any], label: str | None) -> str:
    others = [name for name in arrays if name != label and name.lower() not in LABEL_NAMES]
    names = [name for name in others if name.lower() in MATRIX_NAMES] or others
    if len(names) != 1:
        raise InputError(
            f"{path} holds {', '.join(arrays) or 'nothing'}; name the features X and the labels y"
        )
    return names[0]


def _labels(path: Path, arrays: Mapping[str, Any], label: str | None) -> np.ndarray | None:
    name = next((name for name in arrays if (name == label if label else name.lower() in LABEL_NAMES)), None)
    if name is None:
        return None
    values = np.asarray(arrays[name])
    if values.size != max(values.shape, default=1):
        raise InputError(
            f"{path}: '{name}' has the shape {values.shape}; it must hold one label for each row"
        )
    values = values.ravel()
    if values.dtype.hasobject:  # MATLAB's cell arrays
        values = np.array(["".join(map(str, np.ravel(cell))) for cell in values])
    kinds, codes = np.unique(values, return_inverse=True)
    texts = [
        ("" if np.isnan(kind) else f"{kind:.15g}")
        if values.dtype.kind == "f"
        else np.str_(kind.decode() if isinstance(kind, bytes) else kind).strip()
        for kind in kinds
    ]
    return np.array([str(text) for text in texts], dtype=object)[codes]


def checked_rows(raw: Raw) -> Raw:
    matrix: Any = raw.matrix
    if matrix.ndim < 2 or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
        raise InputError(
            f"{raw.path} holds {matrix.dtype} of shape {matrix.shape}; it must be rows of numbers"
        )
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix.reshape(len(matrix), -1)
    if matrix.shape[1] > MOST_FEATURES:
        raise InputError(f"{raw.path} has {matrix.shape[1]:,} features; the limit is {MOST_FEATURES:,}")
    if raw.labels is not None and len(raw.labels) != matrix.shape[0]:
        raise InputError(f"{raw.path} has {matrix.shape[0]:,} rows but {len(raw.labels):,} labels")
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = matrix.astype(np.float32, copy=False)
        bad = np.flatnonzero(~np.isfinite(matrix.sum(axis=1, dtype=np.float64)))
    if len(bad):
        column = np.argmax(~np.isfinite(dense(matrix[bad[:1]])[0]))
        raise InputError(f"{raw.place(bad[0])}, column {column + 1}: the value is NaN or infinite")
    return replace(raw, matrix=matrix)
