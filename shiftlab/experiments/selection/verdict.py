"""Whether a candidate beats the model in use, from predictions for the same labelled rows."""

from typing import Any

import numpy as np

from shiftlab.assessment.intervals import paired_interval
from shiftlab.experiments.report.grids import Grid, Text


def judge(
    predictions: dict[str, np.ndarray], labels: np.ndarray, class_names: list[str], reference: str
) -> tuple[list[Grid], str, str]:
    """The tables, the best candidate that can be refitted, and the verdict."""
    from sklearn.metrics import f1_score

    right = {name: predicted == labels for name, predicted in predictions.items()}
    present = np.unique(labels)
    summary = [["", "accuracy", "macro-F1", f"minus {reference} [95% interval]"]]
    for name, predicted in predictions.items():
        low, high = paired_interval(right[name], right[reference])
        difference = right[name].mean() - right[reference].mean()
        gain = f"{100 * difference:+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]"
        f1 = f1_score(labels, predicted, labels=present, average="macro", zero_division=0)
        summary.append(
            [name, f"{100 * right[name].mean():.1f}", f"{100 * f1:.1f}", "" if name == reference else gain]
        )
    recalls = [["", "rows", *predictions]]
    for label, name in enumerate(class_names):
        own = labels == label
        recalls.append(
            [
                name,
                str(own.sum()),
                *(f"{100 * each[own].mean():.0f}" if own.any() else "" for each in right.values()),
            ]
        )

    best = max((name for name in right if name != "current"), key=lambda name: right[name].mean())
    # The best of several looks better than it is, so its interval is widened for all of them (Bonferroni).
    low, _ = paired_interval(right[best], right[reference], 1 - 0.05 / max(1, len(right) - 1))
    if best != reference and low > 0:
        verdict = f"{best} beats {reference}, by at least {100 * low:.1f} points, allowing for the pick."
    else:
        verdict = f"There is no evidence of a gain over {reference} in these {len(labels)} labelled rows."
    if best != reference and low <= 0 < paired_interval(right[best], right[reference])[0]:
        verdict += f" {best}'s lead could come from picking the best of several; more labels would tell."
    notes = [f"Cross-validated over {len(labels)} labelled target rows, which must be a random sample."]
    tables: Any = (("Should I ship this? In %", notes, summary), ("Recall of each class, %", [], recalls))
    return (
        [
            Grid(title, above, [[Text(cell) for cell in line] for line in lines])
            for title, above, lines in tables
        ],
        best,
        verdict,
    )
