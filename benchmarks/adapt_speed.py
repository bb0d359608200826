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
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

source, target = (pd.read_csv(path) for path in sys.argv[1:])
rows = pd.get_dummies(pd.concat([source, target]).drop(columns="label")).astype(float)
rows = ((rows - rows.mean()) / rows.std()).fillna(0).to_numpy()
for fold in range(3):
    kept = source.index[source.index % 3 != fold]
    for member in (
        LogisticRegression(max_iter=300),
        ExtraTreesClassifier(30, min_samples_leaf=2, max_features=0.3),
        MLPClassifier((64,), batch_size=128, max_iter=min(100, 40_000 // len(kept)), tol=0),
        HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=8, max_bins=63),
    ):
        member.fit(rows[kept], source["label"][kept]).predict_proba(rows[len(source) :])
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
