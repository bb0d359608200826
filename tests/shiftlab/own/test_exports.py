"""Tables as other programs export them give the plain table's rows."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shiftlab.data.errors import InputError
from shiftlab.data.formats import records
from shiftlab.data.formats.tables import read_table
from shiftlab.data.raw import Raw
from shiftlab.data.reading import Reading
from shiftlab.data.steps.stored import read_step
from shiftlab.saved_model import migration
from tests.shiftlab.own.test_checks import adapted

LOGISTIC = {"settings": {"method": "logistic"}}


def plain(seed=0, rows=60):
    random = np.random.default_rng(seed)
    size = random.uniform(1, 20, rows).round(2)
    return pd.DataFrame(
        {
            "x": size,
            "town": random.choice(["New York", "Rome"], rows),
            "label": np.where(size > 10, "bad", "ok"),
        }
    )


def cells(path, **reading):
    table = read_table(path, ["x", "town", "label"], Reading(**reading))
    return sorted(zip(*(table.text(table.require(name)) for name in ("x", "town", "label")), strict=True))


def lines(change):
    return lambda frame, path: path.write_text("".join(change(frame.to_csv(index=False).splitlines(True))))


def like_r(separator):
    def write(frame, path):
        frame.rename(index=lambda row: str(row + 1)).to_csv(path, sep=separator, index_label=False, quoting=2)

    return write


def parts(suffix):
    def write(frame, path):
        path.mkdir()
        (path / "_SUCCESS").touch()
        (path / ".part-00000.crc").touch()
        for index, part in enumerate((frame[:25], frame[25:].iloc[:, ::-1], frame[:0])):
            name = path / f"part-0000{index}-9f3b2c1a-77aa-c000{suffix}"
            part.to_csv(name, index=False) if "csv" in suffix else part.to_parquet(name, index=False)

    return write


def hugging_face(frame, path):
    names = ["ok", "bad"]
    table = pa.Table.from_pandas(frame.assign(label=frame["label"].map(names.index)))
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path
    )


EXPORTS = {
    "packed.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv(index=False).encode())),
    "r_tabs.txt": like_r("\t"),
    "r_spaces.txt": like_r(" "),
    "r_commas.csv": like_r(","),
    "spark.parquet": parts(".snappy.parquet"),
    "spark_text": parts(".csv"),
    "partitions": lambda frame, path: frame.to_parquet(path, partition_cols=["town"]),
    "class_label.parquet": hugging_face,
    "questions.csv": lines(
        lambda rows: [rows[0], "Your age?,Where do you live?,Would you renew?\n", *rows[1:]]
    ),
    "qualtrics.csv": lines(
        lambda rows: [rows[0], "Age,Home town,Verdict\n", "{QID1},{QID2},{QID3}\n", *rows[1:]]
    ),
    "units.csv": lines(lambda rows: [rows[0], "kg,,\n", *rows[1:]]),
    "currency.csv": lines(lambda rows: [rows[0], "$,-,\n", *rows[1:]]),
    "joined.csv": lines(lambda rows: [*rows[:30], "\ufeff" + rows[0].upper(), *rows[30:]]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_plain_rows(tmp_path, name, monkeypatch):
    plain().to_csv(tmp_path / "plain.csv", index=False)
    EXPORTS[name](plain(), tmp_path / name)
    assert cells(tmp_path / name) == cells(tmp_path / "plain.csv")
    monkeypatch.setattr(records, "CHUNK_CELLS", 90)
    assert cells(tmp_path / name) == cells(tmp_path / "plain.csv")


def test_a_survey_of_texts_loses_its_row_of_questions(tmp_path):
    rows = "".join(f"it was day number {n},{'ab'[n % 2]}\n" for n in range(30))
    (tmp_path / "t.csv").write_text(f"text,label\nWhat do you think?,Verdict\n{rows}")
    assert read_table(tmp_path / "t.csv", ["label"], Reading()).row_numbers.tolist() == list(range(2, 32))


def test_a_first_row_that_is_merely_unusual_is_data(tmp_path):
    for first in ("3.5,Oslo,odd", "oops,Rome,ok", ",Oslo,odd"):
        lines(lambda rows, first=first: [rows[0], f"{first}\n", *rows[1:]])(plain(), tmp_path / "t.csv")
        assert len(cells(tmp_path / "t.csv")) == 61


def test_a_folder_of_parts_is_adapted_and_one_of_other_tables_is_not(tmp_path):
    parts(".parquet")(plain(), tmp_path / "source")
    parts(".csv")(plain(1), tmp_path / "target")
    found = adapted(tmp_path / "source", tmp_path / "target", **LOGISTIC)
    pd.testing.assert_frame_equal(found.predictions, adapted(plain(), plain(1), **LOGISTIC).predictions)
    assert found.predict(tmp_path / "target").tolist() == found.predictions["prediction"].tolist()
    plain().to_csv(tmp_path / "target" / "answers.csv")
    with pytest.raises(ValueError, match="not named like the parts of one"):
        found.predict(tmp_path / "target")


def test_a_second_sheet_of_rows_is_asked_about(run, tmp_path):
    plain().to_csv(tmp_path / "source.csv", index=False)
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Exported in March"]}).to_excel(book, sheet_name="Notes", index=False)
        plain(1, 40).to_excel(book, sheet_name="Jan", index=False)
        plain(2, 20).assign(remark="late").to_excel(book, sheet_name="Feb", index=False)
    command = ("adapt", "source.csv", "book.xlsx", "--out", "out", "method=logistic")
    assert "(Jan, Feb). Which is it? Name it in --sheet" in run(*command, status=2).err
    assert "has no sheet 'March'" in run(*command, "--sheet", "March", status=2).err
    assert "only one can be read" in run(*command, "--sheet", "Jan", "--sheet", "Feb", status=2).err
    assert "40 target rows" in run(*command, "--sheet", "jan").out
    assert "Wrote 20 " in run("predict", "out", "book.xlsx", "--sheet", "Feb").out


def stamps(frame):
    return (
        pd.Timestamp("2025-03-01")
        + pd.to_timedelta(frame.index % 9, "D")
        + pd.to_timedelta(frame["x"], "h").dt.round("s")
    )


def ticked(frame):
    return [
        ["Bus"] * (size > 10) + ["Tram"] * (row % 2) + ["Car"] * (row % 3 > 0)
        for row, size in enumerate(frame["x"])
    ]


SPELLINGS = {
    "offset": (stamps, lambda frame: stamps(frame).astype(str) + "+10:00"),
    "zone": (stamps, lambda frame: stamps(frame).dt.tz_localize("America/Lima")),
    "seconds since 1970": (stamps, lambda frame: stamps(frame).dt.as_unit("s").astype("int64")),
    "timedelta": (
        lambda frame: (frame["x"] * 100).round(),
        lambda frame: pd.to_timedelta((frame["x"] * 100).round(), "s"),
    ),
    "list of ticks": (lambda frame: list(map(";".join, ticked(frame))), ticked),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_another_spelling_in_the_target_gives_the_same_predictions(tmp_path, name):
    usual, other = SPELLINGS[name]
    plain(1).assign(x=other).to_parquet(tmp_path / "target.parquet")
    source = plain().assign(x=usual)
    expected, found = (
        adapted(source, each, **LOGISTIC) for each in (plain(1).assign(x=usual), tmp_path / "target.parquet")
    )
    assert expected.result["metrics"]["target_test_accuracy"] > 0.85
    pd.testing.assert_frame_equal(found.predictions, expected.predictions)


def test_dates_may_have_lost_their_format_in_the_source_alone():
    source, target = (plain(seed).assign(x=stamps) for seed in (0, 1))
    days = source.assign(x=(source["x"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1))
    pd.testing.assert_frame_equal(*(adapted(each, target, **LOGISTIC).predictions for each in (days, source)))


def test_a_source_in_utc_meets_other_offsets_there():
    source, target = (
        plain(seed).assign(x=lambda rows: stamps(rows).dt.tz_localize("UTC")) for seed in (0, 1)
    )
    moved = target.assign(x=target["x"].dt.tz_convert("Asia/Tokyo"))
    pd.testing.assert_frame_equal(
        *(adapted(source, each, **LOGISTIC).predictions for each in (moved, target))
    )


@pytest.mark.parametrize("spelt", [dict, json.dumps])
def test_each_field_of_a_cell_is_a_column(spelt):
    def nested(frame):
        cells = [
            spelt({"size": size, "at": {"town": town}})
            for size, town in zip(frame["x"], frame["town"], strict=True)
        ]
        return pd.DataFrame({"m": cells, "label": frame["label"]})

    outcome = adapted(nested(plain()), nested(plain(1)), **LOGISTIC)
    assert outcome.model.step.needed_columns() == ["m.size", "m.at.town"]
    pd.testing.assert_frame_equal(outcome.predictions, adapted(plain(), plain(1), **LOGISTIC).predictions)
    with pytest.warns(UserWarning, match="'m.at.town' is empty"):
        assert outcome.predict(pd.DataFrame({"m": [spelt({"size": 19.0})]})).tolist() == ["bad"]


def test_ditto_marks_do_not_merge_rows(tmp_path):
    (tmp_path / "t.csv").write_text('x,town,w,label\n1,Rome,2,ok\n2,",3,ok\n3,",4,bad\n')
    with pytest.raises(InputError, match="lines 3 to 4 look like rows"):
        cells(tmp_path / "t.csv")


def test_a_huge_cell_is_refused_unless_its_column_is_ignored():
    huge = plain(1).assign(town=lambda rows: rows["town"].where(rows.index != 2, "word " * 200_000))
    message = "row 3, column 'town' holds 1,000,000 characters; the limit is 100,000"
    for pair in ((huge, plain()), (plain(), huge)):
        with pytest.raises(ValueError, match=message):
            adapted(*pair)
    with pytest.raises(ValueError, match=message):
        adapted(plain(), plain(1), **LOGISTIC).predict(huge)
    assert len(adapted(huge, plain(), ignore="town", **LOGISTIC).predictions) == 60


def test_a_step_of_release_0_3_still_blanks_its_outliers_and_reads_times_in_utc(tmp_path):
    (tmp_path / "t.csv").write_text("x,at\n3,2024-01-01 16:00+10:00\n5000,2024-01-01 06:00\n")
    numeric = [{"name": "x", "mean": 1, "scale": 2, "flag_missing": True, "limits": [-20, 30]}]
    stored = {
        "step": "columns",
        "numeric": numeric,
        "categorical": [],
        "dates": [{"name": "at", "parts": ["hour"]}],
    }
    step = read_step(migration._step(stored, own_framing=False))
    rows = step.apply(Raw(tmp_path, read_table(tmp_path / "t.csv", ["x"], Reading())))
    np.testing.assert_allclose(rows, [[1, 0, 1, 0], [0, 1, 1, 0]], atol=1e-6)
