"""`shiftlab report`: tables of the runs under a folder."""

import argparse
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from shiftlab.commands.messages import as_command
from shiftlab.commands.terminal import print_grids, print_tables
from shiftlab.conf.values import show
from shiftlab.experiments.report import formats
from shiftlab.experiments.report.atda_figures import atda_figures
from shiftlab.experiments.report.figures import KINDS, SCREEN_DOTS, as_file
from shiftlab.experiments.report.formats import is_report
from shiftlab.experiments.report.gdsda_figures import gdsda_figures
from shiftlab.experiments.report.grids import Grid, problem_lines
from shiftlab.experiments.report.page import to_html
from shiftlab.experiments.report.papers import PAPERS, paper_grids
from shiftlab.experiments.report.published import DEFAULT_METRIC
from shiftlab.experiments.report.runs import Run, find_runs, with_distinct_pairs
from shiftlab.experiments.report.tables import Table, build_tables
from shiftlab.experiments.selection.rules import RULES, losses_grid, select
from shiftlab.files import require_replaceable, write_atomically

SUFFIXES = {".md": "markdown", ".csv": "csv", ".tex": "latex", ".html": "html"}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("shiftlab report", description="Tables of the runs under a folder.")
    parser.add_argument("output_dir", type=Path, nargs="+")
    parser.add_argument(
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also write a .html, .md, .csv or .tex file",
    )
    parser.add_argument(
        "--format", choices=["terminal", *SUFFIXES.values()], default="terminal", help="what to print"
    )
    parser.add_argument(
        "--figures", type=Path, metavar="DIR", help="write the papers' figures as PNG, PDF and SVG files"
    )
    parser.add_argument("--metric", default=DEFAULT_METRIC, help="a key of result.json's metrics, or seconds")
    parser.add_argument(
        "--baseline", metavar="ROW", help="add differences from this method or row, paired by seed"
    )
    parser.add_argument("--scenario", default="*", metavar="PATTERNS", help="such as 'amazon_*,mnist_usps'")
    parser.add_argument("--method", default="*", metavar="PATTERNS")
    parser.add_argument(
        "--where", action="append", default=[], metavar="KEY=VALUE", help="such as budget=quick or shots=1"
    )
    rules = parser.add_mutually_exclusive_group()
    rules.add_argument("--select", choices=RULES, help="keep each method's best setting by this rule")
    rules.add_argument("--rules", action="store_true", help="show what each rule loses against an oracle")
    rules.add_argument("--paper", choices=PAPERS, help="lay out that paper's own tables, with ours beside it")
    options = parser.parse_intermixed_args(argv)
    with as_command():
        _report(options)


def _report(options: argparse.Namespace) -> None:
    for path in options.out:
        if path.suffix.lower() not in SUFFIXES:
            raise ValueError(f"Unknown kind of file '{path.name}'; choose from {', '.join(SUFFIXES)}")
        require_replaceable(path, is_report, "a report")
    runs = _filtered(
        with_distinct_pairs([run for folder in options.output_dir for run in find_runs(folder.expanduser())]),
        options,
    )
    metrics = {
        "seconds",
        *(name for run in runs if run.state == "finished" for name in run.record["metrics"]),
    }
    if options.metric not in metrics | {DEFAULT_METRIC}:
        raise ValueError(f"Unknown metric '{options.metric}'; choose from {', '.join(sorted(metrics))}")
    wanted = {options.format, *(SUFFIXES[path.suffix.lower()] for path in options.out)}
    if options.rules and (wanted & {"csv", "html"} or not options.metric.endswith("accuracy")):
        raise ValueError("--rules compares accuracies, for a terminal, Markdown or LaTeX")
    if options.paper and (wanted & {"csv", "html"} or options.metric != DEFAULT_METRIC or options.baseline):
        raise ValueError("--paper gives that paper's accuracies, for a terminal, Markdown or LaTeX")
    more, lacking = paper_grids(options.paper, runs) if options.paper else ([], [])
    more += [losses_grid(runs, options.metric)] if options.rules else []
    runs = select(runs, options.select) if options.select else runs
    tables = [] if more else build_tables(runs, options.metric, options.baseline)
    figures: dict[str, Any] = {}
    if options.figures or "html" in wanted:
        figures, lacking_figures = _figures(runs, options.paper)
        lacking += lacking_figures
    if options.figures and not figures and not options.paper:
        raise ValueError(
            "There is no figure to draw; --paper atda and --paper gdsda name the runs that it takes"
        )
    if options.format == "terminal":
        print_tables(tables)
        print_grids(more)
        print(*problem_lines(tables), sep="\n")
    else:
        sys.stdout.write(_render(options.format, tables, more, figures))
    if lacking:
        said = sys.stdout if options.format == "terminal" else sys.stderr
        print("These commands make what is missing:", *dict.fromkeys(lacking), sep="\n  ", file=said)
    files = {
        path: _render(SUFFIXES[path.suffix.lower()], tables, more, figures).encode() for path in options.out
    }
    for name, figure in figures.items() if options.figures else ():
        files |= {options.figures / f"{name}.{kind}": as_file(figure, kind) for kind in KINDS}
    for path, content in files.items():
        write_atomically(path, content)
        print(f"Wrote {path}", file=sys.stderr)


def _figures(runs: list[Run], paper: str | None) -> tuple[dict[str, Any], list[str]]:
    """ATDA's only if that paper is asked for, since the page already has each run's curves."""
    return atda_figures(runs) if paper == "atda" else (gdsda_figures(runs), [])


def _render(kind: str, tables: list[Table], more: list[Grid], figures: dict[str, Any]) -> str:
    if kind == "html":
        return to_html(tables, {name: as_file(each, "png", SCREEN_DOTS) for name, each in figures.items()})
    if kind == "csv":
        return formats.to_csv(tables)
    return {"markdown": formats.to_markdown, "latex": formats.to_latex}[kind](tables, more)


def _filtered(runs: list[Run], options: argparse.Namespace) -> list[Run]:
    if not runs:
        raise ValueError(f"{options.output_dir[0]} holds no runs")
    for key in ("scenario", "method"):
        patterns, names = getattr(options, key).split(","), {run.record[key] for run in runs}
        kept = {
            name for name in names if name in patterns or any(fnmatchcase(name, each) for each in patterns)
        }
        if key == "scenario" and "custom" in patterns:
            kept |= {run.record[key] for run in runs if "pair" in run.record}
        if not kept:
            raise ValueError(
                f"No {key} matches '{getattr(options, key)}'; choose from {', '.join(sorted(names))}"
            )
        runs = [run for run in runs if run.record[key] in kept]
    for condition in options.where:
        key, _, value = condition.partition("=")
        found = [_values(run, key.removeprefix("recipe.")) for run in runs]
        if not any(_same(value, each) for values in found for each in values):
            choices = ", ".join(sorted(set().union(*found)))
            raise ValueError(
                f"No run has {condition}" + (f"; choose from {choices}" if choices else ", nor that setting")
            )
        # A baseline that lacks the setting stays in the table.
        runs = [
            run
            for run, values in zip(runs, found, strict=True)
            if not values or any(_same(value, each) for each in values)
        ]
    return runs


def _values(run: Run, key: str) -> set[str]:
    """A key may be cut down to its last parts, as in the rows' names."""
    if key == "seed":
        return {str(run.record["seed"])}
    return {show(value) for name, value in run.settings.items() if f".{name}".endswith(f".{key}")}


def _same(typed: str, stored: str) -> bool:
    try:
        return float(typed) == float(stored)
    except ValueError:
        return typed == stored
