"""GDSDA where its paper tested it: a weak teacher, one label and 10 or 20 unlabelled rows a class.

It needs office_caltech_surf/*_SURF_L10.mat (Gong et al. 2012) under SHIFTLAB_DATA_DIR.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import run
from scipy.io import loadmat, savemat
from surf_pairs import DOMAINS, path

TARGETS = ("amazon", "Caltech10")
"""The other two have too few rows."""
DRAWS = 10
OUTPUT_DIR = Path("outputs/weak_teacher")


def write(file: Path, arrays: dict, rows: np.ndarray) -> Path:
    if not file.exists():  # a .mat file holds its date, so a new one would be other data
        file.parent.mkdir(parents=True, exist_ok=True)
        savemat(file, {name: arrays[name][rows] for name in ("fts", "labels")})
    return file


def results(target: str, unlabeled: int) -> list[dict]:
    """Half of the target is tested, and each draw comes from the other half."""
    arrays, folder = loadmat(path(target)), OUTPUT_DIR / target / str(unlabeled)
    rows = pd.DataFrame({"label": arrays["labels"].ravel()})
    test = rows.groupby("label").sample(frac=0.5, random_state=0).index
    pool = rows.drop(test).groupby("label")
    draws = (
        write(folder / f"draw{seed}.mat", arrays, pool.sample(unlabeled + 1, random_state=seed).index)
        for seed in range(DRAWS)
    )
    run(
        *("-m", "scenario=custom", "scenario.shots=1", f"output_dir={folder}"),
        "scenario.source=" + ",".join(f"'{path(name)}'" for name in DOMAINS if name != target),
        "scenario.target=" + ",".join(f"'{each}'" for each in draws),
        f"scenario.test={write(folder / 'test.mat', arrays, test)}",
        "method=teacher_only,no_transfer,gdsda,gdsda_grid,gdsda_plus",
        *("evidence=false", "threads=1", "wandb.mode=disabled"),
    )
    return [json.loads(file.read_bytes()) for file in folder.rglob("result.json")]


if __name__ == "__main__":
    if "SHIFTLAB_DATA_DIR" not in os.environ or not path("dslr").is_file():
        print(__doc__)
        sys.exit()
    table = pd.DataFrame(
        {
            "unlabelled": unlabeled,
            "method": each["method"],
            "accuracy": each["metrics"]["target_test_accuracy"],
        }
        for target in TARGETS
        for unlabeled in (10, 20)
        for each in results(target, unlabeled)
    )
    print((100 * table.pivot_table("accuracy", "unlabelled", "method")).round(1))
