"""Whether the rows that to_label.csv picks to teach do so better than as many random ones.

Name folders of tasks, as for adapt_tasks.py. Both models are scored on the rows that neither was taught.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from _tasks import adapt, files, find_tasks, read_task

from shiftlab.adapting.label_sheet import CHECK_ROWS, TEACH_ROWS
from shiftlab.assessment.rows_to_label import most_instructive
from shiftlab.assessment.simple_models import Reference
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.training.learner import Task, build_learner

DRAWS = 5


def draws(task: Path, out: Path) -> list[dict[str, float]]:
    outcome = adapt(*files(task), out)
    split, names = read_task(*files(task))
    data, truth, found = split.training, split.truth.target_labels, []
    learner = build_learner(RunSpec.parse(yaml.safe_load((out / "config.yaml").read_bytes())).method)
    reference = Reference.of(data, len(names))
    for seed in range(DRAWS):
        free = np.random.default_rng(seed).permutation(len(truth))[CHECK_ROWS:]
        chosen = most_instructive(reference, free, TEACH_ROWS)
        picks = {"chosen": chosen, "random": free[: len(chosen)]}
        rest = np.setdiff1d(free, np.concatenate(list(picks.values())))
        found.append({"none": outcome.result["metrics"]["target_test_accuracy"]})
        for name, rows in picks.items():
            labels = np.where(np.isin(np.arange(len(truth)), rows), truth, -1)
            fitted = learner.fit(replace(data, target=replace(data.target, labels=labels)), Task(names, seed))
            found[-1][name] = np.mean(
                fitted.predictor.scores(data.target.inputs[rest]).argmax(1) == truth[rest]
            )
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    runs = {}
    for task in find_tasks(list(map(Path, sys.argv[1:]))):
        with TemporaryDirectory() as folder:
            runs[task.name] = 100 * pd.DataFrame(draws(task, Path(folder)))
    if runs:
        table = pd.concat(runs)
        means = table.groupby(level=1).mean()
        print(table.groupby(level=0).mean().round(1), means.agg(["mean", "std"]).round(1), sep="\n")
    else:
        print(__doc__)
