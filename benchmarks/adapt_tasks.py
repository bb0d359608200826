"""`shiftlab.adapt` beside unadapted models and skada, on any folder of tasks.

A task is a sub-folder with `source` and `target`: tables, feature files or folders of images, all labelled.
Runs are kept under --out, so repeating the command resumes it.
"""

import argparse
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from _tasks import adapt, files, find_tasks, log_loss, plain_average, read_task, remembered
from sklearn.linear_model import LogisticRegression

from shiftlab.data.rows import dense

SKADA = {"skada_subspace": "SubspaceAlignment", "skada_coral": "CORAL"}
ONE_SEED = ("logistic", "boosted_trees", *SKADA)  # on small tasks, these draw no random numbers
NOTABLE = 1


class Trial(NamedTuple):
    source: Path
    target: Path
    test: Path
    seed: int
    out: Path


def trial(task: Path, options: argparse.Namespace, seed: int, out: Path) -> Trial:
    """With labels, those target rows keep theirs, and the other rows are the test."""
    source, target = files(task)
    if not options.labels and not options.random_labels:
        return Trial(source, target, target, seed, out)
    table = pd.read_csv(target, dtype=str, na_filter=False)
    labels = table["label"].sample(frac=1, random_state=seed)
    quota = labels.groupby(labels).cumcount() < np.minimum(
        options.labels, labels.map(labels.value_counts()) // 2
    )
    kept = (quota | (np.arange(len(table)) < options.random_labels)).sort_index()
    out.mkdir(parents=True, exist_ok=True)
    table.assign(label=table["label"].where(kept, "")).to_csv(out / "target.csv", index=False)
    table[~kept].to_csv(out / "test.csv", index=False)
    return Trial(source, out / "target.csv", (out / "test.csv").absolute(), seed, out)


def by_shiftlab(method: str, run: Trial) -> dict[str, float]:
    settings = {} if method == "adapt" else {"method": method}
    settings |= {} if run.test == run.target else {"scenario.test": run.test}
    outcome = adapt(run.source, run.target, run.out / method, seed=run.seed, settings=settings)
    metrics, names = outcome.result["metrics"], outcome.result["class_names"]
    accuracy, guess = metrics["target_test_accuracy"], outcome.result["assessment"]["without_labels"]
    found = {"accuracy": accuracy, "balanced": metrics["target_test_macro_accuracy"]}
    found |= {"teacher": metrics["teacher_test_accuracy"]} if "teacher_test_accuracy" in metrics else {}
    if run.test != run.target and method == "adapt":
        # The test's labels would become the estimate, so this run has only those that a user would have.
        guess = adapt(run.source, run.target, seed=run.seed).estimate
    if method == "adapt":
        found["estimate's error"] = abs(guess["accuracy"] - accuracy)
        found |= {
            "range holds": guess["low"] <= accuracy <= guess["high"],
            "width": guess["high"] - guess["low"],
        }
    predicted = pd.read_csv(outcome.folder / "test_predictions.csv").filter(like="probability_").to_numpy()
    if predicted.size:
        labels = read_task(run.source, run.target, "target" if run.test == run.target else run.test)[
            0
        ].truth.test.labels
        found["log loss"] = log_loss(predicted, np.eye(len(names))[labels])
    return found


def by_plain_average(method: str, run: Trial) -> dict[str, float]:
    """Its estimate is its mean confidence."""
    source, test = (pd.read_csv(each, converters={"label": str}) for each in (run.source, run.test))
    model = plain_average(source, run.seed)
    found, right = model.predict_proba(test), test["label"].to_numpy()[:, None] == model.classes_
    hits = pd.Series(right[np.arange(len(test)), found.argmax(1)])
    return {
        "accuracy": hits.mean(),
        "balanced": hits.groupby(test["label"]).mean().mean(),
        "estimate's error": abs(found.max(1).mean() - hits.mean()),
        "log loss": log_loss(found, right),
    }


def by_skada(method: str, run: Trial) -> dict[str, float]:
    """Over logistic regression, on the features that `adapt` gets."""
    import skada

    split, _ = read_task(run.source, run.target, "target" if run.test == run.target else run.test)
    source, target, test = split.training.source, split.training.target, split.truth.test
    # Its default, one component for each column, fails where there are fewer rows.
    sizes = {"n_components": min(len(source), *target.inputs.shape)} if method == "skada_subspace" else {}
    model = getattr(skada, SKADA[method])(LogisticRegression(max_iter=1000), **sizes)
    model.fit(
        np.concatenate([dense(source.inputs), dense(target.inputs)]).astype(float),
        np.concatenate([source.labels, np.full(len(target), -1)]),
        sample_domain=np.repeat([1, -2], [len(source), len(target)]),
    )
    predicted = model.predict(dense(test.inputs).astype(float), sample_domain=np.full(len(test), -2))
    hits = pd.Series(predicted == test.labels)
    return {"accuracy": hits.mean(), "balanced": hits.groupby(test.labels).mean().mean()}


def on_unseen_rows(method: str, run: Trial) -> dict[str, float]:
    """Adapts to each half of a table's rows. `accuracy` is on the other half, and `seen` on the same one."""
    table = pd.read_csv(run.target, dtype=str, na_filter=False).sample(frac=1, random_state=run.seed)
    halves, found = (table[::2], table[1::2]), {"seen": 0.0, "accuracy": 0.0}
    paths = [run.out / f"half{index}.csv" for index in range(2)]
    run.out.mkdir(parents=True, exist_ok=True)
    for half, path in zip(halves, paths, strict=True):
        half.to_csv(path, index=False)
    for half, seen, unseen in zip(halves, paths, paths[::-1], strict=True):
        outcome = adapt(
            run.source, seen, seed=run.seed, target_labels="ignore", settings={"scenario.test": unseen}
        )
        found["seen"] += np.mean(outcome.predictions["prediction"].to_numpy() == half["label"]) / 2
        found["accuracy"] += outcome.result["metrics"]["target_test_accuracy"] / 2
    return found


MEASURES = {"plain_average": by_plain_average, "unseen": on_unseen_rows} | dict.fromkeys(SKADA, by_skada)


def measure(task: Path, options: argparse.Namespace, method: str, seed: int, out: Path) -> dict[str, float]:
    return MEASURES.get(method, by_shiftlab)(method, trial(task, options, seed, out))


def report(runs: pd.DataFrame) -> None:
    by_task = 100 * runs.groupby(["task", "method"], sort=False).mean().drop(columns="seed").astype(float)
    accuracy, summary = by_task["accuracy"].unstack(sort=False), by_task.groupby("method", sort=False).mean()
    seeds = 100 * runs.groupby(["method", "seed"])["accuracy"].mean()
    summary["deviation over seeds"] = seeds.groupby("method").std()
    baseline = next((each for each in ("plain_average", "logistic") if each in accuracy), accuracy.columns[0])
    gains = accuracy.sub(accuracy[baseline], axis=0)
    summary["wins"], summary["losses"] = (gains > NOTABLE).sum(), (gains < -NOTABLE).sum()
    summary["losses over 3"], summary["worst"] = (gains < -3).sum(), gains.min()
    if "teacher" in by_task:
        summary["worst against teacher"] = (by_task["accuracy"] - by_task["teacher"]).groupby("method").min()
    print(accuracy.round(1).to_string(), f"\nMeans over {len(accuracy)} tasks, all times 100.", sep="\n")
    print(f"A win or a loss is more than {NOTABLE} point from {baseline}.")
    print(summary.round(1).T.to_string(na_rep=""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="*", help="a folder of tasks, or the tasks themselves")
    parser.add_argument("--out", type=Path, default=Path("outputs/.adapt_tasks"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--labels", type=int, default=0, help="target labels a class; for CSV files")
    parser.add_argument("--random-labels", type=int, default=0, help="target labels in all; for CSV files")
    parser.add_argument(
        "--methods",
        default=",".join(["adapt", "plain_average", "boosted_trees", *SKADA]),
        help="these, any method of shiftlab, or `unseen` for adapt on rows that it never saw. "
        "With plain_average, only the tables among the tasks are run",
    )
    options = parser.parse_args()
    methods, runs = options.methods.split(","), []
    warnings.simplefilter("ignore")
    for task in find_tasks(options.tasks, "plain_average" in methods):
        print(task.name, file=sys.stderr)
        labels = f"labels{options.labels}_random{options.random_labels}"
        for method in methods:
            once = method in ONE_SEED and not options.labels and not options.random_labels
            for seed in range(1 if once else options.seeds):
                out = options.out / task.resolve().parent.name / task.name / f"{labels}_seed{seed}"
                found = remembered(out / f"{method}.json", partial(measure, task, options, method, seed, out))
                runs.append({"task": task.name, "method": method, "seed": seed, **found})
    if runs:
        report(pd.DataFrame(runs))
    else:
        print("No tasks were named; see --help")


if __name__ == "__main__":
    main()
