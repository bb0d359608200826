"""A table gives the same cells in every format."""

import gzip
import lzma
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import xlwt

from shiftlab.data.cells.numbers import numbers
from shiftlab.data.errors import InputError
from shiftlab.data.formats import text_files
from shiftlab.data.formats.opening import read_raw
from shiftlab.data.reading import Reading

FRAME = pd.DataFrame({"size": [1.5, np.nan, 1024.125], "code": ["007", "NA", "café"], "count": [1, 2, 30]})
CSV = FRAME.to_csv(index=False)
LINES = FRAME.to_json(orient="records", lines=True)


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def database(path, *names):
    with closing(sqlite3.connect(path)) as connection:
        for name in names:
            FRAME.to_sql(name, connection, index=False)


def old_workbook(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("rows")
    sheet.write_merge(0, 0, 0, 2, "A title")
    for row, cells in enumerate([FRAME.columns, *FRAME.to_numpy()], 2):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell)
    book.save(path)


WRITERS = {
    "rows.csv.zip": lambda path: FRAME.to_csv(path, index=False),
    "Archive.ZIP": lambda path: zipped(path, {"data/rows.csv": CSV, "__MACOSX/data/._rows.csv": "x"}),
    "rows.tsv.xz": lambda path: path.write_bytes(lzma.compress(CSV.replace(",", "\t").encode())),
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=1),
    "columns.json": FRAME.to_json,
    "lines.json": lambda path: path.write_text(LINES),
    "rows.jsonl.gz": lambda path: path.write_bytes(gzip.compress(LINES.encode())),
    "rows.feather": FRAME.astype({"code": "category"}).to_feather,
    "rows.dta": lambda path: FRAME.astype({"code": "category"}).to_stata(
        path, write_index=False, version=118
    ),
    "rows.xlsm": lambda path: FRAME.to_excel(path, index=False, engine="openpyxl"),
    "rows.xls": old_workbook,
    "what? #1.db": lambda path: database(path, 'the "rows"'),
    "little.csv": lambda path: path.write_bytes(("\ufeff" + CSV).encode("utf-16-le")),
    "big.txt": lambda path: path.write_bytes(("\ufeff" + CSV.replace(",", "\t")).encode("utf-16-be")),
    "wide.jsonl": lambda path: path.write_bytes(LINES.encode("utf-16")),
}


def assert_is_the_frame(path, **reading):
    table = read_raw(path, list(FRAME), Reading(**reading)).table
    assert table.header == list(FRAME)
    np.testing.assert_array_equal(numbers(table, 0), FRAME["size"])
    assert (table.text(1).tolist(), table.text(2).tolist()) == (["007", "NA", "café"], ["1", "2", "30"])


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_cells(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_frame(tmp_path / name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_refused_by_name(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 4 * 2 + 1])
    with pytest.raises(InputError, match=name[:4]):
        read_raw(path, list(FRAME), Reading())


def test_a_mark_wins_over_the_encoding_of_other_files(tmp_path):
    (tmp_path / "old.csv").write_bytes(CSV.encode("cp1252"))
    with pytest.raises(InputError, match=r"not UTF-8.*cp1252"):
        assert_is_the_frame(tmp_path / "old.csv")
    (tmp_path / "new.csv").write_bytes(CSV.encode("utf-8-sig"))
    for name in ("old.csv", "new.csv"):
        assert_is_the_frame(tmp_path / name, encoding="cp1252")


def test_lines_are_whole_wherever_a_piece_ends(tmp_path, monkeypatch):
    lines = ["é,b\r\n", "1,2\r", "3,\x0c4\n", "5,6"]
    (tmp_path / "rows.csv").write_bytes("".join(lines).encode("utf-16"))
    for size in range(1, 9):
        monkeypatch.setattr(text_files, "PIECE_BYTES", size)
        assert list(text_files.text_lines(tmp_path / "rows.csv")) == lines


def test_a_choice_of_tables_is_left_to_the_user(tmp_path):
    database(tmp_path / "two.sqlite", "old", "new")
    with pytest.raises(InputError, match=r"several tables \(old, new\)"):
        assert_is_the_frame(tmp_path / "two.sqlite")
    assert_is_the_frame(tmp_path / "two.sqlite", sheet=("New",))
    zipped(tmp_path / "two.zip", {"a.csv": CSV, "b.csv": CSV})
    with pytest.raises(InputError, match=r"holds a\.csv, b\.csv"):
        assert_is_the_frame(tmp_path / "two.zip")


def test_a_description_beside_the_parts_is_no_part(tmp_path):
    FRAME.to_parquet(tmp_path / "train-0.parquet")
    (tmp_path / "dataset_info.json").write_text('{"license": "mit"}')
    assert_is_the_frame(tmp_path)


@pytest.mark.parametrize("cells", ["inf;1.5;-inf;2", "Inf;1,5;-Infinity;2", "∞;1,50 €;+INF;2 €"])
def test_an_infinite_cell_is_a_gap(tmp_path, cells):
    lines = [f"{cell};{row}" for row, cell in enumerate(cells.split(";"))]
    (tmp_path / "rows.csv").write_text("\n".join(["ratio;other", *lines]), encoding="utf-8")
    table = read_raw(tmp_path / "rows.csv", ["ratio"], Reading()).table
    np.testing.assert_array_equal(numbers(table, 0), [np.nan, 1.5, np.nan, 2])
