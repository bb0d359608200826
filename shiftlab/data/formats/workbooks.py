"""Excel workbooks as they look on the screen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import iterparse

import pandas as pd

from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.records import (
    HEADER_SEARCH_LINES,
    Record,
    find_header,
    is_empty,
    require_header,
    tabulate,
)
from shiftlab.data.table import Table, folded, listed


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterable[Sequence[Any]]]
    merged: Callable[[], list[Any]]
    """The ranges of its merged cells."""


def read_workbook(path: Path, wanted: set[str], named: Sequence[str]) -> Iterator[Table]:
    with _old_sheets(path) if path.suffix.lower() == ".xls" else _sheets(path) as every:
        sheets = _candidates(path, every, named)
        heads = [list(islice(_records(sheet, [], set()), 5 * HEADER_SEARCH_LINES)) for sheet in sheets]
        fits = [find_header(head, wanted) for head in heads]
        best = max(range(len(fits)), key=lambda index: fits[index][0])
        names = [_names_over_rows(head, position) for head, (_, position) in zip(heads, fits, strict=True)]
        rivals = [
            sheet.title
            for sheet, own, fit in zip(sheets, names, fits, strict=True)
            if own and (2 * len(own & names[best]) >= len(names[best]) or fit[0][:-1] == fits[best][0][:-1])
        ]
        if len(rivals) > 1:
            raise InputError(
                f"{path} has several sheets that could be the table ({listed(rivals)}). "
                f"Which is it? Name it in {setting('sheet')}"
            )
        require_header(path, heads[best], fits[best][1], wanted)
        typed: set[int] = set()
        records = _records(sheets[best], sheets[best].merged(), typed)
        for table in tabulate(path, islice(records, fits[best][1], None), pad=True, unit="row"):
            yield replace(table, typed=frozenset(typed))


@contextmanager
def _sheets(path: Path) -> Iterator[list[Sheet]]:
    from openpyxl import load_workbook

    def described(sheet: Any) -> Sheet:
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = partial(sheet.iter_rows, values_only=True)
        return Sheet(sheet.title, sheet.sheet_state == "visible", rows, partial(_merged_ranges, path, sheet))

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        yield list(map(described, book.worksheets))


@contextmanager
def _old_sheets(path: Path) -> Iterator[list[Sheet]]:
    """Excel's format from before 2007."""
    from openpyxl.worksheet.cell_range import CellRange
    from python_calamine import CalamineError, SheetVisibleEnum

    def described(sheet: Any) -> Sheet:
        cells = pd.read_excel(file, sheet.name, header=None, dtype=object, na_filter=False)
        areas = book.get_sheet_by_name(sheet.name, load_merged_cells=True).merged_cell_ranges or ()
        merged = [
            CellRange(min_row=top + 1, min_col=left + 1, max_row=bottom + 1, max_col=right + 1)
            for (top, left), (bottom, right) in areas
        ]
        return Sheet(
            sheet.name, sheet.visible == SheetVisibleEnum.Visible, cells.to_numpy().tolist, merged.copy
        )

    try:
        with pd.ExcelFile(path, engine="calamine") as file:
            book: Any = file.book
            yield list(map(described, book.sheets_metadata))
    except CalamineError as error:
        raise ValueError(f"{error}; save it as .xlsx") from error


def _candidates(path: Path, sheets: list[Sheet], named: Sequence[str]) -> list[Sheet]:
    """A name may be meant for another of the run's workbooks."""
    by_name = {folded(sheet.title): sheet for sheet in sheets}
    chosen = [by_name[folded(name)] for name in named if folded(name) in by_name]
    if named and not chosen and len(sheets) > 1:
        raise InputError(
            f"{path} has no sheet '{named[0]}'; add one of {listed([sheet.title for sheet in sheets])} "
            f"to {setting('sheet')}"
        )
    if len(chosen) > 1:
        raise InputError(
            f"{path} has more than one of the named sheets; only one can be read, so save the other apart"
        )
    return chosen or [sheet for sheet in sheets if sheet.is_visible] or sheets


def _names_over_rows(head: list[Record], position: int) -> set[str]:
    """The headings of a sheet; none if no row follows them."""
    has_rows = any(not is_empty(cells) for _, cells in head[position + 1 :])
    return set(map(folded, head[position][1])) - {""} if has_rows else set()


def _records(sheet: Sheet, merged: list[Any], typed: set[int]) -> Iterator[Record]:
    """Adds the columns that hold fractions to `typed`."""
    waiting = sorted(merged, key=lambda each: -each.min_row)
    covering: list[tuple[Any, Any]] = []
    for number, stored in enumerate(sheet.rows(), 1):
        row = list(stored)
        while waiting and waiting[-1].min_row <= number:
            area = waiting.pop()
            covering.append((area, row[area.min_col - 1] if area.min_col <= len(row) else None))
        covering = [each for each in covering if each[0].max_row >= number]
        for area, value in covering:
            # Text across several columns is a heading or a remark, and belongs to none of the later ones.
            end = area.min_col if isinstance(value, str) else area.max_col
            row += [None] * (end - len(row))
            row[area.min_col - 1 : end] = [value] * (end - area.min_col + 1)
        typed.update(index for index, value in enumerate(row) if isinstance(value, float))
        yield number, ["" if value is None else str(value) for value in row]


def _merged_ranges(path: Path, sheet: Any) -> list[Any]:
    """openpyxl's streaming reader shows neither these nor the formulas that have no result."""
    from openpyxl.worksheet.cell_range import CellRange

    merged = []
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            space, _, tag = element.tag.rpartition("}")
            if tag == "mergeCell":
                merged.append(CellRange(element.get("ref")))
            elif tag == "row":
                element.clear()
            elif tag == "c" and element.get("t") != "str" and element.find(f"{space}}}f") is not None:  # noqa: SIM102
                if not element.findtext(f"{space}}}v"):
                    raise InputError(
                        f"{path}, cell {element.get('r')} holds a formula whose result was never stored; "
                        "open the file in a spreadsheet program and save it again"
                    )
    return merged
