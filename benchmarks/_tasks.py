"""Folders of tasks. A task is a sub-folder with a `source` and a `target`, both labelled."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import shiftlab
from shiftlab.adapting.outcome import Outcome
from shiftlab.adapting.plan import plan_run
from shiftlab.committee.problem import Problem
from shiftlab.data.target import Target
from shiftlab.datamodules.splitting.split import Split
from shiftlab.experiments.specs.run import RunSpec


def files(task: Path) -> list[Path]:
    return [next(task.glob(f"{role}*")) for role in ("source", "target")]


def is_table(task: Path) -> bool:
    """Of numbers and categories, in CSV files."""
    source = files(task)[0]
    return ".csv" in source.suffixes and not {"text", "image"} & set(pd.read_csv(source, nrows=0))


def find_tasks(paths: list[Path], tables_only: bool = False) -> list[Path]:
    found = [task for path in paths for task in (path, *sorted(path.glob("*/"))) if any(task.glob("source*"))]
    return [task for task in found if not tables_only or is_table(task)]


def label_of(source: Path) -> str | None:
    return "label" if ".csv" in source.suffixes else None


def adapt(source: Path, *arguments: Any, **options: Any) -> Outcome:
    return shiftlab.adapt(source, *arguments, label=label_of(source), **options)


def read_task(source: Path, target: Path, test: Path | str = "target") -> tuple[Split, list[str]]:
    """The rows as `adapt` reads them, and the classes."""
    paths = {"source": str(source.absolute()), "target": str(target.absolute()), "test": str(test)}
    plan = plan_run({"scenario": paths | {"label": label_of(source)}}, (), {})
    return plan.scenario.split(RunSpec.parse(plan.config).store, 0, True), plan.scenario.class_names


def problem_of(task: Path) -> tuple[Problem, np.ndarray]:
    """What `adapt` gives its committee, and the target's true classes. A row without one has -1."""
    split, names = read_task(*files(task))
    data = split.training
    return Problem(data.source, data.target, data.blocks, Target.of(names)), split.truth.target_labels


def plain_columns(inputs: pd.DataFrame) -> ColumnTransformer:
    numbers = inputs.select_dtypes("number").columns
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (MissingIndicator(error_on_new=False), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), inputs.columns.difference(numbers)),
    )


def plain_average(source: pd.DataFrame, seed: int) -> Pipeline:
    """Logistic regression and a forest, as scikit-learn alone gives them. Nothing is adapted."""
    inputs = source.drop(columns="label")
    forest = RandomForestClassifier(200, min_samples_leaf=3, random_state=seed)
    both = VotingClassifier([("line", LogisticRegression(max_iter=1000)), ("forest", forest)], voting="soft")
    return make_pipeline(plain_columns(inputs), both).fit(inputs, source["label"])


def log_loss(probabilities: np.ndarray, right: np.ndarray) -> float:
    """`right` marks each row's class. A class that the model lacks counts as a chance of one in a million."""
    return float(-np.log((probabilities * right).sum(1).clip(1e-6)).mean())


def remembered(path: Path, measure: Callable[[], dict]) -> dict:
    if not path.is_file():
        found = measure()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found))
    return json.loads(path.read_text())
