"""`shiftlab.adapt` beside logistic regression, boosted trees and skada, on any folder of tasks.

A task is a sub-folder with `source` and `target`: tables, feature files or folders of images, all labelled.
Every method gets the same features. Runs are kept under --out, so repeating the command resumes it.
"""

import argparse
import json
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import LogisticRegression

import shiftlab
from shiftlab.datamodules.rows import dense
from shiftlab.models.metrics import classification_report
from shiftlab.specs.run import RunSpec
from shiftlab.specs.scenarios import build_scenario

SKADA = {"skada_subspace": "SubspaceAlignment", "skada_coral": "CORAL"}
ONE_SEED = ("logistic", "boosted_trees", *SKADA)  # on small tasks, these draw no random numbers


def files(task: Path) -> list[Path]:
    return [next(task.glob(f"{role}*")) for role in ("source", "target")]


def with_labels(target: Path, count: int, seed: int, out: Path) -> tuple[Path, Path]:
    """A table in which up to `count` rows of each class, and at most half, keep their label; and the rest."""
    table = pd.read_csv(target, dtype=str, na_filter=False)
    classes = table.sample(frac=1, random_state=seed).groupby("label")["label"]
    kept = (classes.cumcount() < np.minimum(count, classes.transform("size") // 2)).sort_index()
    out.mkdir(parents=True, exist_ok=True)
    table.assign(label=table["label"].where(kept, "")).to_csv(out / "target.csv", index=False)
    table[~kept].to_csv(out / "test.csv", index=False)
    return out / "target.csv", out / "test.csv"


def by_shiftlab(task: Path, out: Path, seed: int, method: str, labels: int) -> dict[str, float]:
    (source, target), settings = files(task), {} if method == "adapt" else {"method": method}
    if labels:
        target, test = with_labels(target, labels, seed, out / "inputs")
        settings["scenario.test"] = test
    metrics = shiftlab.adapt(source, target, out / method, seed=seed, settings=settings).result["metrics"]
    found = {"accuracy": metrics["target_test_accuracy"], "balanced": metrics["target_test_macro_accuracy"]}
    return found | (
        {"teacher": metrics["teacher_test_accuracy"]} if "teacher_test_accuracy" in metrics else {}
    )


def by_skada(task: Path, out: Path, seed: int, method: str, labels: int) -> dict[str, float]:
    import skada

    by_shiftlab(task, out, seed, "logistic", labels)
    spec = RunSpec.parse(yaml.safe_load((out / "logistic" / "config.yaml").read_bytes()))
    scenario = build_scenario(spec)
    split = scenario.split(spec.store, seed, with_source=True)
    source, target, test = split.training.source, split.training.target, split.truth.test
    model = getattr(skada, SKADA[method])(LogisticRegression(max_iter=1000))
    model.fit(
        np.concatenate([dense(source.inputs), dense(target.inputs)]).astype(float),
        np.concatenate([source.labels, np.full(len(target), -1)]),
        sample_domain=np.repeat([1, -2], [len(source), len(target)]),
    )
    predicted = model.predict(dense(test.inputs).astype(float), sample_domain=np.full(len(test), -2))
    accuracy, balanced, _ = classification_report(np.eye(len(scenario.class_names))[predicted], test.labels)
    return {"accuracy": accuracy, "balanced": balanced}


def on_unseen_rows(task: Path, out: Path, seed: int, method: str, labels: int) -> dict[str, float]:
    """Adapts to each half of a table's rows. `accuracy` is on the other half, and `seen` on the same one."""
    source, target = files(task)
    table = pd.read_csv(target, dtype=str, na_filter=False).sample(frac=1, random_state=seed)
    halves, found = (table[::2], table[1::2]), {"seen": 0.0, "accuracy": 0.0}
    paths = [out / f"half{index}.csv" for index in range(2)]
    out.mkdir(parents=True, exist_ok=True)
    for half, path in zip(halves, paths, strict=True):
        half.to_csv(path, index=False)
    for half, seen, unseen in zip(halves, paths, paths[::-1], strict=True):
        outcome = shiftlab.adapt(
            source, seen, seed=seed, target_labels="ignore", settings={"scenario.test": unseen}
        )
        found["seen"] += np.mean(outcome.predictions["prediction"].to_numpy() == half["label"]) / 2
        found["accuracy"] += outcome.result["metrics"]["target_test_accuracy"] / 2
    return found


def remembered(path: Path, measure: Callable[[], dict[str, float]]) -> dict[str, float]:
    if not path.is_file():
        found = measure()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found))
    return json.loads(path.read_text())


def report(runs: pd.DataFrame) -> None:
    by_task = 100 * runs.groupby(["task", "method"], sort=False).mean().drop(columns="seed")
    accuracy, summary = by_task["accuracy"].unstack(sort=False), by_task.groupby("method", sort=False).mean()
    seeds = 100 * runs.groupby(["method", "seed"])["accuracy"].mean()
    summary["deviation over seeds"] = seeds.groupby("method").std()
    if "logistic" in accuracy:
        gains = accuracy.sub(accuracy["logistic"], axis=0)
        summary["worst against logistic"] = gains.min()
        summary["tasks 3 below it"] = (gains < -3).sum()
    if "teacher" in by_task:
        summary["worst against teacher"] = (by_task["accuracy"] - by_task["teacher"]).groupby("method").min()
    print(accuracy.round(1).to_string(), f"\nMeans over {len(accuracy)} tasks, in percent", sep="\n")
    print(summary.round(1).to_string(na_rep=""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="*", help="a folder of tasks, or the tasks themselves")
    parser.add_argument("--out", type=Path, default=Path("outputs/.adapt_tasks"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--labels", type=int, default=0, help="target labels a class; for CSV files")
    parser.add_argument(
        "--methods",
        default=",".join(["adapt", "logistic", "boosted_trees", *SKADA]),
        help="these, any method of shiftlab, or `unseen` for adapt on rows that it never saw",
    )
    options = parser.parse_args()
    tasks = [
        task
        for path in options.tasks
        for task in (path, *sorted(path.glob("*/")))
        if any(task.glob("source*"))
    ]
    if not tasks:
        print("No tasks were named; see --help")
        return
    warnings.simplefilter("ignore")
    runs = []
    for task in tasks:
        print(task.name, file=sys.stderr)
        for method in options.methods.split(","):
            measure = by_skada if method in SKADA else on_unseen_rows if method == "unseen" else by_shiftlab
            for seed in range(1 if method in ONE_SEED and not options.labels else options.seeds):
                out = (
                    options.out
                    / task.resolve().parent.name
                    / task.name
                    / f"labels{options.labels}_seed{seed}"
                )
                found = remembered(
                    out / f"{method}.json", partial(measure, task, out, seed, method, options.labels)
                )
                runs.append({"task": task.name, "method": method, "seed": seed, **found})
    report(pd.DataFrame(runs))


if __name__ == "__main__":
    main()
