"""GDSDA where its paper tested it: a weak teacher, one label and 10 or 20 unlabelled rows a class.

It needs office_caltech_surf/*_SURF_L10.mat (Gong et al. 2012) under SHIFTLAB_DATA_DIR.
"""

import json
import os
import sys
from pathlib import Path

import pandas as pd
from _timing import run
from surf_pairs import DOMAINS, path

TARGETS = ("amazon", "Caltech10")
"""The other two have too few rows."""
OUTPUT_DIR = Path("outputs/weak_teacher")


def results(target: str) -> list[dict]:
    sources = ",".join(f"'{path(name)}'" for name in DOMAINS if name != target)
    run(
        *("-m", "scenario=custom", f"scenario.source={sources}", f"scenario.target={path(target)}"),
        *("scenario.test=target", "scenario.shots=1", "scenario.unlabeled_per_class=10,20", "seed=range(10)"),
        "method=teacher_only,no_transfer,gdsda,gdsda_grid,gdsda_plus",
        *("evidence=false", "threads=1", "wandb.mode=disabled", f"output_dir={OUTPUT_DIR / target}"),
    )
    return [json.loads(file.read_bytes()) for file in (OUTPUT_DIR / target).rglob("result.json")]


if __name__ == "__main__":
    if "SHIFTLAB_DATA_DIR" not in os.environ or not path("dslr").is_file():
        print(__doc__)
        sys.exit()
    table = pd.DataFrame(
        {
            "unlabelled": each["settings"]["scenario"]["unlabeled_per_class"],
            "method": each["method"],
            "seed": each["seed"],
            "accuracy": 100 * each["metrics"]["target_test_accuracy"],
        }
        for target in TARGETS
        for each in results(target)
    )
    draws = table.groupby(["unlabelled", "method", "seed"])["accuracy"].mean()
    print(draws.groupby(level=[0, 1]).agg(["mean", "std"]).round(1))
