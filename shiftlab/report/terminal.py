"""Tables on a terminal."""

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from shiftlab.report.grids import grids
from shiftlab.report.tables import Table


def print_tables(tables: list[Table]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 240
    for grid in (grid.fitted() for table in tables for grid in grids(table)):
        console.print(Text(f"\n{grid.title}", "bold"), *(Text(note, "dim") for note in grid.notes), sep="\n")
        heading, *lines = grid.lines
        shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False)
        for index, cell in enumerate(heading):
            shown.add_column(Text(cell.text), justify="right" if index else "left", overflow="fold")
        for line in lines:
            shown.add_row(*(Text(cell.text, "dim" if cell.published else "") for cell in line))
        console.print(shown)
