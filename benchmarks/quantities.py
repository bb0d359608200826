"""`shiftlab.adapt` on quantities, beside an unadapted average of a ridge and a forest, skada and ADAPT.

A task is a sub-folder with a `source` and a `target` table, each with a column `value`. Without a folder, the
tasks are scikit-learn's diabetes data, divided by sex, age and weight. A ratio is the root mean squared error
over that of the plain average, on the target's rows without a label. Results are kept, so a repeat resumes.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from _tasks import files, find_tasks, plain_columns, remembered
from sklearn import config_context
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline

import shiftlab

LEVEL, VALUE = 0.9, "value"


class Trial(NamedTuple):
    source: pd.DataFrame
    target: pd.DataFrame
    """Only some of its rows have their value."""
    seed: int

    @property
    def inputs(self) -> pd.DataFrame:
        return self.target.drop(columns=VALUE)

    def encoded(self) -> tuple[np.ndarray, np.ndarray]:
        inputs = self.source.drop(columns=VALUE)
        columns = plain_columns(inputs).fit(inputs)
        return columns.transform(inputs), columns.transform(self.inputs)


def plain_average(rows: pd.DataFrame, seed: int) -> Pipeline:
    forest, inputs = (
        RandomForestRegressor(100, min_samples_leaf=3, random_state=seed),
        rows.drop(columns=VALUE),
    )
    both = VotingRegressor([("line", Ridge()), ("forest", forest)])
    return make_pipeline(plain_columns(inputs), both).fit(inputs, rows[VALUE])


def by_plain_average(run: Trial) -> pd.DataFrame:
    """Split conformal ranges: from the target's labels, or else from a quarter of the source."""
    model = judge = plain_average(run.source, run.seed)
    if not len(held := run.target.dropna(subset=VALUE)):
        held = run.source.sample(frac=0.25, random_state=run.seed)
        judge = plain_average(run.source.drop(held.index), run.seed)
    errors, found = np.abs(held[VALUE] - judge.predict(held)), model.predict(run.inputs)
    reach = np.quantile(errors, min(1, np.ceil((len(held) + 1) * LEVEL) / len(held)), method="inverted_cdf")
    return pd.DataFrame({"prediction": found, "low": found - reach, "high": found + reach})


def by_adapt(run: Trial) -> pd.DataFrame:
    return shiftlab.adapt(run.source, run.target, label=VALUE, task="regression", seed=run.seed).predictions


def by_adapting_the_average(run: Trial) -> pd.DataFrame:
    return shiftlab.adapt(
        plain_average(run.source, run.seed), run.target, label=VALUE, seed=run.seed
    ).predictions


def by_skada(run: Trial) -> pd.DataFrame:
    source, target = run.encoded()
    values = np.append(run.source[VALUE], np.full(len(target), np.nan))
    with config_context(enable_metadata_routing=True):  # importing skada would leave it on
        import skada

        model = skada.DiscriminatorReweight(Ridge().set_fit_request(sample_weight=True))
        model.fit(
            np.vstack([source, target]), values, sample_domain=np.repeat([1, -2], [len(source), len(target)])
        )
        return pd.DataFrame({"prediction": model.predict(target)})


def by_tradaboost(run: Trial) -> pd.DataFrame:
    from adapt.instance_based import TrAdaBoostR2

    (source, target), known = run.encoded(), run.target[VALUE].notna().to_numpy()
    model = TrAdaBoostR2(
        Ridge(), target[known], run.target[VALUE][known].to_numpy(), verbose=0, random_state=run.seed
    )
    return pd.DataFrame(
        {"prediction": model.fit(source, run.source[VALUE].to_numpy()).predict(target).ravel()}
    )


WITHOUT_LABELS = {"adapt": by_adapt, "skada, reweighted ridge": by_skada}
WITH_LABELS = {
    "adapt": by_adapt,
    "adapt, no source": by_adapting_the_average,
    "ADAPT, TrAdaBoostR2": by_tradaboost,
}


def scored(method: Callable[[Trial], pd.DataFrame], run: Trial, truth: pd.Series) -> dict[str, float]:
    tested = run.target[VALUE].isna().to_numpy()
    found, values = method(run)[tested], truth.to_numpy()[tested]
    scores = {"ratio": float(np.sqrt(np.mean(np.square(found["prediction"] - values))))}
    if "low" in found:
        outside = np.maximum(found["low"] - values, values - found["high"]).clip(0)
        scores["inside"] = float(np.mean(outside == 0))
        scores["interval score"] = float(np.mean(found["high"] - found["low"] + 2 / (1 - LEVEL) * outside))
    return scores


def results(
    name: str, source: pd.DataFrame, target: pd.DataFrame, options: argparse.Namespace
) -> Iterator[dict]:
    for labels, seed in [
        (0, 0),
        *((count, seed) for count in options.labels for seed in range(options.seeds)),
    ]:
        run = Trial(source, target.assign(**{VALUE: target[VALUE].sample(labels, random_state=seed)}), seed)
        methods, found = {"plain average": by_plain_average} | (WITH_LABELS if labels else WITHOUT_LABELS), {}
        for title, method in methods.items():
            with suppress(ImportError):  # a peer that is not installed is left out
                path = options.out / name / f"{title}, {labels} labels, seed {seed}.json"
                found[title] = remembered(path, partial(scored, method, run, target[VALUE]))
        for title, own in found.items():
            ratios = {key: own[key] / found["plain average"][key] for key in own.keys() - {"inside"}}
            yield {"labels": labels, "method": title, "task": name} | own | ratios


def tasks(paths: list[Path]) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    for task in find_tasks(paths):
        source, target = map(pd.read_csv, files(task))
        yield task.name, source, target
    if not paths:
        table = load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": VALUE})
        for name in ("sex", "age", "bmi"):
            is_high = table[name] > table[name].mean()
            yield f"diabetes_by_{name}", table[~is_high], table[is_high]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--labels", type=int, nargs="*", default=[10, 50])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("outputs/.quantities"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = pd.DataFrame([each for task in tasks(options.folders) for each in results(*task, options)])
    by_task = runs.groupby(["labels", "method", "task"]).mean()
    print(
        by_task["ratio"].unstack([0, 1]).drop(columns="plain average", level=1).round(2).to_string(),
        end="\n\n",
    )
    groups = by_task.groupby(level=[0, 1])
    summary = np.exp(np.log(by_task[["ratio", "interval score"]]).groupby(level=[0, 1]).mean())
    print(summary.assign(worst=groups["ratio"].max(), inside=groups["inside"].mean()).round(3).to_string())
