"""Chooses the constants of the tables' committee by log loss, and scores each table with it left out.

Name folders of tasks, as for adapt_tasks.py. Those whose names begin alike are left out together.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import files, find_tasks, log_loss, read_task

from shiftlab.assessment.without_labels import FITTED
from shiftlab.committee.condensing import condensed
from shiftlab.data.target import class_shares, normalized
from shiftlab.experiments.specs.run import DEFAULT_METHOD, plain_method
from shiftlab.experiments.training.learner import Task

NO_DEPARTURE = Constants(sharp_odds=0, mending_odds=0, lean=0)
GRID = [
    Constants(*each) for each in product((0.3, 0.5, 0.7), (0, 0.7, 1.4, 2.8), (0, 1.5, 3, 6), (0, 0.35, 0.7))
]


def scores(task: Path) -> list[dict]:
    """The members are trained once, and their votes are weighed under each choice of constants."""
    split, names = read_task(*files(task))
    data, job = split.training, Task(names, 0)
    table = condensed(data.source, data.target, data.blocks, job)
    trees = plain_method(DEFAULT_METHOD)["learner"]["trees"]
    committee = TableCommittee.of(table.source, table.target.inputs, Numbers.of(table.blocks), trees, job)
    votes = committee.votes(table.target.inputs[split.test_positions])
    labels, shares, found = split.truth.test.labels, class_shares(table.source.labels, len(names)), []
    for constants in GRID:
        vote = np.outer(committee.shift.view_weights(constants), committee.panel.says).ravel() @ votes
        vote = normalized(vote * committee.shift.share_factors(vote, shares, constants))
        found.append(
            {
                "task": task.name,
                "group": task.name.split("_")[0],
                "constants": GRID.index(constants),
                "accuracy": 100 * np.mean(vote.argmax(1) == labels),
                "log loss": log_loss(vote, np.eye(len(names))[labels]),
            }
        )
    return found


def best(runs: pd.DataFrame) -> int:
    return runs.groupby("constants")["log loss"].mean().idxmin()


if __name__ == "__main__":
    if not (tasks := find_tasks(list(map(Path, sys.argv[1:])), tables_only=True)):
        print(__doc__)
        sys.exit()
    runs = pd.DataFrame([each for task in tasks for each in scores(task)])
    choices = {group: best(runs[runs["group"] != group]) for group in runs["group"].unique()}
    rows = {
        "the members, not adapted": GRID.index(NO_DEPARTURE),
        "the shipped constants": GRID.index(FITTED),
        "chosen without the table that is scored": runs["group"].map(choices),
    }
    means = {
        name: runs.loc[runs["constants"] == chosen, ["accuracy", "log loss"]].mean()
        for name, chosen in rows.items()
    }
    print(pd.DataFrame(means).T.round(3), f"Best on all {len(tasks)}: {GRID[best(runs)]}", sep="\n")
