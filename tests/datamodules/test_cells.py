"""Numbers, dates and rows as people write them give the right values, or a message that names the cause."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlab.data.cells.categories import positions
from shiftlab.data.cells.dates import holds_dates, moments
from shiftlab.data.cells.numbers import numbers
from shiftlab.data.cells.rich import words
from shiftlab.data.errors import InputError
from shiftlab.data.formats.tables import read_table
from shiftlab.data.guessing import guess_schema
from shiftlab.data.labels import is_plainly_quantity
from shiftlab.data.reading import Reading
from shiftlab.data.steps.outliers import fit_extremes, tamed, usual_range


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")

    def table(content, name="t.csv", **reading):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(folder / name, ["x", "label"], Reading(**reading))

    return table


def column(cells, delimiter=",", name="x"):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([[name, "label"], *([cell, "a"] for cell in cells)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        ("$837|$1,024|-$5|($2,000)|$-3", ",", [837, 1024, -5, -2000, -3]),
        ("1.024,50 €|7 €|12,5€", ";", [1024.5, 7, 12.5]),
        ("USD 1,200.5|USD 3|4", ",", [1200.5, 3, 4]),
        ("CHF 1'024.50|CHF 1’000", ";", [1024.5, 1000]),
        ("12.3%|0|-4 %", ",", [12.3, 0, -4]),
        ("70 kg|81.5kg|n/a", ",", [70, 81.5, np.nan]),
        ("670|1.024|1.012.000", ";", [670, 1024, 1012000]),
        ("<9.7|10.2|> 40|≤0.5|<=-2", ",", [9.7, 10.2, 40, 0.5, -2]),
        ("<0,5 mg|1,25 mg", ";", [0.5, 1.25]),
        ("31:05|1:02:03|0:07.5|-2:30|", ",", [1865, 3723, 7.5, -150, np.nan]),
        ("0 days 00:31:05|1 day, 2:00:00|-1 days +23:00:00", ",", [1865, 93600, -3600]),
        ("1h 30m|45 min|PT1M5S|2d", ",", [5400, 2700, 65, 172800]),
        ("1\xa0234,5|1 000", ";", [1234.5, 1000]),
        ("1,23,456.5|2", ",", [123456.5, 2]),
        ("−3|4-|１２|1e+3|+2", ",", [-3, -4, 12, 1000, 2]),
        ("1.024|2.345", ",", [1.024, 2.345]),
        ("1.024|670|0.5", ";", [1.024, 670, 0.5]),
    ],
)
def test_a_spelling_of_numbers(read, cells, delimiter, expected):
    np.testing.assert_array_equal(numbers(read(column(cells.split("|"), delimiter)), 0), expected)


@given(st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,"]))
def test_any_amount_is_read_back(read, cents, marks):
    cells = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    np.testing.assert_allclose(numbers(read(column(cells, ";")), 0), np.array(cents) / 100)


@pytest.mark.parametrize(
    ("cells", "delimiter", "message"),
    [
        ("1.024|2.345", ";", "the point in '1.024' may mark decimals or thousands"),
        ("670|1.024|12.000", ";", "the point in '1.024' may mark decimals or thousands"),
        ("670|1.024", ",", "the point in '1.024' may mark decimals or thousands"),
        ("670|1,024", ",", "the comma in '1,024' may mark decimals or thousands"),
        ("1,024|2,345", ";", "the comma in '1,024' may mark decimals or thousands"),
        ("2 kg|300 g|4 kg", ",", "line 3, column 'x': '300 g' has another unit than '2 kg'"),
        ("$2|€3|$4", ",", "'€3' has another unit"),
        ("12%|0.13|14%", ",", "'0.13' has another unit"),
        ("kg|2|3", ",", "if this row holds units"),
        ("2|#DIV/0!", ",", "'#DIV/0!' is not a finite number"),
    ],
)
def test_unclear_numbers_are_named(read, cells, delimiter, message):
    with pytest.raises(InputError, match=message):
        numbers(read(column(cells.split("|"), delimiter)), 0)


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%MZ", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p"),
        *(
            "%d.%m.%Y, %H:%M",
            "%b %d, %Y %I:%M %p",
            "%A, %d %B %Y at %H:%M",
            "%d-%b-%y %H:%M",
            "%Y年%m月%d日 %H:%M",
        ),
        *(
            "%a, %d %b %Y %H:%M:%S GMT",
            "%a %b %d %H:%M:%S %Y",
            "%Y-%m-%d %H:%M:%S.%f+00:00",
            "%Y%m%d",
            "%d-%m-%Y",
        ),
    ],
)
def test_a_spelling_of_dates(read, layout):
    expected = pd.to_datetime(["2024-03-25 22:05", "2023-01-02 07:30", "2024-12-01 00:00"], utc=True)
    table = read(column(expected.strftime(layout)))
    assert holds_dates(table, 0)
    assert list(moments(table, 0, None)) == list(expected if "%M" in layout else expected.normalize())


def test_other_languages_offsets_and_bare_times(read):
    cells = [
        "5. März 2024",
        "1er décembre 2023",
        "3 de enero de 2024",
        "2024-01-01T05:30+05:30",
        "1:05 PM",
        "",
    ]
    found = moments(read(column(cells)), 0, None).strftime("%y-%m-%d %H").tolist()
    assert found[:5] == ["24-03-05 00", "23-12-01 00", "24-01-03 00", "24-01-01 05", "00-01-01 13"]
    assert pd.isna(found[5])


def test_day_against_month_is_never_guessed(read):
    content = column(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match="may start with the day or with the month"):
        moments(read(content), 0, None)
    assert moments(read(content, dates="day-first"), 0, "month-first").month.tolist() == [2, 4]
    assert moments(read(content), 0, "month-first").month.tolist() == [1, 3]
    with pytest.raises(
        InputError, match="line 4, column 'x': '01/30/2024' is not a date when read day-first"
    ):
        moments(read(column(["25/02/2024", "13/04/2024", "01/30/2024"])), 0, None)


@pytest.mark.parametrize(
    ("name", "cell", "role"),
    [
        ("x", lambda n: ["1", "2", "4+"][n % 3], "category"),
        ("x", lambda n: ["3 months", "1 year"][n % 2], "category"),
        ("x", lambda n: f"{n % 9}{'ABCDEF'[n % 6]}", "category"),
        ("x", lambda n: f"1.{n % 3}.1{n % 2}", "category"),
        ("x", lambda n: ["New York City", "Rio de Janeiro"][n % 2], "category"),
        ("x", lambda n: f"${n * 37 % 101}", "number"),
        ("x", lambda n: f"{'ab'[n % 2]} {'cde'[n % 3]} {'fghij'[n % 5]}", "text"),
        ("x", lambda n: f"这个东西{'好差新旧贵'[n % 5]}{'很不太也还最又'[n % 7]}行", "text"),
        ("x", lambda n: f"[{n}.5, -1e-3]", "vector"),
        ("x", lambda n: f"{n}.PNG", "image"),
        ("x", lambda n: f"u{n}", ""),
        ("x", lambda n: ["<=50K", ">50K"][n % 2], "category"),
        ("x", lambda n: f"{n % 9}" if n % 9 else "<1", "number"),
        ("x", lambda n: f"{n * 37 % 101} {['B', 'KB', 'MB', 'GB', 'TB'][n % 5]}", "number"),
        ("x", lambda n: f"{n * 37 % 101}{['mm', 'cm', 'm', 'km'][n % 4]}", "number"),
        ("x", lambda n: f"{n}:{n:02}", "number"),
        ("x", lambda n: f"0:{n:02}:30", "number"),
        ("call duration", lambda n: f"{n % 20}:{n:02}", "number"),
        ("x", lambda n: f"{n % 24}:{n:02}", "date"),
        ("x", lambda n: f"{1_700_000_000 + n * 86_413}", "date"),
        ("created_at", lambda n: f"{(900_000_000 + n * 86_413) * 1000}", "date"),
        ("revenue", lambda n: f"{(n * 37 % 101 + 5) * 87_654_321}", "number"),
        ("x", lambda n: ";".join(each for bit, each in enumerate("ABCD") if n >> bit & 1), "choices"),
        (
            "x",
            lambda n: ", ".join(f"by {each}" for bit, each in enumerate("ABCD") if n >> bit & 1),
            "choices",
        ),
        ("x", lambda n: str([each for bit, each in enumerate("ABCD") if n >> bit & 1]), "choices"),
        ("x", lambda n: f"{'ABCD'[n % 4]}, {'XYZ'[n % 3]}", "category"),
        ("order no", lambda n: str(n * 37 % 101), ""),
    ],
)
def test_what_a_column_is_taken_for(read, name, cell, role):
    table = read("".join(f"{line},z\n" for line in column(map(cell, range(60)), name=name).splitlines()))
    assert guess_schema(table, 1, Reading())[name].kind == role


def test_yes_and_no_have_one_meaning_but_other_letters_do_not():
    assert positions(["y", "0", "wahr", "perhaps"], ["false", "true"]).tolist() == [1, 0, 1, -1]
    assert positions(["0", "n"], ["f", "m"]).tolist() == [-1, -1]
    assert positions(["yes", "red."], ["0", "1", "2", "red"]).tolist() == [-1, 3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("किला दिन", ["किला", "दिन"]),
        ("很好, ok!", ["很", "好", "ok"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("வணக்கம் a_b", ["வணக்கம்", "a_b"]),
    ],
)
def test_words_in_every_script(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("closing", ['on a 15" screen', 'of 15"', "never"])
def test_a_stray_quotation_mark_in_a_tsv_swallows_no_row(read, closing):
    table = read(f'x\tlabel\nfirst\ta\n"second\tb\nthird\ta\n{closing}\tb\nlast\ta\n', "t.tsv")
    assert table.text(0).tolist() == ["first", '"second', "third", closing, "last"]
    assert table.lines.tolist() == [2, 3, 4, 5, 6]


def test_real_quotations_still_span_lines(read):
    assert read('x\tlabel\n"two\nlines"\ta\nb\tb\n', "t.tsv").text(0).tolist() == ["two\nlines", "b"]
    with pytest.raises(InputError, match="line 2: a quotation mark swallows the lines up to 4"):
        read('x,label\n"open,a\nb,b\n15" wide,a\n')


def test_an_empty_row_keeps_its_number_and_is_said(read):
    table = read("x,label\n1,a\n,\n\n2,b\n,\n\n")
    assert table.row_numbers.tolist() == [1, 4]
    assert [note.partition(": ")[2] for note in table.notes] == ["an empty row is left out (line 3, 4)."]


@pytest.mark.parametrize(
    ("tail", "kept"),
    [
        ("Total,999,", 10),
        ("Summe:,145,\nMean,14.5,", 10),
        (",145,", 10),
        ("North total,145,\nu,5,a\nu,7,b\nSouth total,12,\nu,1,a", 13),
        ("Total,,10", 10),
        ("total recall,17,a", 11),
        ("Total,17,", 11),
        ("Total,999,a", 11),
        ("average,17,", 11),
        ("Count,12,1", 11),
    ],
)
def test_totals_are_left_out_and_said(read, tail, kept):
    table = read("name,x,label\n" + "".join(f"u,{n},a\n" for n in range(10, 20)) + tail)
    assert (len(table), len(table.notes)) == (kept, int(kept != 11))


@pytest.mark.parametrize("content", ["8.37,-1.06,low\n12.8,0.37,high\n", "red,big,no\nred,small,yes\n"])
def test_a_missing_header_is_said(read, content):
    with pytest.raises(InputError, match="seems to have no header: line 1"):
        read(content)


def test_another_encoding_takes_one_option(read):
    content = "x,label\ngrün,a\n"
    with pytest.raises(InputError, match=r"not UTF-8 text.*scenario\.encoding"):
        read(content.encode("cp1252"))
    for encoding in ("cp1252", "utf-16"):
        assert read(content.encode(encoding), encoding=encoding).text(0).tolist() == ["grün"]


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    for row in (["site", "x", "label"], ["north", 1.024, "a"], [None, 670, "b"], ["south", 3.125, "a"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["x"], Reading("comma"))
    assert (table.text(0).tolist(), numbers(table, 1).tolist()) == (
        ["north", "north", "south"],
        [1.024, 670, 3.125],
    )
    book.active["B3"] = "=B2*2"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="cell B3 holds a formula whose result was never stored"):
        read_table(tmp_path / "t.xlsx", ["x"], Reading())


@pytest.mark.parametrize("strays", [[999_999_999], [-999] * 50, [1e5, 3e7, -1e6], []])
def test_outliers_are_found_and_a_long_tail_is_none(strays):
    random = np.random.default_rng(0)
    usual = random.uniform(0, 100, 500) if strays else random.lognormal(0, 1.5, 500)
    assert usual_range(np.append(usual, strays)) == (usual.min(), usual.max())


def test_prices_are_a_quantity_and_ratings_are_not():
    for labels in ([f"{n / 7:.2f}" for n in range(20)], [f"${n * 13}" for n in range(100)]):
        assert is_plainly_quantity(pd.Series(labels))
    for labels in ([str(n % 10 / 2) for n in range(100)], [str(n % 100) for n in range(300)]):
        assert not is_plainly_quantity(pd.Series(labels))


def test_a_spreadsheets_day_numbers_are_dates_if_the_name_says_so(read):
    cells = ["45376.75", "44928", "45627"]
    assert guess_schema(read(column(cells, name="update_count")), 1, Reading()).of_kind("number")
    table = read(column(cells, name="order date"))
    assert guess_schema(table, 1, Reading()).of_kind("date") == ["order date"]
    found = moments(table, 0, None).strftime("%y-%m-%d %H").tolist()
    assert found == ["24-03-25 18", "23-01-02 00", "24-12-01 00"]


def test_columns_with_both_decimal_marks_settle_no_third(read):
    with pytest.raises(InputError, match="may mark decimals or thousands"):
        numbers(read("x;price;size;label\n13.891;$1.50;2,5;a\n2.040;$2.25;3,5;b\n7.100;$2.25;4;b"), 0)


def test_a_last_row_that_matches_one_sum_by_chance_is_data(read):
    rows = "".join(f"{n},{n % 4}.5,{n % 2}\n" for n in range(10, 20))
    assert len(read(f"x,w,label\n{rows}145,1.5,1")) == 11
    assert len(read(f"x,w,label\n{rows}145,22,")) == 10


def test_a_named_decimal_mark_or_order_is_never_overruled(read):
    assert numbers(read(column(["670", "1,024"]), decimal="point"), 0).tolist() == [670, 1024]
    assert numbers(read("x;w;label\n1.024;0.5;a\n670;2;b", decimal="comma"), 0).tolist() == [1024, 670]
    for cells, decimal in ((["1.024", "2.5"], "comma"), (["1,024", "2,5"], "point")):
        with pytest.raises(InputError, match=f"line 3.* does not have the decimal {decimal}"):
            numbers(read(column(cells), decimal=decimal), 0)
    with pytest.raises(InputError, match="'03/25/2024' is not a date when read day-first"):
        moments(read(column(["01/02/2024", "03/25/2024"]), dates="day-first"), 0, None)


def test_what_a_model_remembers_yields_to_what_a_file_shows(read):
    assert numbers(read(column(["1.024", "2.5"]), decimal="comma", habits=("decimal",)), 0)[0] == 1.024


@pytest.mark.parametrize("factor", [1, 10**3, 10**6, 10**9])
def test_unix_times_are_dates(read, factor):
    found = moments(read(column([str(1_745_112_431 * factor)])), 0, None)
    assert found.strftime("%Y-%m-%d %H:%M:%S").tolist() == ["2025-04-20 01:27:11"]


@pytest.mark.parametrize("code", [999_999, -999, 9999.9, 999, 1e38])
def test_a_code_is_a_gap_and_a_real_extreme_keeps_its_rank(code):
    usual = np.random.default_rng(0).uniform(0, 50, 500)
    coded = np.append(usual, code)
    assert np.flatnonzero(np.isnan(tamed(coded, fit_extremes([coded])))).tolist() == [500]
    real = np.append(usual, [4_321.5, 250_000, 1_000_000])
    found = tamed(real, fit_extremes([real]))
    assert (found.argsort() == real.argsort()).all()
    assert found.max() < 100
    np.testing.assert_array_equal(found[:500], usual)
