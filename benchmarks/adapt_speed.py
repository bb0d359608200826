"""The whole `shiftlab adapt` command on some tables, against a script that only fits the same members."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from _timing import best_of, run

BARE = """
import sys
import torch
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

source, target = (pd.read_csv(path) for path in sys.argv[1:])
rows = pd.get_dummies(pd.concat([source, target]).drop(columns="label")).astype(float)
rows = ((rows - rows.mean()) / rows.std()).fillna(0).to_numpy()
forests = [kind(60, min_samples_leaf=2) for kind in (RandomForestClassifier, ExtraTreesClassifier)]
for member in (LogisticRegression(), LogisticRegression(class_weight="balanced"), *forests):
    member.fit(rows[: len(source)], source["label"]).predict_proba(rows[len(source) :])
"""


def adapt(files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run("adapt", *files, "--out", folder)


if __name__ == "__main__":
    for task in map(Path, sys.argv[1:]):
        files = [next(task.glob(f"{role}.*")) for role in ("source", "target")]
        bare = partial(subprocess.run, [sys.executable, "-c", BARE, *files], check=True, capture_output=True)
        times = best_of(3, {"bare": bare, "adapt": partial(adapt, files)})
        print(f"{task.name}: {times['adapt']:.1f} s, {times['adapt'] / times['bare']:.2f}x the bare script")
