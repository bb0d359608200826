"""How well each signal of `evidence=all` tracks true accuracy, on reviews and surf_pairs.py's runs."""

import json
from pathlib import Path

import pandas as pd
from _timing import run

SIGNALS = [
    "reverse_validation_accuracy",
    "labeler_agreement",
    "labeler_coverage",
    "class_share_shift",
    "a_distance",
]
FOLDERS = {"reviews": Path("outputs/signals"), "SURF": Path("outputs/surf")}


def read(folder: Path) -> pd.DataFrame:
    results = [json.loads(file.read_bytes()) for file in folder.rglob("result.json")]
    return pd.DataFrame({"pair": str(each["settings"]["data"]), **each["metrics"]} for each in results)


def correlations(runs: pd.DataFrame) -> pd.DataFrame:
    """Spearman's, over all runs, and among the runs of one pair, which is the choice that a user faces."""
    columns = [*SIGNALS, "target_test_accuracy"]
    found = {"all runs": runs[columns].corr("spearman")}
    within = runs.groupby("pair")[columns].corr("spearman")
    found["within a pair"] = within.groupby(level=1).mean()
    return pd.DataFrame({name: table["target_test_accuracy"] for name, table in found.items()}).loc[SIGNALS]


if __name__ == "__main__":
    # The literal reading supplies runs that went wrong.
    options = ("-m", "scenario=glob(amazon_*)", "evidence=all", "threads=1", "wandb.mode=disabled")
    run(*options, "method=source_only,atda", f"output_dir={FOLDERS['reviews']}")
    run(*options, "method=atda", "budget=paper", f"output_dir={FOLDERS['reviews']}")
    for name, folder in FOLDERS.items():
        if len(runs := read(folder)):
            print(f"{name}, {len(runs)} runs\n{correlations(runs).round(2)}")
