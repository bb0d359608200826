"""The `shiftlab-predict` command: new inputs through a saved model, a piece at a time."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from shiftlab.files import replacing

MOST_SHEET_ROWS = 1_048_575


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab-predict", description="Classifies new inputs with a run's model."
    )
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("input", type=Path, help="an image, a folder of images, a table or a feature file")
    parser.add_argument("--out", type=Path, default=Path("predictions.csv"), help="a .csv or .xlsx file")
    parser.add_argument("--decimal", choices=("auto", "point", "comma"), default="auto")
    parser.add_argument("--trust-code", action="store_true", help="let the model import your own classes")
    options = parser.parse_args(argv)
    try:
        write = {".csv": _write_csv, ".xlsx": _write_workbook}.get(options.out.suffix.lower())
        if write is None:
            raise ValueError(f"Unknown kind of file '{options.out.name}'; choose from .csv, .xlsx")
        if options.out.exists() and options.input.exists() and options.out.samefile(options.input):
            raise ValueError(f"--out would replace the input, {options.input}; choose another file")
        with replacing(options.out) as file:
            count = write(_predictions(options), file)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    print(f"Wrote {count:,} predictions to {options.out}")


def _predictions(options: argparse.Namespace) -> Iterator[Any]:
    from shiftlab.datamodules.preprocessing import needed_columns, row_names
    from shiftlab.datamodules.readers.own import raw_chunks
    from shiftlab.prediction_table import prediction_table
    from shiftlab.saved_model import load_model

    model = load_model(options.run_dir, options.trust_code)
    for raw in raw_chunks(options.input, needed_columns(model.step), options.decimal):
        for note in raw.notes:
            print(note, file=sys.stderr)
        yield prediction_table(model, model.score_raw(raw), row_names(model.step, raw))


def _write_csv(tables: Iterator[Any], file: IO[bytes]) -> int:
    from shiftlab.prediction_table import CSV_OPTIONS, formula_warning

    count, warning = 0, None
    for table in tables:
        file.write(table.to_csv(header=not count, **CSV_OPTIONS).encode())
        warning = warning or formula_warning(table)
        count += len(table)
    if warning:
        print(f"Warning: {warning}", file=sys.stderr)
    return count


def _write_workbook(tables: Iterator[Any], file: IO[bytes]) -> int:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = Workbook(write_only=True)
    sheet, count = book.create_sheet("predictions"), 0

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        try:
            text = WriteOnlyCell(sheet, value)
        except IllegalCharacterError as error:
            raise ValueError(f"A sheet cannot hold the name {value!r}; write a .csv file") from error
        text.data_type = "s"  # or a leading = would make it a formula
        return text

    try:
        for table in tables:
            if count + len(table) > MOST_SHEET_ROWS:
                raise ValueError(f"A sheet holds {MOST_SHEET_ROWS:,} rows at most; write a .csv file")
            for row in [*([] if count else [table.columns]), *table.itertuples(index=False)]:
                sheet.append([cell(value) for value in row])
            count += len(table)
    finally:
        book.save(file)  # also on an error, since this is what closes openpyxl's temporary file
    return count
