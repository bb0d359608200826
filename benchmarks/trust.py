"""How far `adapt`'s statements about itself hold: its estimate, its range and its probabilities.

Name folders of tasks, as for adapt_tasks.py. Runs are kept under --out, so a repeat resumes.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import adapt, files, find_tasks, is_table, log_loss, read_task, remembered

from shiftlab.assessment.figures import figure_of
from shiftlab.assessment.intervals import Figure
from shiftlab.data.measures import Term
from shiftlab.data.rows import Rows

DRAWS, DRAWN_ROWS = 200, 50


def sort_of(task: Path) -> str:
    if is_table(task):
        return "tables"
    return "texts" if ".csv" in files(task)[0].suffixes else "photos"


def interval(right: np.ndarray) -> Figure:
    return figure_of("accuracy", Term(right.astype(float), np.ones(len(right))), Rows(None, right))


def measure(task: Path) -> dict[str, float]:
    outcome, (split, names) = adapt(*files(task), target_labels="ignore"), read_task(*files(task))
    scored, assessed = split.test_positions, outcome.result["assessment"]
    found = outcome.predictions.filter(like="probability_").to_numpy()[scored]
    truth, guess = split.truth.target_labels[scored], assessed["without_labels"]
    right, random = found.argmax(1) == truth, np.random.default_rng(0)
    accuracy, drawn = float(right.mean()), min(DRAWN_ROWS, len(right))
    intervals = [interval(random.choice(right, drawn, replace=False)) for _ in range(DRAWS)]
    return {
        "accuracy": accuracy,
        "log loss": log_loss(found, np.eye(len(names))[truth]),
        "estimate": guess["accuracy"],
        "error": abs(guess["accuracy"] - accuracy),
        "error of the source's accuracy": abs(assessed["source_accuracy"] - accuracy),
        "range holds": guess["low"] <= accuracy <= guess["high"],
        "width": guess["high"] - guess["low"],
        "miss": max(0, guess["low"] - accuracy, accuracy - guess["high"]),
        "asks for labels first": assessed["beyond_knowing"],
        "interval of 50 labels holds": np.mean([each.low <= accuracy <= each.high for each in intervals]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="*")
    parser.add_argument("--out", type=Path, default=Path("outputs/.trust"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = {
        (sort_of(task), task.name): remembered(options.out / f"{task.name}.json", partial(measure, task))
        for task in find_tasks(options.tasks)
    }
    if not runs:
        print("No tasks were named; see --help")
        return
    table = 100 * pd.DataFrame(runs).T.astype(float).sort_index()
    sorts = table.groupby(level=0)
    summary = sorts.mean().assign(**{"largest miss": sorts["miss"].max(), "tasks": sorts.size()})
    print(table.round(1).to_string(), "\nMeans, times 100.", summary.round(1).T.to_string(), sep="\n")


if __name__ == "__main__":
    main()
