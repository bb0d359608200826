"""How far `adapt`'s statements about itself hold: its estimate, its probabilities and its verdicts.

Name folders of tasks, as for adapt_tasks.py. The constants are refitted with each data set left out in turn;
tasks after --held-out are scored with the shipped constants. Runs are kept under --out, so a repeat resumes.
"""

import argparse
import json
import warnings
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import adapt, files, find_tasks, log_loss, read_task, remembered

from shiftlab.assessment.intervals import exact_interval
from shiftlab.assessment.simple_models import Reference, unadapted_predictions
from shiftlab.assessment.without_labels import FITTED, Signs, Weights
from shiftlab.data.labels import encode_labels

DRAWS, DRAWN_ROWS, AIMED_COVERAGE, FAR_OFF = 1000, 50, 0.85, 0.1


def data_set(task: Path, sort: str) -> str:
    """Tasks that share their data are left out together."""
    if sort == "photos" and files(task)[0].is_file():
        return "pairs of photo styles"
    return "tweets" if "tweets" in task.name else task.name.split("_")[0]


def measure(task: Path, out: Path) -> dict:
    outcome = adapt(*files(task), out)
    split, names = read_task(*files(task))
    data, truth = split.training, split.truth.target_labels
    reference, (unadapted,) = (
        Reference.of(data, len(names)),
        unadapted_predictions(data, len(names), data.target.inputs),
    )
    predicted = encode_labels(outcome.predictions["prediction"].to_numpy(object), names, str)
    sure = outcome.predictions.filter(like="probability_").max(axis=1).to_numpy()
    # Only the tables' committee calibrates itself.
    own = float(sure[reference.rows].mean()) if reference.kind == "table" else None
    signs = Signs.of(reference, predicted[reference.rows], unadapted[reference.rows], own)
    random, right = np.random.default_rng(0), predicted == truth
    draws = (
        exact_interval(random.choice(right, min(DRAWN_ROWS, len(right)), replace=False)) for _ in range(DRAWS)
    )
    return {
        "sort": "tables"
        if reference.kind == "table"
        else "texts"
        if "text" in outcome.to_label
        else "photos",
        "unfamiliar": outcome.result["assessment"]["unfamiliar"],
        "log loss": log_loss(
            outcome.predictions.filter(like="probability_").to_numpy(), np.eye(len(names))[truth]
        ),
        "signs": asdict(signs),
        "accuracy": right.mean(),
        "unadapted": np.mean(unadapted == truth),
        "source_accuracy": reference.source_accuracy,
        "confidence": float(sure.mean()),
        "interval_holds": np.mean([each.low <= right.mean() <= each.high for each in draws]),
        "report_bytes": (out / "report.html").stat().st_size,
        "shift": outcome.result["assessment"]["shift"],
    }


def fit(runs: list[dict]) -> Weights:
    """Each data set counts equally."""
    signs = [Signs(**run["signs"]) for run in runs]
    truth = np.array([run["accuracy"] for run in runs])
    groups = pd.Series([run["data set"] for run in runs])
    says = 1 / groups.map(groups.value_counts())

    def ranges(weights: Weights) -> np.ndarray:
        return np.array([each.estimate(weights) for each in signs]).T

    def coverage(weights: Weights, among: np.ndarray) -> float:
        _, low, high = ranges(weights)
        return np.average((low <= truth) & (truth <= high), weights=says * among)

    choices = product(np.arange(0, 1.3, 0.2), np.arange(0, 6, 0.5))
    grid = (replace(FITTED, cohesion=float(first), collapse=float(second)) for first, second in choices)
    best = min(grid, key=lambda each: np.average(abs(ranges(each)[0] - truth), weights=says))
    calibrated = np.array([each.confidence is not None for each in signs])
    for name, among in (("width", ~calibrated), ("calibrated_width", calibrated)):
        widths = (replace(best, **{name: float(each)}) for each in np.arange(0.02, 1, 0.005).round(3))
        best = (
            next(each for each in widths if coverage(each, among) >= AIMED_COVERAGE) if among.any() else best
        )
    return best


def scored(run: dict, weights: Weights) -> dict:
    signs, accuracy = Signs(**run["signs"]), run["accuracy"]
    estimate = signs.estimate(weights, run["unfamiliar"])
    return {
        "group": run["group"],
        "task": run["task"],
        "accuracy": accuracy,
        "not adapted": run["unadapted"],
        "log loss": run["log loss"],
        "estimate": estimate.accuracy,
        "error": abs(estimate.accuracy - accuracy),
        "source's error": abs(run["source_accuracy"] - accuracy),
        "holds": estimate.low <= accuracy <= estimate.high,
        "width": estimate.high - estimate.low,
        "confidence gap": abs(run["confidence"] - accuracy),
        "interval holds": run["interval_holds"],
        "beyond knowing": signs.beyond_knowing,
        "and far off": signs.beyond_knowing and abs(run["source_accuracy"] - accuracy) > FAR_OFF,
        "new class": run["unfamiliar"] > 0,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="*")
    parser.add_argument("--held-out", type=Path, nargs="*", default=[])
    parser.add_argument("--out", type=Path, default=Path("outputs/.trust"))
    options = parser.parse_args()
    if not options.tasks:
        print("No tasks were named; see --help")
        return
    warnings.simplefilter("ignore")

    def run(task: Path) -> dict:
        folder = options.out / task.resolve().parent.name / task.name
        found = remembered(folder / "trust.json", lambda: measure(task, folder / "run"))
        group = f"{folder.parent.name}, {found['sort']}"
        return found | {"task": task.name, "group": group, "data set": data_set(task, found["sort"])}

    runs = list(map(run, find_tasks(options.tasks)))
    held_out = list(map(run, find_tasks(options.held_out)))
    fits = {
        name: fit([each for each in runs if each["data set"] != name])
        for name in {each["data set"] for each in runs}
    }
    table = pd.DataFrame(
        [
            *(scored(each, fits[each["data set"]]) for each in runs),
            *(scored(each, FITTED) for each in held_out),
        ]
    )
    counts = ["beyond knowing", "and far off", "new class"]
    groups = table.drop(columns="task").groupby("group", sort=False)
    print(table.set_index("task").drop(columns="group").astype(float).round(2).to_string())
    print(
        (100 * groups.mean().drop(columns=counts))
        .round(1)
        .join(groups.sum()[counts])
        .assign(worst=100 * (table["accuracy"] - table["not adapted"]).groupby(table["group"]).min().round(3))
        .assign(tasks=groups.size())
        .to_string()
    )
    print(f"Fitted on all: {json.dumps(asdict(fit(runs)))}")
    print(f"The largest report has {max(each['report_bytes'] for each in runs + held_out) / 1e6:.2f} MB.")


if __name__ == "__main__":
    main()
