"""Adapting, predicting, checking and exporting one table, each beside its peer. It takes a task's folder."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _tasks import files
from _timing import best_of, command, peak_megabytes, run
from sklearn import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import shiftlab
from shiftlab.committee.members import usual_members
from shiftlab.committee.problem import FOLDS
from shiftlab.data.rows import Rows
from shiftlab.saved_model import load_model

ROWS, PERIODS = 50_000, 12


class Peer:
    """scikit-learn alone, with a copy of each of the committee's members for each fold."""

    def __init__(self, source: pd.DataFrame) -> None:
        inputs = source.drop(columns="label")
        numbers = inputs.select_dtypes("number").columns
        self.columns = make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), inputs.columns.difference(numbers)),
        )
        self.rows = Rows(self.columns.fit_transform(inputs).astype("f"), pd.factorize(source["label"])[0])
        self.fit()

    def fit(self) -> None:
        members = usual_members(self.rows, self.rows.labels.max() + 1, shiftlab.CommitteeClassifier().trees)
        folds = [
            self.rows.take(np.flatnonzero(np.arange(len(self.rows)) % FOLDS != at)) for at in range(FOLDS)
        ]
        self.copies = [clone(each).fit(rows.inputs, rows.labels) for _, each in members for rows in folds]

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        rows = self.columns.transform(frame).astype("f")
        return np.mean([each.predict_proba(rows) for each in self.copies], 0)


def compare(title: str, repeats: int, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    times = best_of(repeats, {"ours": ours, "peer": peer})
    ratio = times["ours"] / times["peer"]
    print(f"{title}: {times['ours']:.3g} s, {ratio:.2f}x its time, {1 / ratio:.2f}x its speed", flush=True)


def measure(task: Path, folder: Path) -> None:
    source, target = map(pd.read_csv, files(task))
    peer, out = Peer(source), folder / "run"
    adapt = partial(shiftlab.adapt, *files(task), out, label="label", force=True)
    compare("adapt, against its members' bare fits", 3, adapt, peer.fit)

    model, many = (
        load_model(out),
        target.drop(columns="label").sample(ROWS, replace=True, random_state=0),
    )
    for rows, repeats in ((many, 3), (many[:1], 50)):
        calls = (partial(each.predict_proba, rows) for each in (model, peer))
        compare(f"predicting {len(rows):,} rows, against scikit-learn", repeats, *calls)

    many[:2].to_csv(folder / "two.csv", index=False)
    predict = command("predict", out, folder / "two.csv", "--out", folder / "predictions.csv")
    importing = [sys.executable, "-c", "import pandas, onnxruntime"]
    calls = (partial(subprocess.run, each, check=True, capture_output=True) for each in (predict, importing))
    compare("shiftlab predict on two rows, against importing pandas and onnxruntime", 5, *calls)
    print(f"  {peak_megabytes(predict):.0f} MB, against {peak_megabytes(importing):.0f} MB")

    many.assign(period=np.arange(ROWS) * PERIODS // ROWS).to_csv(year := folder / "year.csv", index=False)
    check = command("check", out, year, "--period", "period", "--out", folder / "check")
    compare(
        f"shiftlab check on {PERIODS} periods, against predict",
        3,
        partial(subprocess.run, check, capture_output=True),
        partial(run, "predict", out, year, "--out", folder / "predictions.csv"),
    )
    compare(
        "shiftlab export, against adapt",
        2,
        partial(run, "export", out, folder / "model.onnx"),
        partial(run, "adapt", *files(task), "--out", out, "--force"),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for task in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(task), Path(temporary))
