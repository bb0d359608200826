"""What each of the committee's rules gives: it is taken out, and the tasks are run again.

Name folders of tasks, as for adapt_tasks.py. Results are kept under --out, so a repeat resumes.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
from _tasks import find_tasks, is_table, log_loss, problem_of, remembered

from shiftlab import CommitteeClassifier
from shiftlab.committee import classifier, members, names, rescaling, space, tables
from shiftlab.committee.problem import Problem
from shiftlab.committee.stages import Chain, probabilities
from shiftlab.data.rows import Rows


def without_member(name: str) -> Any:
    def others(*arguments: Any) -> members.Members:
        return [each for each in members.usual_members(*arguments) if each[0] != name]

    return patch.object(classifier, "usual_members", others)


def under_the_sources_shares(scales: rescaling.Scales, _: Any, found: Any, source: Rows, target: Rows) -> Any:
    return scales.matching(source, np.bincount(source.labels, minlength=found.shape[1]) / len(source), target)


TABLE_RULES = {
    **{name: without_member(name) for name in ("logistic regression", "extra trees")},
    **{name: without_member(name) for name in ("neural network", "boosted trees")},
    "calibrated members": patch.object(members, "SHARPENING", 0),
    "say by merit": patch.object(members, "EARNED", 0),
    "rescaling": patch.object(rescaling, "FEWEST_VALUES", np.inf),
    "only columns with many values": patch.object(rescaling, "FEWEST_VALUES", 0),
    "estimated class shares": patch.object(rescaling.Scales, "estimated", under_the_sources_shares),
    "a say for closer rows": patch.object(tables, "mended_distance", lambda *_: 0.0),
    "only for clearly closer rows": patch.object(tables, "CLEARLY_CLOSER", (0, 1)),
    "a say for surer rows": patch.object(tables, "SURER_SAY", 0),
    "tempering the vote": patch.object(tables.View, "tempering", lambda _: Chain([])),
    "leaning towards predicted shares": patch.object(tables, "LEAN", 0),
}
EMBEDDING_RULES = {
    "self-training": patch.object(space, "KEPT_SHARES", ()),
    "neighbours": patch.object(space, "REACH", 0),
    "class names": patch.object(names.Names, "of", lambda *_: None),
    "centring a distant target": patch.object(space.Space, "shift", 0),
    "leaving a near target as it is": patch.object(space.Space, "shift", 1),
}


def trained_once() -> Callable[..., Any]:
    """Most rules leave the members as they are."""
    train, kept = members.fitted, {}

    def fitted(estimator: Any, rows: Rows, class_count: int) -> Any:
        key = joblib.hash((estimator, rows))
        if key not in kept:
            kept[key] = train(estimator, rows, class_count)
        return kept[key]

    return fitted


def scored(problem: Problem, truth: np.ndarray) -> list[float]:
    known = np.flatnonzero(truth >= 0)
    found = probabilities(CommitteeClassifier().fit_encoded(problem).fit_.model, problem.target.inputs[known])
    right = np.eye(problem.label.count)[truth[known]]
    return [100 * np.mean(found.argmax(1) == truth[known]), log_loss(found, right)]


def gains(task: Path) -> dict[str, list[float]]:
    """Each rule's gain in accuracy, and how far it lowers the log loss."""
    problem, truth = problem_of(task)
    with patch.object(members, "fitted", trained_once()):
        (accuracy, loss), found = scored(problem, truth), {}
        for rule, taken_out in (TABLE_RULES if is_table(task) else EMBEDDING_RULES).items():
            with taken_out:
                accuracy_without, loss_without = scored(problem, truth)
            found[rule] = [accuracy - accuracy_without, loss_without - loss]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="*")
    parser.add_argument("--out", type=Path, default=Path("outputs/.rules"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = [
        (rule, *gain)
        for task in find_tasks(options.tasks)
        for rule, gain in remembered(options.out / f"{task.name}.json", partial(gains, task)).items()
    ]
    if not rows:
        print("No tasks were named; see --help")
        return
    rules = pd.DataFrame(rows, columns=["rule", "accuracy", "log loss"]).groupby("rule", sort=False)
    print(rules.agg(["count", "mean", "sem", "min", "max"]).round(3).to_string())


if __name__ == "__main__":
    main()
