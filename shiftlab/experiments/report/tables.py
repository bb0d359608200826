"""Method by scenario tables, one for each kind of data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from shiftlab.experiments.report import statistics
from shiftlab.experiments.report.labels import RowLabel, group_by, row_labels
from shiftlab.experiments.report.notes import table_notes
from shiftlab.experiments.report.published import DEFAULT_METRIC, published_figure
from shiftlab.experiments.report.runs import Run

AVERAGE = "average"
TITLES = {"images": "Images", "counts": "Counts", "features": "Dense features"}
BASELINES = ("source_only", "teacher_only", "no_transfer")


@dataclass
class Entry:
    values: statistics.BySeed = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    published: float | None = None
    gains: statistics.BySeed = field(default_factory=dict)
    """Over the baseline."""

    @property
    def problems(self) -> Counter[str]:
        return Counter(run.state for run in self.runs if run.state != "finished")


@dataclass
class Row:
    label: RowLabel
    name: str
    entries: dict[str, Entry]


@dataclass
class Table:
    title: str
    metric: str
    notes: list[str]
    columns: list[str]
    rows: list[Row]
    baseline: str | None


def build_tables(
    runs: Sequence[Run], metric: str = DEFAULT_METRIC, baseline: str | None = None
) -> list[Table]:
    alike = group_by(runs, lambda run: tuple(run.record[key] for key in ("scenario", "method", "hash")))
    cells = [cell for same_settings in alike.values() for cell in _by_code(same_settings)]
    for cell in cells:
        # The first run speaks for the cell, so it should be one whose settings could be read.
        cell.sort(key=lambda run: (run.state != "finished", not run.record["settings"], run.record["seed"]))
        if repeated := [
            same for same in group_by(cell, lambda run: run.record["seed"]).values() if len(same) > 1
        ]:
            first, second = (run.folder.path for run in repeated[0][:2])
            raise ValueError(
                f"{first} and {second} are the same run; report on a folder that holds one of them"
            )
    kinds = {
        cell[0].record["scenario"]: cell[0].settings["scenario.kind"]
        for cell in cells
        if "scenario.kind" in cell[0].settings
    }

    def title(cell: list[Run]) -> str:
        """A run whose settings cannot be read goes with the others of its scenario."""
        usual = kinds.get(cell[0].record["scenario"], "")
        return TITLES.get(cell[0].settings.get("scenario.kind", usual), "Other")

    by_kind = group_by(cells, title)
    tables = [_table(name, by_kind[name], metric, baseline) for name in sorted(by_kind)]
    if baseline is not None and not any(table.baseline for table in tables):
        names = sorted({row.name for table in tables for row in table.rows})
        raise ValueError(f"Unknown baseline '{baseline}'; choose from {', '.join(names)}")
    return tables


def _by_code(runs: list[Run]) -> list[list[Run]]:
    """A run that is not finished has no code yet, and goes with the newest."""
    finished = [run for run in runs if run.state == "finished"]
    newest = max(finished, key=lambda run: run.folder.result.stat().st_mtime).code if finished else None
    return list(group_by(runs, lambda run: run.code if run.state == "finished" else newest).values())


def _table(title: str, cells: list[list[Run]], metric: str, baseline: str | None) -> Table:
    scale = 100 if metric.endswith("accuracy") else 1
    scenarios = sorted({cell[0].record["scenario"] for cell in cells})
    labels = row_labels([cell[0] for cell in cells])
    with_budget = len({label.variant.budget for label in labels}) > 1
    rows = {
        label: Row(label, label.text(with_budget), {scenario: Entry() for scenario in scenarios})
        for label in sorted(set(labels), key=_row_order)
    }
    for label, cell in zip(labels, cells, strict=True):
        entry = rows[label].entries[cell[0].record["scenario"]]
        entry.runs = cell
        entry.values = {
            run.record["seed"]: value * scale for run in cell if (value := run.metric(metric)) is not None
        }
    sources: dict[str, set[str]] = {}
    for row in rows.values():
        for scenario, entry in row.entries.items():
            if entry.runs:
                name, _, ablation, _ = row.label.variant
                steps = entry.runs[0].settings.get("method.steps")
                if figure := published_figure(name, ablation, scenario, steps, metric):
                    entry.published = figure.percent
                    sources.setdefault(figure.source, set()).add(scenario)
        if len(scenarios) > 1:
            row.entries[AVERAGE] = _average(list(row.entries.values()))
    ordered = list(rows.values())
    compared = baseline is not None and _compare(ordered, baseline)
    named_cells = [(row.name, entry.runs) for row in ordered for entry in row.entries.values() if entry.runs]
    notes = table_notes(named_cells, sources)
    if mixed := [row.name for row in ordered if _differ_in_code([row.entries[each] for each in scenarios])]:
        notes.append(f"There is no average for {', '.join(mixed)}, whose scenarios ran with different code.")
    return Table(
        f"{title}: {metric.replace('_', ' ')}{', %' if scale == 100 else ''}",
        metric,
        notes,
        list(ordered[0].entries),
        ordered,
        baseline if compared else None,
    )


def _average(entries: list[Entry]) -> Entry:
    published = [entry.published for entry in entries if entry.published is not None]
    mean = sum(published) / len(published) if len(published) == len(entries) else None
    if _differ_in_code(entries):
        return Entry(published=mean)
    return Entry(statistics.average([entry.values for entry in entries]), published=mean)


def _differ_in_code(entries: list[Entry]) -> bool:
    """Each scenario has a reader of its own, so only the files that they share can be compared."""
    speakers = [entry.runs[0] for entry in entries if entry.values]
    versions = {each for run in speakers for each in run.modules.items()}
    return len(versions) > len({name for name, _ in versions})


def _compare(rows: list[Row], baseline: str) -> bool:
    """A method's name stands for its plain row with the same budget and scenario settings."""
    plain = [
        row for row in rows if row.label.variant.method == baseline and row.label.variant.ablation == "none"
    ]
    named = [row for row in rows if row.name == baseline and row not in plain]
    for row in rows:
        matches = named or [
            other
            for other in plain
            if (other.label.variant.budget, other.label.scenario_settings)
            == (row.label.variant.budget, row.label.scenario_settings)
        ]
        matches = [other for other in matches if other.name == baseline] or matches
        if len(matches) > 1:
            raise ValueError(
                f"The baseline '{baseline}' is several rows; "
                f"choose from {', '.join(repr(each.name) for each in matches)}"
            )
        if matches and matches[0] is not row:
            for column, entry in row.entries.items():
                entry.gains = statistics.differences(entry.values, matches[0].entries[column].values)
    return bool(named or plain)


def _row_order(label: RowLabel) -> tuple[object, ...]:
    def natural(words: tuple[str, ...]) -> list[object]:
        parts = re.split(r"(\d+(?:\.\d+)?)", " ".join(words))
        return [float(part) if index % 2 else part for index, part in enumerate(parts)]

    method, budget, ablation, tuned = label.variant
    return (
        natural(label.scenario_settings),
        (
            budget != "quick",
            budget,
            label.oracle,
            method not in BASELINES,
            method,
            ablation != "none",
            ablation,
            tuned,
        ),
        natural(label.method_settings),
    )
