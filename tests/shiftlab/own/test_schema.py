"""The schema, and the encoder that follows it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import shiftlab as package
from shiftlab import Schema, TableEncoder
from shiftlab.data.schema import Column
from tests.support import ROOT, same_weights, weights


def orders(seed, rows=90):
    random = np.random.default_rng(seed)
    zone = random.choice([10, 20, 30], rows)
    return pd.DataFrame(
        {
            "order_id": np.arange(rows) + 1000 * seed,
            "zone": zone,
            "price": [f"{each:.2f} €".replace(".", ",") for each in random.uniform(1, 99, rows)],
            "day": [f"{day}/03/2024" for day in random.integers(10, 29, rows)],
            "=shop": random.choice(["north", "South", None], rows),
            "label": np.where((zone == 20) ^ (random.random(rows) < 0.08), "late", "fine"),
        }
    )


@pytest.fixture
def files(tmp_path):
    for seed, name in enumerate(("old.csv", "new.csv")):
        orders(seed).to_csv(tmp_path / name, index=False)
    return "old.csv", "new.csv"


@parametrize_with_checks([TableEncoder(anyway=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_schema_holds_each_decision():
    rows = orders(0).assign(verdict=lambda rows: rows["label"] == "late")
    with pytest.warns(UserWarning, match=r"'verdict' \(a copy of the label\)"):
        schema = TableEncoder().fit(rows.drop(columns="label"), rows["label"]).schema_
    assert schema == {
        "order_id": ("left out", "", "", "an identifier"),
        "zone": ("input", "number", "", ""),
        "price": ("input", "number", "decimal comma", ""),
        "day": ("input", "date", "day-first", ""),
        "=shop": ("input", "category", "", ""),
        "verdict": ("left out", "category", "", "a copy of the label"),
    }
    assert str(schema).splitlines()[3].split() == ["price", "input", "number", "decimal", "comma"]


def test_an_edited_schema_changes_what_a_pipeline_learns():
    (X, y), (new, truth) = ((rows.drop(columns="label"), rows["label"]) for rows in (orders(0), orders(1)))
    pipeline = make_pipeline(TableEncoder(), LogisticRegression()).set_output(transform="pandas").fit(X, y)
    assert pipeline.score(new, truth) < 0.75
    pipeline.set_params(tableencoder__schema=pipeline[0].schema_.edit("zone", kind="category")).fit(X, y)
    assert pipeline.score(new, truth) > 0.85
    assert list(pipeline[-1].feature_names_in_[:4]) == [
        "price",
        "day_weekday_sin",
        "day_weekday_cos",
        "=shop_",
    ]


def test_it_serves_a_regression_too():
    rows = orders(0, 300)
    y = 2.5 * rows["zone"] + np.random.default_rng(0).normal(size=300)
    assert make_pipeline(TableEncoder(), Ridge()).fit(rows, y).score(rows, y) > 0.95


def test_a_format_settles_what_the_cells_leave_open():
    rows = pd.DataFrame(
        {"size": ["1,200", "3,400", "5,600"], "day": ["01/02/2024", "01/03/2024", "01/04/2025"]}
    )
    with pytest.raises(ValueError, match="may mark decimals or thousands"):
        TableEncoder().fit(rows)
    told = {
        "size": Column(kind="number", format="decimal comma"),
        "day": Column(kind="date", format="day-first"),
    }
    step = TableEncoder(Schema(told)).fit(rows).step_
    assert (step.numeric[0]["mean"], step.dates[0]["parts"][0]) == (pytest.approx(3.4), "month")


def test_a_runs_schema_is_stored_and_passing_it_back_unchanged_changes_nothing(run, files, tmp_path):
    assert "schema.csv" in run("adapt", *files, "--out", "first").out
    assert "'=shop,input,category" in (tmp_path / "first/schema.csv").read_text()
    first = package.Outcome("first")
    assert first.schema == first.model.schema
    run("adapt", *files, "--out", "second", "--schema", "first/schema.csv")
    assert same_weights(weights(tmp_path / "first"), weights(tmp_path / "second"))
    assert package.Outcome("second").schema == first.schema


def test_a_schema_from_a_spreadsheet_names_the_label_and_overrules_the_guesses(run, tmp_path):
    for seed, name in enumerate(("old.csv", "new.csv")):
        orders(seed).rename(columns={"label": "state"}).to_csv(name, index=False)
    rows = ["Column;Role;Kind", "state;Label;", "Zone; input ;Category", "price;left out;number"]
    lines = "\r\n".join([*rows, "order_id;input;", ""])
    (tmp_path / "mine.csv").write_bytes(lines.encode("utf-8-sig"))
    run("adapt", "old.csv", "new.csv", "--out", "out", "--schema", "mine.csv")
    schema = package.Outcome("out").schema
    assert schema.inputs == ["order_id", "=shop", "zone", "day"]
    assert (schema.with_role("label"), schema.left_out) == ("state", {"price": "as asked"})


def test_in_python_the_outcomes_schema_is_edited_and_passed_back():
    schema = package.adapt(orders(0), orders(1)).schema.edit("day", role="left out")
    assert package.adapt(orders(0), orders(1), schema=schema).model.schema.inputs == [
        "price",
        "zone",
        "=shop",
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("column,kind\nzone,numeric", "the column 'zone' the unknown kind 'numeric'; choose from number,"),
        ("column,role\nzone,label\nday,label", "the role 'label' to both 'zone' and 'day'"),
        ("column,role\nzone,input\nzone,left out", "names the column 'zone' twice"),
        ("column,role\nzones,input", "has no column 'zones'"),
        ("name,role\nzone,input", "is no schema"),
    ],
)
def test_a_faulty_schema_is_named(run, files, tmp_path, lines, message):
    (tmp_path / "mine.csv").write_text(lines)
    assert message in run("adapt", *files, "--out", "out", "--schema", "mine.csv", status=2).err


def test_the_old_key_for_the_labels_is_not_taken_for_a_sheet(custom, tables):
    assert (
        "name the file to_label.csv in scenario.labels"
        in custom(*tables, "scenario.sheet=to_label.csv", status=2).err
    )


def test_the_committee_stands_alone():
    program = """
import sys, pandas as pd
from shiftlab import CommitteeClassifier
X = pd.DataFrame({"size": [row % 7 + 0.5 for row in range(60)], "line": list("abc") * 20})
CommitteeClassifier(trees=3).fit(X, [0, 1] * 20 + [None] * 20).predict(X)
print(sum(name.startswith("shiftlab") for name in sys.modules) <= 40)
print(sys.modules.keys() & {"torch", "lightning", "hydra", "yaml"})
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.split() == ["True", "set()"], done.stderr
