"""Tables as text cells, which every format then sets in its own way."""

from dataclasses import dataclass, replace

from shiftlab.report import statistics
from shiftlab.report.tables import Entry, Table

WIDEST = 6


@dataclass(frozen=True)
class Text:
    text: str
    entry: Entry | None = None
    published: bool = False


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
    heading = [Text(""), *(Text(column) for column in table.columns)]
    digits = 1 if table.metric.endswith(("accuracy", "seconds", "count")) else 3
    lines = [heading]
    for index, row in enumerate(table.rows):
        lines.append(
            [Text(row.name), *(Text(summary(entry, digits), entry) for entry in row.entries.values())]
        )
        method, _, ablation, _ = row.label.variant
        alike = [other for other in table.rows if other.label.variant[::2] == (method, ablation)]
        figures = [
            next((value for other in alike if (value := other.entries[column].published) is not None), None)
            for column in table.columns
        ]
        if alike[-1] is table.rows[index] and any(figure is not None for figure in figures):
            name = f"{method}{'' if ablation == 'none' else ' ' + ablation}, published"
            texts = [name, *("" if figure is None else f"{figure:.1f}" for figure in figures)]
            lines.append([Text(text, published=True) for text in texts])
    found = [Grid(table.title, [*table.notes, "Mean ± standard deviation (n) over seeds."], lines)]
    if table.baseline is not None:
        gains = [
            [Text(row.name), *(Text(_gain(entry, digits)) for entry in row.entries.values())]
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
        spread = "" if deviation is None else f" ± {deviation:.{digits}f}"
        parts.insert(0, f"{mean:.{digits}f}{spread} ({len(entry.values)})")
    return ", ".join(parts)


def problem_lines(tables: list[Table]) -> list[str]:
    """Missing runs are counted in their cells; the others have a cause to give."""
    runs = [
        run for table in tables for row in table.rows for entry in row.entries.values() for run in entry.runs
    ]
    return [f"{run.state}: {run.folder.path}: {run.problem}" for run in runs if run.problem]


def _gain(entry: Entry, digits: int) -> str:
    mean, _ = statistics.mean_and_deviation(entry.gains)
    if mean is None:
        return ""
    bounds = statistics.interval(entry.gains)
    spread = "" if bounds is None else f" [{bounds[0]:+.{digits}f}, {bounds[1]:+.{digits}f}]"
    return f"{mean:+.{digits}f}{spread} ({len(entry.gains)})"
