"""How often `shiftlab check` is right, on a folder of tables or texts.

A model is adapted to a random half of each target, and checked on the other half, without labels. For a
table, that half is also checked with one column moved: the one on which a forest leans most, or least.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import files, find_tasks, is_table, remembered
from sklearn.ensemble import RandomForestClassifier

import shiftlab

OUT, MOVE = Path("outputs/.checking"), 1.5


def batches(task: Path, source: pd.DataFrame, half: pd.DataFrame) -> dict[str, pd.DataFrame]:
    found = {
        "the other half": half,
        "the source's rows": source.sample(min(len(source), len(half)), random_state=0),
    }
    numbers = (
        [name for name in source.select_dtypes("number") if half[name].std() > 0] if is_table(task) else []
    )
    if numbers:
        forest = RandomForestClassifier(50, min_samples_leaf=3, random_state=0).fit(
            source[numbers], source["label"]
        )
        for kind, pick in (("most", np.argmax), ("least", np.argmin)):
            name = numbers[pick(forest.feature_importances_)]
            found[f"the {kind} telling column moved"] = half.assign(
                **{name: half[name] + MOVE * half[name].std()}
            )
    return found


def measure(task: Path) -> dict[str, dict[str, float]]:
    source, target = (pd.read_csv(each, converters={"label": str}) for each in files(task))
    target = target.sample(frac=1, random_state=0)
    outcome = shiftlab.adapt(
        source, target[::2].drop(columns="label"), OUT / task.name, label="label", force=True
    )
    found = {}
    for name, batch in batches(task, source, target[1::2]).items():
        result = shiftlab.check(outcome, batch.drop(columns="label")).result
        accuracy, guess = np.mean(outcome.predict(batch, anyway=True) == batch["label"]), result["estimate"]
        found[name] = {
            "holds": float(result["holds"]),
            "estimate's error": float(abs(guess["accuracy"] - accuracy)),
            "range holds": float(guess["low"] <= accuracy <= guess["high"]),
            "width": guess["high"] - guess["low"],
        }
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if not (tasks := find_tasks(list(map(Path, sys.argv[1:])))):
        print(__doc__, "Usage: checking.py TASKS", sep="\n")
        sys.exit()
    results = [remembered(OUT / f"{task.name}.json", partial(measure, task)) for task in tasks]
    runs = pd.concat(pd.DataFrame(each).T for each in results).groupby(level=0)
    print(
        "Means, all times 100.", (100 * runs.mean()).round(1).assign(tasks=runs.size()).to_string(), sep="\n"
    )
