"""JSON, Feather, Stata and SQLite files. pandas reads each whole, and it then counts as a data frame does."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.text_files import text_lines
from shiftlab.data.raw import read_frame
from shiftlab.data.reading import Reading
from shiftlab.data.table import Table, folded, listed

JSON, FEATHER, SQLITE = (".json", ".jsonl", ".ndjson"), (".feather",), (".sqlite", ".sqlite3", ".db")
SUFFIXES = (*JSON, *FEATHER, ".dta", *SQLITE)
OBJECT_A_LINE = r"\s*\{.*\}\s*\n\s*\{"
"""Spark and Hugging Face write JSON lines into files named .json."""


def read_typed(path: Path, suffix: str, reading: Reading) -> Table:
    if suffix in JSON:
        frame = _json(path, suffix, reading.encoding)
    elif suffix in FEATHER:
        frame = pd.read_feather(path)
    elif suffix in SQLITE:
        frame = _database(path, reading.sheet)
    else:
        frame = pd.read_stata(path)
    if any(frame.index.names):
        frame = frame.reset_index()
    return replace(read_frame(frame, path).require_table(), reading=reading)


def _json(path: Path, suffix: str, encoding: str) -> pd.DataFrame:
    """pandas' own reader would convert cells by their column's name, and make 7 of `007`."""
    lines = [line for line in text_lines(path, encoding) if line.strip()]
    has_one_a_line = suffix != ".json" or re.match(OBJECT_A_LINE, "".join(lines[:2])) is not None
    content = list(map(json.loads, lines)) if has_one_a_line else json.loads("".join(lines))
    return pd.DataFrame(content, dtype=object).convert_dtypes()


def _database(path: Path, named: tuple[str, ...]) -> pd.DataFrame:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        kinds = dict(database.execute("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')"))
        tables = [name for name, kind in kinds.items() if kind == "table" and not name.startswith("sqlite_")]
        chosen = [name for name in kinds if folded(name) in map(folded, named)] or tables
        if not chosen:
            raise InputError(f"{path} holds no table")
        if len(chosen) > 1:
            raise InputError(
                f"{path} has several tables ({listed(chosen)}). Which is it? Name one in {setting('sheet')}"
            )
        quoted = chosen[0].replace('"', '""')
        return pd.read_sql_query(f'SELECT * FROM "{quoted}"', database, dtype_backend="numpy_nullable")
