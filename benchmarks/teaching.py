"""Whether the rows that to_label.csv picks to teach do so better than as many random ones.

Name folders of tasks, as for adapt_tasks.py. Both models are scored on the rows that neither was taught.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import find_tasks, problem_of

from shiftlab import CommitteeClassifier
from shiftlab.adapting.label_sheet import CHECK_ROWS, TEACH_ROWS
from shiftlab.assessment.rows_to_label import most_instructive
from shiftlab.assessment.sample import Sample
from shiftlab.committee.stages import probabilities
from shiftlab.data.rows import UNLABELED, kind_of_rows

DRAWS = 5


def draws(task: Path) -> list[dict[str, float]]:
    problem, truth = problem_of(task)
    everyone, found = np.arange(len(truth)), []
    sample = Sample.of(problem.source, problem.target, kind_of_rows(problem.blocks), everyone)

    def accuracy(taught: np.ndarray, scored: np.ndarray) -> float:
        target = replace(problem.target, labels=np.where(np.isin(everyone, taught), truth, UNLABELED))
        model = CommitteeClassifier().fit_encoded(replace(problem, target=target)).fit_.model
        return np.mean(probabilities(model, target.inputs[scored]).argmax(1) == truth[scored])

    for seed in range(DRAWS):
        free = np.random.default_rng(seed).permutation(everyone)[CHECK_ROWS:]
        chosen = most_instructive(sample, free, TEACH_ROWS)
        picks = {"none": free[:0], "chosen": chosen, "random": free[: len(chosen)]}
        rest = np.setdiff1d(free, np.concatenate(list(picks.values())))
        found.append({name: accuracy(rows, rest) for name, rows in picks.items()})
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    runs = {task.name: 100 * pd.DataFrame(draws(task)) for task in find_tasks(list(map(Path, sys.argv[1:])))}
    if runs:
        table = pd.concat(runs)
        means = table.groupby(level=1).mean()
        print(table.groupby(level=0).mean().round(1), means.agg(["mean", "std"]).round(1), sep="\n")
    else:
        print(__doc__)
