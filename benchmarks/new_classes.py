"""Takes one class out of each task's source: is it noticed in the target, and learnt from five labels?

Name folders of tasks in CSV files, as for adapt_tasks.py. The classes are taken in turn from task to task.
"""

import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from _tasks import adapt, files, find_tasks
from sklearn.metrics import roc_auc_score

LABELS = 5


def measure(task: Path, turn: int, folder: Path) -> dict[str, float] | None:
    source, target = (pd.read_csv(each, dtype=str, na_filter=False) for each in files(task))
    counts = target["label"].value_counts().sort_index()
    candidates = counts.index[(counts > 4 * LABELS) & (counts < len(target) / 2)]
    if source["label"].nunique() < 3 or not len(candidates):
        return None
    is_new = target["label"] == (name := candidates[turn % len(candidates)])
    paths = folder / "source.csv", folder / "target.csv"
    source[source["label"] != name].to_csv(paths[0], index=False)
    target.drop(columns="label").to_csv(paths[1], index=False)
    before = adapt(*paths)
    taught = target.index[is_new].to_series().sample(LABELS, random_state=0)
    typed = f"{name} (a new class)"  # "offline" beside "online" would be refused as a slip
    after = adapt(*paths, labels=pd.DataFrame({"row": taught + 1, "label": typed}))
    hits = (after.predictions["prediction"] == target["label"].mask(is_new, typed)).drop(taught)
    return {
        "AUC": roc_auc_score(is_new, before.predictions["unfamiliar"]),
        "announced": before.result["assessment"]["unfamiliar"] > 0,
        "accuracy": np.mean(before.predictions["prediction"] == target["label"]),
        "with the labels": hits.mean(),
        "the class's recall": hits[is_new].mean(),
    }


if __name__ == "__main__":
    if not (tasks := find_tasks(list(map(Path, sys.argv[1:])))):
        print(__doc__)
        sys.exit()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        found = {
            (task.parent.name, task.name): measure(task, turn, Path(folder))
            for turn, task in enumerate(tasks)
        }
    table = 100 * pd.DataFrame({key: each for key, each in found.items() if each}).T.astype(float)
    groups = table.groupby(level=0)
    print(
        table.round(1).to_string(), groups.mean().round(1).assign(tasks=groups.size()).to_string(), sep="\n"
    )
