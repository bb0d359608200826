"""Data frames in Python, and the one run behind every door."""

import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import shiftlab as package
from shiftlab.assessment.record import Assessment
from shiftlab.saved_model import load_model
from tests.support import read, same_weights, weights


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(30)[::-1]),
        pd.Index([f"r{n % 20}" for n in range(30)], name="name"),
        pd.MultiIndex.from_product([["a", "b", "c"], pd.date_range("2024-01-01", periods=10)]),
    ],
    ids=["reversed", "repeating", "levels"],
)
def test_predictions_carry_the_frames_index(frames, tmp_path, index):
    source, target = frames[0], frames[1].set_axis(index)
    package.adapt(source, frames[1], tmp_path / "run")
    outcome = package.adapt(source, target, tmp_path / "run")
    for each in (outcome, package.Outcome(outcome.save(tmp_path / "kept"))):
        assert each.predictions.index.equals(index)
        assert np.mean(each.predictions["prediction"] == target["label"]) > 0.85


@pytest.mark.parametrize(
    "classes",
    [pd.array([0, 7, 10], "Int64"), np.array([True, False, False]), pd.Categorical([0.5, 1.5, 2.0])],
    ids=str,
)
def test_labels_keep_their_type_through_a_save(frames, tmp_path, classes):
    source, target = (each.assign(label=classes[np.arange(len(each)) % 3]) for each in frames)
    outcome = package.Outcome(package.adapt(source, target.assign(label=None)).save(tmp_path / "kept"))
    expected = target["label"].tolist()
    for found in (
        outcome.predictions["prediction"].tolist(),
        outcome.predict(target).tolist(),
        load_model(outcome.folder).predict(target),
    ):
        assert set(map(type, found)) == set(map(type, expected))
        assert np.mean(np.equal(found, expected)) > 0.85


def test_a_missing_category_and_no_rows_give_a_result(frames):
    source, target = (each.astype({"colour": "category"}) for each in frames)
    outcome = package.adapt(source, target)
    with pytest.warns(UserWarning, match="'colour' is empty"):
        assert outcome.predict(target[:1].assign(colour=None, label=None)).tolist() == ["EU"]
    assert (outcome.predict(target[:0]).shape, outcome.predict_proba(target[:0]).shape) == ((0,), (0, 3))
    with pytest.raises(ValueError, match="the target frame has no rows"):
        package.adapt(source, target[:0])
    with pytest.raises(ValueError, match="takes a data frame with the columns size, weight, colour"):
        outcome.predict(np.zeros((1, 5)))


@pytest.mark.parametrize(
    "form",
    [
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).cast({"colour": pl.Categorical}),
        lambda frame: frame.astype({"size": pd.SparseDtype(float, 0.0)}),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    ],
    ids=["polars", "polars categories", "sparse", "arrow"],
)
def test_every_kind_of_frame_gives_the_files_model_without_a_temporary_file(
    frames, tables, tmp_path, monkeypatch, form
):
    expected = package.adapt(*tables)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    outcome = package.adapt(*map(form, frames), tmp_path / "run")
    assert same_weights(weights(outcome.folder), weights(expected.folder))
    assert load_model(outcome.folder).predict(form(frames[1])) == expected.predictions["prediction"].tolist()


def test_codes_of_a_categorical_type_are_categories(frames):
    source, target = (each.assign(line=pd.Categorical(np.arange(len(each)) % 4)) for each in frames)
    assert [each["name"] for each in package.adapt(source, target).model.step.categorical] == [
        "colour",
        "line",
    ]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("known", [0, 9])
def test_the_estimator_is_adapts_model(frames, form, known):
    source, target = frames[0], frames[1].assign(label=frames[1]["label"].where(np.arange(30) < known))
    both = pd.concat([source, target], ignore_index=True)
    model = package.CommitteeClassifier().fit(
        form(both.drop(columns="label")), both["label"], ["old"] * 60 + ["target"] * 30
    )
    outcome = package.adapt(source, target)
    assert model.classes_.tolist() == outcome.classes.tolist()
    np.testing.assert_allclose(
        model.predict_proba(form(target.drop(columns="label"))), outcome.predict_proba(target), atol=1e-6
    )


@pytest.mark.parametrize("data", ["tables", "notes", "folders"])
def test_both_doors_make_one_run_by_default(run, request, tmp_path, hub, data):
    source, target = request.getfixturevalue(data)
    short = ["recipe.steps=1", "recipe.pretrain_iterations=5"] * (data == "folders")
    run("adapt", source, target, "--out", "adapted", "--target-labels", "ignore", *short)
    run(
        "scenario=custom",
        f"scenario.source={source}",
        f"scenario.target={target}",
        "wandb.mode=disabled",
        *short,
    )
    first, (second,) = tmp_path / "adapted", tmp_path.glob("outputs/custom/*/*/seed0")
    assert read(first / "result.json")["settings"] == read(second / "result.json")["settings"]
    assert (first / "predictions.csv").read_bytes() == (second / "predictions.csv").read_bytes()


def test_each_door_spells_a_setting_its_own_way_and_leaves_the_users_words(run, frames, tables):
    frames[0].rename(columns={"label": "scenario.id"}).to_csv(tables[0], index=False)
    columns = "to one of size, weight, colour, scenario.id"
    assert f"set --label {columns}" in run("adapt", *tables, "--out", "out", status=2).err
    paths = (f"scenario.source={tables[0]}", f"scenario.target={tables[1]}")
    assert f"set scenario.label {columns}" in run("scenario=custom", *paths, status=2).err
    with pytest.raises(ValueError, match=f"set `label` {columns}"):
        package.adapt(*tables)


def test_a_run_from_frames_says_why_it_cannot_be_repeated(run, frames):
    assert (
        "was made from data frames"
        in run(f"repeat={(outcome := package.adapt(*frames)).folder}", status=2).err
    )
    assert Assessment.from_result(outcome.result).to_result().items() <= outcome.result.items()


def test_adapting_a_table_imports_neither_hydra_nor_lightning(tables, tmp_path):
    program = f"""
import sys
from shiftlab.commands import adapt, predict
adapt.main([*{list(map(str, tables))}, "--out", "out"])
predict.main(["out", {str(tables[1])!r}])
print(sys.modules.keys() & {{"hydra", "omegaconf", "lightning", "wandb"}})
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "set()"
