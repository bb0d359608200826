"""Validation accuracy after so many seconds, on SVHN to MNIST. Finished runs in outputs/ are reused."""

import json
from pathlib import Path

import pandas as pd
from _timing import run

METHODS = ("dann", "atda", "atda_plus")
SECONDS = (120, 180, 240, 300, 360)


def course(folder: Path) -> dict[object, float]:
    curves = pd.read_csv(folder / "curves.csv").set_index("seconds")["target_validation_accuracy"] * 100
    return {**curves.asof(list(map(float, SECONDS))), "final": curves.iloc[-1], "seconds": curves.index[-1]}


if __name__ == "__main__":
    run("-m", "scenario=svhn_mnist", f"method={','.join(METHODS)}", "threads=1", "wandb.mode=disabled")
    rows = {}
    for method in METHODS:
        for path in Path("outputs/svhn_mnist", method).glob("*/seed0/result.json"):
            if sorted(json.loads(path.read_bytes())["overrides"]) == [
                f"method={method}",
                "scenario=svhn_mnist",
            ]:
                rows[method] = course(path.parent)
    print(pd.DataFrame(rows).T.round(1).to_string())
