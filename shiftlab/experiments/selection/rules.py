"""Choosing among a sweep's settings by a named rule, and what each rule loses against an oracle."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from statistics import mean
from typing import Any

from shiftlab.data.cache import digest
from shiftlab.experiments.report.grids import Grid, Text
from shiftlab.experiments.report.labels import group_by, variant
from shiftlab.experiments.report.published import DEFAULT_METRIC
from shiftlab.experiments.report.runs import Run
from shiftlab.experiments.selection.validators import VALIDATORS, validate

ORACLE = "oracle"
RULES = (*VALIDATORS, ORACLE)


def select(runs: Sequence[Run], rule: str) -> list[Run]:
    """For each scenario, method and seed, the setting that the rule likes best, as one row of a table."""
    title = "test accuracy (an oracle)" if rule == ORACLE else VALIDATORS[rule].title
    chosen = []
    for key, alike in group_by(runs, lambda run: (_task(run), variant(run))).items():
        count = len({run.record["hash"] for run in alike})
        if count == 1:
            chosen += alike
            continue
        shared = {
            "hash": digest(repr(key)),
            "settings": _common([run.record["settings"] for run in alike]),
            "overrides": [each for each in _typed(alike[0]) if all(each in _typed(run) for run in alike)],
            "oracle": rule == ORACLE or alike[0].record["oracle"],
            "selection": f"the final model of the best of {count} settings by {title}",
        }
        # Settings may name other code, so the row's own is that of all the runs which it chose among.
        for candidates in group_by(alike, lambda run: run.record["seed"]).values():
            # A choice among some of the settings would not be the one that the table names.
            unfinished = [run for run in candidates if run.state != "finished"]
            best = unfinished[0] if unfinished else max(candidates, key=lambda run: _value(run, rule))
            code = {"code": digest(sorted({str(run.code) for run in candidates}))}
            chosen.append(Run(best.folder, best.state, best.record | shared | code, best.problem))
    return chosen


def losses_grid(runs: Sequence[Run], metric: str = DEFAULT_METRIC) -> Grid:
    """A rule is left blank unless it can judge every run, so that all rules face the same choices."""
    scored = [run for run in runs if run.metric(metric) is not None and not run.record["oracle"]]
    scopes: dict[str, Callable[[Run], Hashable]] = {
        "a method's settings": variant,
        "all methods and settings": lambda run: None,
    }
    choices = {name: found for name, key in scopes.items() if (found := _choices(scored, key))}
    if not choices:
        raise ValueError(
            "There is nothing to choose among; sweep several methods or settings with a test set"
        )
    used = {run.folder.path: run for groups in choices.values() for group in groups for run in group}
    values: dict[str, dict[Any, float]] = {}
    for rule in VALIDATORS:
        with suppress(ValueError):
            values[rule] = {folder: _value(run, rule) for folder, run in used.items()}

    def line(title: str, taken: Callable[[list[Run]], list[Run]] | None) -> list[Text]:
        cells = [Text(title)]
        for groups in choices.values():
            if taken is None:
                cells += [Text("not measured"), Text("")]
                continue
            lost = [max(_percent(each, metric)) - mean(_percent(taken(each), metric)) for each in groups]
            cells += [Text(f"{mean(lost):.1f}"), Text(f"{max(lost):.1f}")]
        return cells

    def best_by(rule: str) -> Callable[[list[Run]], list[Run]] | None:
        known = values.get(rule)
        return None if known is None else lambda group: [max(group, key=lambda run: known[run.folder.path])]

    heading = [Text("rule"), *(Text(f"{name}: {word}") for name in choices for word in ("mean", "worst"))]
    lines = [line(validator.title, best_by(rule)) for rule, validator in VALIDATORS.items()]
    counts = " and ".join(f"{len(groups)} among {name}" for name, groups in choices.items())
    notes = [
        f"Selection: each rule in turn, over {len(used)} runs.",
        f"Choices, each within one scenario and seed: {counts}.",
        *["A rule is not measured if a run lacks what it needs; --select names that run."]
        * (len(values) < len(VALIDATORS)),
    ]
    title = f"Points of {metric.replace('_', ' ')} lost against an oracle's choice"
    return Grid(title, notes, [heading, *lines, line("a random pick", lambda group: group)])


def _choices(runs: Sequence[Run], key: Callable[[Run], Hashable]) -> list[list[Run]]:
    groups = group_by(runs, lambda run: (_task(run), run.record["seed"], key(run)))
    return [group for group in groups.values() if len(group) > 1]


def _task(run: Run) -> str:
    """Runs are rivals only if they had the same rows and labels."""
    return digest([run.record["scenario"], run.record["settings"].get("scenario")])


def _value(run: Run, rule: str) -> float:
    if rule != ORACLE:
        return validate(rule, run.folder, run.record)
    if (accuracy := run.metric(DEFAULT_METRIC)) is None:
        raise ValueError(f"{run.folder.path} has no test set for an oracle to choose on")
    return accuracy


def _percent(runs: Sequence[Run], metric: str) -> list[float]:
    return [100 * run.record["metrics"][metric] for run in runs]


def _typed(run: Run) -> list[str]:
    return run.record.get("overrides", [])


def _common(settings: Sequence[dict[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in settings[0].items():
        values: list[Any] = [each.get(key, ...) for each in settings]
        if all(isinstance(each, dict) for each in values):
            found[key] = _common(values)
        elif all(each == value for each in values):
            found[key] = value
    return found
