"""Text that a spreadsheet would run as a formula. In a CSV file, a leading apostrophe keeps it text."""

import re

import pandas as pd

FORMULA = r"\s*(?:[=@＝＠]|[+＋－-](?:\D|[\d.]+[^\d.]))"
NEEDS_MARK = rf"'*{FORMULA}"
"""Text that looks marked already gets another mark, so that reading it back is exact."""


def as_text(cell: str) -> str:
    return f"'{cell}" if re.match(NEEDS_MARK, cell) else cell


def as_written(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if re.match(f"'{NEEDS_MARK}", cell) else cell


def table_as_text(table: pd.DataFrame) -> pd.DataFrame:
    texts = {name: table[name].astype("str") for name in table if table[name].dtype.kind not in "iuf"}
    marked = {name: cells.mask(cells.str.match(NEEDS_MARK), "'" + cells) for name, cells in texts.items()}
    return table.assign(**marked).rename(columns=as_text)
