"""schema.csv, as it comes back from an editor or a spreadsheet."""

import pandas as pd

from shiftlab.data.formats.spreadsheet_text import as_written
from shiftlab.data.formats.tables import read_table
from shiftlab.data.raw import Origin
from shiftlab.data.reading import Reading
from shiftlab.data.schema import NAME, Column, Schema


def read_schema(origin: Origin) -> Schema:
    table = read_table(origin, [NAME, *Column._fields], Reading())
    cells = {name: table.text(at).map(as_written) for at, name in enumerate(table.header)}
    return Schema.from_frame(pd.DataFrame(cells), origin)
