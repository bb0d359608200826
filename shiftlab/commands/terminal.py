"""Tables on a terminal."""

from collections.abc import Sequence

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from shiftlab.assessment.record import Assessment
from shiftlab.assessment.statements import as_lines, predicted_classes, shortlist, statements
from shiftlab.experiments.report.grids import Grid, grids
from shiftlab.experiments.report.published import DEFAULT_METRIC
from shiftlab.experiments.report.runs import Run
from shiftlab.experiments.report.tables import Table, build_tables


def print_outcome(runs: list[Run]) -> None:
    """The end of a sweep: the table if there is a test set, the evidence without one, and any warnings."""
    if scored := [run for run in runs if run.state != "finished" or run.metric(DEFAULT_METRIC) is not None]:
        print_tables(build_tables(scored))
    for run in runs:
        record, name = run.record, f"{run.record['method']}, seed {run.record['seed']}"
        if shares := record.get("class_shares"):
            said = (
                statements(Assessment.from_result(record))
                if "assessment" in record
                else {"Predicted": predicted_classes(record["class_names"], **shares)}
            )
            print(f"Evidence ({name}):", *as_lines(said), sep="\n  ")
        for line in shortlist(run.record.get("warnings", []), "result.json"):
            print(line.replace("Warning:", f"Warning ({name}):", 1))


def print_settings(title: str, settings: Sequence[tuple[str, str, str]]) -> None:
    lines = [("setting", "value", "set by"), *settings]
    widths = [min(48, max(len(line[column]) for line in lines)) for column in (0, 1)]
    print(
        f"\n{title}",
        *(f"{key:<{widths[0]}}  {value:<{widths[1]}}  {layer}" for key, value, layer in lines),
        sep="\n",
    )


def print_tables(tables: list[Table]) -> None:
    print_grids([grid.fitted() for table in tables for grid in grids(table)])


def print_grids(shown_grids: list[Grid]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 240
    for grid in shown_grids:
        console.print(Text(f"\n{grid.title}", "bold"), *(Text(note, "dim") for note in grid.notes), sep="\n")
        heading, *lines = grid.lines
        shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False)
        for index, cell in enumerate(heading):
            shown.add_column(Text(cell.text), justify="right" if index else "left", overflow="fold")
        for line in lines:
            shown.add_row(*(Text(cell.text, "dim" if cell.published else "") for cell in line))
        console.print(shown)
