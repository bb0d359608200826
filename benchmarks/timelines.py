"""Whether `shiftlab check` gives an alarm when a model has got worse, on real tables over time.

Name a folder with an index.csv of `name` and `positive`. Each name is a folder with a labelled source, target
and batch_*. A batch is harmed if, against the target, its accuracy or AUC fell by 5 points or its recall by
15, and by more than chance. It is fine if accuracy and AUC each fell by less than 2.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import files
from sklearn.metrics import roc_auc_score

import shiftlab
from shiftlab.adapting.outcome import Outcome

HARM, FINE, CHANCE = pd.Series({"accuracy": 0.05, "auc": 0.05, "recall": 0.15}), 0.02, 1.645
LABELS, DRAWS = 50, 3


def truth(outcome: Outcome, rows: pd.DataFrame, positive: str | None) -> pd.DataFrame:
    """Each measure's value, and its variance."""
    found, named = outcome.predict_proba(rows, anyway=True), outcome.predict(rows, anyway=True)
    is_class = rows["label"].to_numpy()[:, None] == outcome.classes
    ranked = [at for at, name in enumerate(outcome.classes) if positive in (None, name)]
    ranked = [at for at in ranked if 3 <= is_class[:, at].sum() <= len(rows) - 3]
    auc = np.mean([roc_auc_score(is_class[:, at], found[:, at]) for at in ranked]) if ranked else np.nan
    events = (rows["label"] == positive).to_numpy()
    recall = np.mean(named[events] == positive) if events.any() else np.nan
    values = pd.Series({"accuracy": np.mean(named == rows["label"]), "auc": auc, "recall": recall})
    counts = [len(rows), 2 * events.sum() if positive else len(rows), events.sum()]
    return pd.DataFrame({"value": values, "variance": values * (1 - values) / np.maximum(counts, 1)})


def checked(folder: Path, positive: str | None) -> list[dict]:
    rule = {} if positive is None else {"positive": positive, "recall": 0.7}
    outcome, found = shiftlab.adapt(*files(folder), target_labels="ignore", **rule), []
    target, *batches = (
        pd.read_csv(each, converters={"label": str})
        for each in (files(folder)[1], *sorted(folder.glob("batch*")))
    )
    before = truth(outcome, target, positive)
    for batch in batches:
        now = truth(outcome, batch, positive)
        fall, chance = before["value"] - now["value"], CHANCE * np.sqrt(before["variance"] + now["variance"])
        state = "neither" if (fall[["accuracy", "auc"]] >= FINE).any() else "fine"
        state = "harmed" if (fall > np.maximum(HARM, chance)).any() else state
        for labels, seed in [(0, 0), *((LABELS, each) for each in range(DRAWS))]:
            given = batch.assign(label=batch["label"].sample(labels, random_state=seed))
            result, accuracy = shiftlab.check(outcome, given).result, now["value"]["accuracy"]
            guess = result["estimate"]
            found.append(
                {
                    "labels": labels,
                    "state": state,
                    "alarm": not result["holds"],
                    "error": abs(guess["accuracy"] - accuracy),
                    "range holds": guess["low"] <= accuracy <= guess["high"],
                    "width": guess["high"] - guess["low"],
                }
            )
    return found


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print(__doc__)
        sys.exit()
    warnings.simplefilter("ignore")
    index = pd.read_csv(Path(sys.argv[1], "index.csv"), dtype=str, na_filter=False)
    runs = pd.DataFrame(
        [
            each
            for row in index.itertuples()
            for each in checked(Path(sys.argv[1], row.name), row.positive or None)
        ]
    )
    print(runs.groupby(["labels", "state"])["alarm"].agg(["sum", "count", "mean"]).round(2).to_string())
    print((100 * runs.groupby("labels")[["error", "range holds", "width"]].mean()).round(1).to_string())
