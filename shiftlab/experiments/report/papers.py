"""The two papers' own tables, with a folder's runs beside the published figures."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from shiftlab.conf.values import key_of
from shiftlab.experiments.report.grids import Grid, Text, summary
from shiftlab.experiments.report.labels import group_by
from shiftlab.experiments.report.notes import table_notes
from shiftlab.experiments.report.published import DEFAULT_METRIC, published
from shiftlab.experiments.report.runs import Run
from shiftlab.experiments.report.tables import Entry
from shiftlab.experiments.report.titles import row_title, scenario_title

PAPERS = ("atda", "gdsda")
BUDGETS = ("quick", "long", "paper")
FREE_CHOICES = ("budget", "ablation", "scenario.test_images", "scenario.backbone")
"""What may be typed for a run that still counts as the paper's experiment."""
Settings = dict[str, Any]


class Wanted(NamedTuple):
    """One place in a paper's table."""

    row: str
    column: str
    settings: Settings
    published: float


@dataclass(frozen=True)
class PaperTable:
    title: str
    wanted: list[Wanted]
    seeds: int


def paper_grids(paper: str, runs: Sequence[Run]) -> tuple[list[Grid], list[str]]:
    """With a command for whatever the runs lack."""
    tables = list(_atda_tables() if paper == "atda" else _gdsda_tables())
    found = [[runs_for(each.settings, runs) for each in table.wanted] for table in tables]
    commands = [
        command_for(each.settings, table.seeds)
        for table, cells in zip(tables, found, strict=True)
        for each, cell in zip(table.wanted, cells, strict=True)
        if not cell
    ]
    source = published(paper)["source"]
    grids = [_grid(table, cells, source) for table, cells in zip(tables, found, strict=True)]
    return grids, list(dict.fromkeys(commands))


def runs_for(settings: Settings, runs: Sequence[Run]) -> list[Run]:
    """The seeds of one setting. No score chooses it: real data leads, then the budget, then more seeds."""
    alike = group_by(
        (run for run in runs if _fits(run, settings)), lambda run: (run.record["hash"], run.code)
    )

    def preference(cell: list[Run]) -> tuple[Any, ...]:
        record, budget = cell[0].record, cell[0].settings.get("budget")
        length = BUDGETS.index(budget) if budget in BUDGETS else -1
        return record["scenario"] == settings["scenario"], length, len(cell), record["hash"]

    return max(alike.values(), key=preference, default=[])


def command_for(settings: Settings, seeds: int) -> str:
    """It names a stand-in where the paper's data set is hard to get."""
    stand_ins = {real: name for name, real in published("atda")["stand_ins"].items()}
    settings = settings | {"scenario": stand_ins.get(settings["scenario"], settings["scenario"])}
    words = [f"{key}={value}" for key, value in settings.items() if (key, value) != ("ablation", "none")]
    return shlex.join(["shiftlab", "-m", *words, f"seed=range({seeds})"])


def _fits(run: Run, settings: Settings) -> bool:
    if run.metric(DEFAULT_METRIC) is None:
        return False
    scenario = run.record["scenario"]
    own = run.settings | {
        "scenario": published("atda")["stand_ins"].get(scenario, scenario),
        "method": run.record["method"],
        "recipe.steps": run.settings.get("method.steps"),
    }
    typed = set(map(key_of, run.record.get("overrides", [])))
    wanted = {"ablation": "none"} | settings
    return typed <= {*wanted, *FREE_CHOICES} and all(own.get(key) == value for key, value in wanted.items())


def _grid(table: PaperTable, cells: list[list[Run]], source: str) -> Grid:
    places = {(each.row, each.column): (each, cell) for each, cell in zip(table.wanted, cells, strict=True)}
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    lines = [[Text(""), *map(Text, columns)]]
    for row in rows:
        texts = (Text(_both(*places[row, column]) if (row, column) in places else "") for column in columns)
        lines.append([Text(row), *texts])
    filled = [(each, cell) for each, cell in places.values() if cell]
    stand_ins = {cell[0].record["scenario"] for each, cell in filled if _is_stand_in(each, cell)}
    notes = [
        f"Accuracy in percent: our mean ± standard deviation (seeds), then in brackets that of {source}.",
        *table_notes([(each.row, cell) for each, cell in filled], {}),
        *(
            f"* {name} stands in for the paper's data, so it is not like for like."
            for name in sorted(stand_ins)
        ),
    ]
    return Grid(table.title, notes, lines).fitted()


def _both(wanted: Wanted, cell: list[Run]) -> str:
    values = {run.record["seed"]: 100 * run.record["metrics"][DEFAULT_METRIC] for run in cell}
    ours = summary(Entry(values, cell)) if cell else "missing"
    return f"{ours}{'*' if cell and _is_stand_in(wanted, cell) else ''} [{wanted.published:.1f}]"


def _is_stand_in(wanted: Wanted, cell: list[Run]) -> bool:
    return cell[0].record["scenario"] != wanted.settings["scenario"]


def _atda_tables() -> Iterator[PaperTable]:
    paper = published("atda")
    for table in paper["tables"]:
        wanted = []
        for name in table["rows"]:
            method, _, ablation = name.partition(" ")
            figures = paper["scores"][method][ablation or "none"]
            for scenario in (each for each in table["scenarios"] if each in figures):
                settings = {"scenario": scenario, "method": method, "ablation": ablation or "none"}
                wanted.append(Wanted(row_title(name), scenario_title(scenario), settings, figures[scenario]))
        yield PaperTable(table["title"], wanted, table["seeds"])


def _gdsda_tables() -> Iterator[PaperTable]:
    paper = published("gdsda")

    def wanted(scenario: str, method: str, shots: int, unlabeled: int, figure: float) -> Wanted:
        counts = {"scenario.shots": shots, "scenario.unlabeled_per_class": unlabeled}
        row = f"{row_title(method)}, {scenario_title(scenario)}"
        settings = {"scenario": scenario, "method": method} | counts
        return Wanted(row, f"{unlabeled} unlabelled a class", settings, figure)

    single = []
    for panel in paper["figure3"]:
        best = max(figure for line in panel["grid"].values() for figure in line.values())
        figures = {name: panel[name] for name in ("teacher_only", "no_transfer", "gdsda")} | {
            "gdsda_grid": best
        }
        for method, figure in figures.items():
            single.append(wanted(panel["scenario"], method, 1, panel["unlabeled_per_class"], figure))
    yield PaperTable("Figure 3: one source, and one label a class", single, paper["draws"])
    for shots, series in paper["figure4"].items():
        several = [
            wanted(scenario, method, shots, unlabeled, figure)
            for name, (scenario, method) in paper["series"].items()
            for unlabeled, figure in zip(paper["unlabeled_per_class"], series[name], strict=True)
        ]
        yield PaperTable(f"Figure 4: two sources, and {shots} labelled a class", several, paper["draws"])
