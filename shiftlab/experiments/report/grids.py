"""Tables as text cells, which every format then sets in its own way."""

from dataclasses import dataclass, replace

from shiftlab.experiments.report import statistics
from shiftlab.experiments.report.tables import Entry, Row, Table
from shiftlab.experiments.report.titles import row_title, scenario_title

WIDEST = 6
FEWEST_SEEDS = 3
"""Two values say next to nothing of their spread."""


@dataclass(frozen=True)
class Text:
    text: str
    entry: Entry | None = None
    published: bool = False
    best: bool = False
    readable: str | None = None
    """A heading as a paper would print it."""


@dataclass(frozen=True)
class Grid:
    title: str
    notes: list[str]
    lines: list[list[Text]]
    """The first line and the first column are headings."""

    def fitted(self) -> "Grid":
        """Turned on its side if that makes a wide table narrower."""
        if len(self.lines[0]) <= max(WIDEST, len(self.lines)):
            return self
        return replace(self, lines=[list(line) for line in zip(*self.lines, strict=True)])


def grids(table: Table) -> list[Grid]:
    """The table, then its differences from the baseline if it has one."""
    heading = [Text(""), *(Text(column, readable=scenario_title(column)) for column in table.columns)]
    digits = 1 if table.metric.endswith(("accuracy", "seconds", "count")) else 3
    lines = [heading]
    for index, row in enumerate(table.rows):
        texts = (
            Text(summary(entry, digits), entry, best=_is_best(table, row, column, digits))
            for column, entry in row.entries.items()
        )
        lines.append([Text(row.name, readable=row_title(row.name)), *texts])
        method, _, ablation, _ = row.label.variant
        alike = [other for other in table.rows if other.label.variant[::2] == (method, ablation)]
        figures = [
            next((value for other in alike if (value := other.entries[column].published) is not None), None)
            for column in table.columns
        ]
        if alike[-1] is table.rows[index] and any(figure is not None for figure in figures):
            name = f"{method}{'' if ablation == 'none' else ' ' + ablation}, published"
            texts = (Text("" if figure is None else f"{figure:.1f}", published=True) for figure in figures)
            lines.append([Text(name, published=True, readable=row_title(name)), *texts])
    found = [Grid(table.title, [*table.notes, "Mean ± standard deviation (n) over seeds."], lines)]
    if table.baseline is not None:
        gains = [
            [
                Text(row.name, readable=row_title(row.name)),
                *(Text(_gain(entry, digits)) for entry in row.entries.values()),
            ]
            for row in table.rows
            if any(entry.gains for entry in row.entries.values())
        ]
        note = "Mean [95% interval] (n) of the differences, paired by seed."
        found.append(Grid(f"{table.title}, minus {table.baseline}", [note], [heading, *gains]))
    return found


def summary(entry: Entry, digits: int = 1) -> str:
    mean, deviation = statistics.mean_and_deviation(entry.values)
    parts = [f"{count} {state}" for state, count in sorted(entry.problems.items())]
    if mean is None and any(run.state == "finished" for run in entry.runs):
        parts.insert(0, "not measured")
    if mean is not None:
        spread = "" if len(entry.values) < FEWEST_SEEDS else f" ± {deviation:.{digits}f}"
        parts.insert(0, f"{mean:.{digits}f}{spread} ({len(entry.values)})")
    return ", ".join(parts)


def problem_lines(tables: list[Table]) -> list[str]:
    """Missing runs are counted in their cells; the others have a cause to give."""
    runs = [
        run for table in tables for row in table.rows for entry in row.entries.values() for run in entry.runs
    ]
    return [f"{run.state}: {run.folder.path}: {run.problem}" for run in runs if run.problem]


def _is_best(table: Table, row: Row, column: str, digits: int) -> bool:
    """Among the rows that had the same data and no oracle. Only of an accuracy is more known to be better."""

    def mean(each: Row) -> float | None:
        found, _ = statistics.mean_and_deviation(each.entries[column].values)
        return None if found is None or each.label.oracle else round(found, digits)

    alike = (each for each in table.rows if each.label.scenario_settings == row.label.scenario_settings)
    means = [found for each in alike if (found := mean(each)) is not None]
    return table.metric.endswith("accuracy") and len(means) > 1 and mean(row) == max(means)


def _gain(entry: Entry, digits: int) -> str:
    mean, _ = statistics.mean_and_deviation(entry.gains)
    if mean is None:
        return ""
    bounds = statistics.interval(entry.gains)
    spread = "" if bounds is None else f" [{bounds[0]:+.{digits}f}, {bounds[1]:+.{digits}f}]"
    return f"{mean:+.{digits}f}{spread} ({len(entry.gains)})"
