"""Writes folders of tasks for adapt_tasks.py.

`photos DOMAINS OUT`: every pair of DOMAINS/<domain>/<class>/, with even, 10:1 and missing classes,
under the classes' names and under codes.
`variations TASKS OUT`: each CSV task in reverse, and with its target's classes thinned to about 7:1.
`small SURF OUT`: tasks from scikit-learn's own tables and the SURF .mat files.
"""

import sys
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

DRAWS = 2


def write(task: Path, source: pd.DataFrame, target: pd.DataFrame) -> None:
    task.mkdir(parents=True, exist_ok=True)
    source.to_csv(task / "source.csv", index=False)
    target[target["label"].isin(source["label"])].to_csv(task / "target.csv", index=False)


def thinned(table: pd.DataFrame, shares: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    kept = dict(zip(random.permutation(table["label"].unique()), shares, strict=True))
    return table[random.random(len(table)) < table["label"].map(kept)]


def photos(root: Path, out: Path, random: np.random.Generator) -> None:
    domains = {
        folder.name: pd.DataFrame(
            [{"image": path.resolve(), "label": path.parent.name} for path in sorted(folder.glob("*/*"))]
        )
        for folder in sorted(root.glob("*/"))
    }
    for (first, source), (second, target) in permutations(domains.items(), 2):
        count, name = target["label"].nunique(), f"{first}_{second}"
        forms = {("even", name): target}
        for draw in range(DRAWS):
            forms["uneven", f"{name}_{draw}"] = thinned(target, np.geomspace(1, 0.1, count), random)
            forms["missing", f"{name}_{draw}"] = thinned(target, np.arange(count) <= count // 2, random)
        codes = {"label": {label: f"c{at}" for at, label in enumerate(source["label"].unique())}}
        for (form, task), rows in forms.items():
            write(out / form / task, source, rows)
            write(out / f"{form}_coded" / task, source.replace(codes), rows.replace(codes))


def variations(root: Path, out: Path, random: np.random.Generator) -> None:
    for task in sorted(root.glob("*/")):
        source, target = (
            pd.read_csv(task / f"{role}.csv", dtype=str, na_filter=False) for role in ("source", "target")
        )
        if "text" not in source:
            write(out / f"{task.name}_reversed", target, source)
            write(
                out / f"{task.name}_thinned",
                source,
                thinned(target, np.geomspace(1, 0.15, target["label"].nunique()), random),
            )


def small(root: Path, out: Path, random: np.random.Generator) -> None:
    """A table is split at a column's median, and that column is dropped."""
    splits = {
        "breast_cancer": ("mean texture", "mean symmetry", "mean smoothness"),
        "diabetes": ("sex", "age", "bp"),
        "digits": ("pixel_3_3", "pixel_5_4"),
        "wine": ("magnesium", "ash"),
    }
    for name, columns in splits.items():
        table = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "label"})
        if name == "diabetes":
            table["label"] = table["label"] > table["label"].median()
        for column in columns:
            low, rest = table[column] <= table[column].median(), table.drop(columns=column)
            write(out / "tables" / f"{name}_{column.replace(' ', '_')}", rest[low], rest[~low])
    for source, target in permutations(sorted(root.glob("*.mat")), 2):
        (task := out / "surf" / f"{source.stem}_{target.stem}").mkdir(parents=True, exist_ok=True)
        for role, path in (("source", source), ("target", target)):
            (task / f"{role}.mat").write_bytes(path.read_bytes())


if __name__ == "__main__":
    makers = {each.__name__: each for each in (photos, variations, small)}
    if len(sys.argv) == 4 and sys.argv[1] in makers:
        makers[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), np.random.default_rng(1))
    else:
        print(__doc__)
