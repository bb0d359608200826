"""What `adapt` says of its own model, and the loop of labelling."""

import csv
import shlex
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import shiftlab as package
from shiftlab.assessment.assessing import Candidate, assess
from shiftlab.assessment.background import Background
from shiftlab.assessment.figures import figure_of
from shiftlab.assessment.rows_to_label import most_instructive
from shiftlab.assessment.sample import Sample
from shiftlab.assessment.statements import headline, statements
from shiftlab.data.measures import Term
from shiftlab.data.rows import Block, Rows
from shiftlab.data.steps.matrix import Matrix
from shiftlab.data.target import Target
from tests.support import read, same_weights, weights

QUICK = "method.learner.trees=5"


def exact_interval(right):
    return figure_of("accuracy", Term(np.asarray(right, float), np.ones(len(right))), Rows(None, right)).range


def blobs(seed, rows=400, share=0.5, shift=0.0, gap=4.0):
    random = np.random.default_rng(seed)
    labels = (random.random(rows) < share).astype(int)
    return Rows((random.normal(size=(rows, 3)) + shift + np.outer(labels, [gap, 0, 0])).astype("f4"), labels)


def frame(rows):
    return pd.DataFrame(rows.inputs.round(3), columns=list("abc")).assign(
        label=np.array(["no", "yes"])[rows.labels]
    )


def judged(target, scores, kind="numbers"):
    """A calibrated model that gives these scores for the second class."""
    hidden, label = replace(target, labels=np.full(len(target), -1)), Target.of(["no", "yes"])
    step = Matrix(3, mean=[0.0] * 3, scale=[1.0] * 3) if kind == "numbers" else Matrix(3)
    background = Background(blobs(0), hidden, step, (Block(kind, 3),), label, np.ones(len(target), bool))
    return assess(Candidate(np.outer(scores, [0, 1]), label, is_calibrated=True), background)


@pytest.mark.parametrize(
    ("target", "shift"),
    [({}, "none"), ({"share": 0.1}, "shares"), ({"share": 0}, "shares"), ({"shift": 1.7}, "inputs")],
)
def test_a_good_model_raises_no_alarm_whatever_changed(target, shift):
    rows = blobs(1, **target)
    best = 4 * (rows.inputs[:, 0] - 2 - target.get("shift", 0))
    found = judged(rows, best + np.log(max(rows.labels.mean(), 0.001) / (1 - rows.labels.mean())))
    assert (found.shift, found.beyond_knowing) == (shift, False)
    assert found.estimate.low <= np.mean(found.by_row.found.classes == rows.labels) <= found.estimate.high


def test_the_range_widens_as_the_model_grows_less_sure_than_on_the_source():
    rows = blobs(1, shift=1)
    sure, unsure = (judged(rows, factor * (rows.inputs[:, 0] - 3)).estimate for factor in (4, 0.5))
    assert np.ptp(unsure) > 2 * np.ptp(sure)


def test_embeddings_that_crowd_into_one_class_are_beyond_knowing_and_the_other_is_named():
    target = blobs(1)
    target.inputs[:, 1] += 9
    right, crowded = (
        judged(target, each, "embedding") for each in (4 * target.inputs[:, 0] - 8, np.full(400, -3))
    )
    assert (right.beyond_knowing, crowded.beyond_knowing) == (False, True)
    assert crowded.estimate.low < 0.5
    assert (right.never_predicted, crowded.never_predicted) == ([], ["yes"])
    assert statements(crowded)["Never predicted"].startswith("'yes'.")


def test_where_adapting_changed_half_of_the_predictions_the_range_shows_it_and_labels_come_first():
    target = blobs(1)
    target.inputs[:, 1] += 9
    swapped = np.where(target.inputs[:, 2] > 0, 1, -1) * (4 * target.inputs[:, 0] - 8)
    found = judged(target, swapped, "embedding")
    assert found.estimate.low < np.mean((swapped > 0) == target.labels) < 0.9 < found.estimate.high
    assert headline(found).startswith("Label some rows first")


def test_the_interval_holds_the_truth_nine_times_in_ten():
    ranges = np.array([exact_interval(np.arange(50) < hits) for hits in range(51)])
    for truth in np.linspace(0.3, 0.99, 70):
        holds = (ranges[:, 1] <= truth) & (truth <= ranges[:, 2])
        assert binom.pmf(np.arange(51), 50, truth)[holds].sum() >= 0.9
    assert ranges[40] == pytest.approx([0.8, 0.6844, 0.8873], abs=1e-3)


def test_a_small_group_of_rows_gets_a_teacher():
    rows = blobs(1, share=0.02, gap=30)
    sample = Sample.of(blobs(0), rows, "table", np.arange(400))
    assert set(rows.labels[most_instructive(sample, np.arange(400), 4)]) == {0, 1}


def test_an_overconfident_model_is_calibrated_and_keeps_its_predictions():
    source, target = (frame(blobs(seed, 600, gap=1.0)) for seed in (0, 1))
    settings = {
        "method": "boosted_trees",
        "method.estimator.learning_rate": 0.8,
        "method.estimator.max_iter": 30,
    }
    plain, calibrated = (
        package.adapt(
            source, target, settings=settings | {"calibrate": each, "evidence": True}, target_labels="ignore"
        )
        for each in (False, True)
    )
    accuracy = np.mean(calibrated.predict(target) == target["label"])
    assert (plain.predict(target) == calibrated.predict(target)).all()
    assert plain.predict_proba(target).max(1).mean() > accuracy + 0.2
    assert calibrated.predict_proba(target).max(1).mean() == pytest.approx(accuracy, abs=0.06)
    assert calibrated.estimate["low"] < accuracy < calibrated.estimate["high"]


def test_labels_prove_harm_and_training_labels_correct_the_guess():
    source, target = frame(blobs(0)), frame(blobs(1, 200))
    with pytest.warns(UserWarning, match="the unadapted model is .* points better"):
        assert "harm" in package.adapt(source, target, shares=[99, 1]).result["headline"]
    swapped = target["label"].map({"yes": "no", "no": "yes"}).where(target.index < 40)
    found = package.adapt(source, target.assign(label=swapped)).result
    assert found["assessment"]["basis"] == "training labels"
    assert found["assessment"]["gain"]["low"] > 0.5


@pytest.fixture
def files(tmp_path):
    source, target = frame(blobs(0, gap=2)), frame(blobs(1, 200, gap=2, shift=0.5))
    source.to_csv(tmp_path / "source.csv", index=False)
    target.drop(columns="label").to_csv(tmp_path / "target.csv", index=False)
    return tmp_path / "source.csv", tmp_path / "target.csv", target["label"].to_numpy()


def sheet(folder):
    return pd.read_csv(folder / "to_label.csv", dtype=object, na_filter=False)


def filled(folder, truth):
    table = sheet(folder)
    return table.assign(label=truth[table["row"].astype(int) - 1])


def test_the_loop_of_labelling(run, files, tmp_path):
    *paths, truth = files
    out = tmp_path / "out"
    command = ("adapt", *paths, "--out", out, QUICK)
    assert "No label backs this" in run(*command).out
    first = sheet(out)
    assert list(first)[:6] == ["row", "label", "purpose", "a", "b", "c"]
    assert (first["purpose"].value_counts().to_dict(), set(first["label"])) == (
        {"check": 30, "teach": 20},
        {""},
    )
    assert "has no label yet" in run(*command, "--labels", out / "to_label.csv", status=2).err

    # As a spreadsheet would save it: sorted, with semicolons, notes, capitals, and some rows skipped.
    table = filled(out, truth).assign(note="mine").sort_values("purpose")
    table["label"] = table["label"].str.upper().where(np.arange(50) >= 5, "")
    table.to_csv(out / "to_label.csv", sep=";", index=False, encoding="utf-8-sig")
    saved = (out / "to_label.csv").read_bytes()
    assert "name it in --labels" in run(*command).err
    said = run(*command, "--labels", out / "to_label.csv").out
    assert "20 teach the model, and 25 only check it" in said
    assert (out / "to_label_filled_1.csv").read_bytes() == saved
    result, checks = read(out / "result.json"), table["row"][5:30].astype(int) - 1
    right = pd.read_csv(out / "predictions.csv")["prediction"].to_numpy()[checks] == truth[checks]
    assert result["estimate"] == pytest.approx(exact_interval(right)._asdict())
    assert result["assessment"]["gain"]["low"] < result["assessment"]["gain"]["high"]
    second = sheet(out)
    assert (second["row"].nunique(), (second["label"] != "").sum()) == (95, 45)

    repeat = shlex.split(
        (out / "report.html").read_text(encoding="utf-8").split("<pre>")[1].split("</pre>")[0]
    )
    assert "finished already" in run(*repeat[1:]).out
    assert "other labels" in run(*command, status=2).err
    run(f"repeat={out}", "output_dir=repeated")
    assert same_weights(weights(out), weights(next(tmp_path.glob("repeated/*/*/*/seed0"))))


def test_the_rows_that_check_never_teach(files):
    *paths, truth = files
    settings = {"method.learner.trees": 5}
    first = package.adapt(*paths, settings=settings)
    table = filled(first.folder, truth)
    wrong = table.assign(label=table["label"].where(table["purpose"] == "teach", "no"))
    with warnings.catch_warnings(action="ignore"):
        second, third = (package.adapt(*paths, labels=each, settings=settings) for each in (table, wrong))
    assert second.predictions["prediction"].equals(third.predictions["prediction"])
    assert not second.predictions["prediction"].equals(first.predictions["prediction"])
    assert third.estimate["accuracy"] < second.estimate["accuracy"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("row,label\n3,maybe", "line 2, column 'label': 'maybe' is not a class; choose from no, yes"),
        ("row,label\n999,no", "the target has no row '999'"),
        ("row,label\n3,no\n3,yes", "stands twice"),
        ("row,label,target_version\n3,no,v000000", "the target has changed since"),
        ("row,label,note\n3,no,caf\xe9", "save it as 'CSV UTF-8'"),
    ],
)
def test_a_faulty_sheet_is_named(run, files, tmp_path, lines, message):
    (tmp_path / "labels.csv").write_bytes(lines.encode("latin-1"))
    assert message in run("adapt", *files[:2], "--out", "out", "--labels", "labels.csv", status=2).err
    assert not (tmp_path / "out").exists()


def test_the_model_in_use_is_compared_where_there_are_labels(run, files, tmp_path):
    *paths, truth = files
    pd.DataFrame({"no": np.ones(200), "yes": 0}).to_csv(tmp_path / "always no.csv", index=False)
    command = ("adapt", *paths, "--out", "out", QUICK, "--current", "always no.csv")
    assert "Which is better takes labels" in run(*command).out
    pd.read_csv(paths[1]).assign(label=np.where(np.arange(200) < 90, truth, "")).to_csv(paths[1], index=False)
    assert "The adapted model beats current" in run(*command, "--force").out
    assert "macro-F1" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_no_cell_of_the_sheet_is_a_formula(tmp_path):
    source = frame(blobs(0, 60)).assign(purpose=["=cmd()", "@sum", "-2 días"] * 20).replace({"yes": "=1+1"})
    target = source.drop(columns="label").assign(a=source["a"] + 0.01)
    outcome = package.adapt(source, target, settings={"method": "logistic"})
    with (outcome.folder / "to_label.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["purpose (input)"] for row in rows} == {"'=cmd()", "'@sum", "'-2 días"}
    assert any(row["b"].startswith("-") for row in rows)
    again = package.adapt(
        source,
        target,
        labels=outcome.to_label.assign(label="'=1+1"),
        settings={"method": "logistic"},
    )
    assert "'=1+1" in set(again.to_label["label"])
