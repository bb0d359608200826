"""Adapts a user's model with no source rows, on a folder of tables. That model is the plain average.

The figures are for the target's rows that have no label.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import files, find_tasks, log_loss, plain_average

import shiftlab

LABELS, SEEDS = 50, 3


def measure(task: Path) -> list[dict]:
    source, target = (pd.read_csv(each, converters={"label": str}) for each in files(task))
    model, found = plain_average(source, 0), []
    target = target[target["label"].isin(model.classes_)].reset_index(drop=True)
    right, before = target["label"].to_numpy()[:, None] == model.classes_, model.predict_proba(target)
    for count, seed in ((0, 0), *((LABELS, seed) for seed in range(SEEDS))):
        rest = np.random.default_rng(seed).permutation(len(target)) >= count
        outcome = shiftlab.adapt(model, target.assign(label=target["label"].mask(rest)), label="label")
        after = outcome.predictions[[f"probability_{each}" for each in model.classes_]].to_numpy()
        old, new = (right[rest, each[rest].argmax(1)].mean() for each in (before, after))
        guess, claimed = outcome.estimate, any("a real gain" in line for line in outcome.result["summary"])
        found.append(
            {
                "labels": count,
                "the model": old,
                "adapted": new,
                "gain": new - old,
                "the model's log loss": log_loss(before[rest], right[rest]),
                "log loss": log_loss(after[rest], right[rest]),
                "estimate's error": abs(guess["accuracy"] - new),
                "range holds": guess["low"] <= new <= guess["high"],
                "width": guess["high"] - guess["low"],
                "claims a gain": claimed,
                "claims one falsely": claimed and new <= old,
            }
        )
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if not (tasks := find_tasks(list(map(Path, sys.argv[1:])), tables_only=True)):
        print(__doc__, "Usage: own_models.py TASKS", sep="\n")
        sys.exit()
    runs = pd.DataFrame([each for task in tasks for each in measure(task)]).groupby("labels")
    summary = runs.mean().assign(**{"median gain": runs["gain"].median(), "worst gain": runs["gain"].min()})
    print(f"Means over {len(tasks)} tables, all times 100.", (100 * summary).round(1).T.to_string(), sep="\n")
