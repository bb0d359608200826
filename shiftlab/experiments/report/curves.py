"""A cell's curves, averaged over its seeds and scaled for the page's charts."""

import csv
import statistics
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from shiftlab.experiments.report.runs import Run

CHARTS = {
    "Accuracy, %": (
        "target_validation_accuracy",
        "pseudo_label_accuracy",
        "f1_accuracy",
        "f2_accuracy",
        "source_validation_accuracy",
    ),
    "Target rows": ("pseudo_label_count", "candidate_count"),
    "Loss": ("loss", "target_head_loss", "domain_loss"),
    "Proxy A-distance": ("a_distance",),
}


@dataclass(frozen=True)
class Chart:
    title: str
    lines: dict[str, list[tuple[float, float]]]
    """Points in the unit square, with y downwards."""
    low: float
    high: float
    last_step: int


def mean_curves(runs: Sequence[Run]) -> dict[str, dict[int, float]]:
    """By name and step."""
    values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        # A run without readable curves still has its result in the table.
        with (
            suppress(OSError, ValueError, KeyError, TypeError, csv.Error),
            run.folder.curves.open(encoding="utf-8") as file,
        ):
            for row in csv.DictReader(file):
                step = int(row["step"])
                for name, value in row.items():
                    if value:
                        values[name][step].append(float(value))
    return {
        name: {step: statistics.fmean(each) for step, each in sorted(line.items()) if each}
        for name, line in values.items()
    }


def charts(runs: Sequence[Run]) -> list[Chart]:
    curves, found = mean_curves(runs), []
    for title, names in CHARTS.items():
        scale = 100 if title.endswith("%") else 1
        means = {
            name: {step: scale * value for step, value in curves[name].items()}
            for name in names
            if len(curves.get(name, ())) > 1
        }
        if not means:
            continue
        heights = [height for line in means.values() for height in line.values()]
        low, high = min(heights) if scale == 100 else min(0, *heights), max(heights)
        last_step = max(step for line in means.values() for step in line)
        lines = {
            name: [(step / last_step, (high - height) / (high - low or 1)) for step, height in line.items()]
            for name, line in means.items()
        }
        found.append(Chart(title, lines, low, high, last_step))
    return found
