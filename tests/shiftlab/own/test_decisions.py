"""Probabilities say what is believed of a row, and a stored rule on top of them names its class."""

import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import shiftlab as package
from shiftlab.assessment.intervals import Range, updated
from shiftlab.assessment.record import RANDOM_LABELS, Assessment
from shiftlab.assessment.statements import as_lines, statements
from shiftlab.commands import export
from shiftlab.committee import classifier
from shiftlab.committee.members import usual_members
from shiftlab.committee.stages import probabilities
from shiftlab.committee.student import Freedom, Lesson
from shiftlab.data.target import Decision
from shiftlab.saved_model import load_model
from tests.support import read, served


def loans(seed, rows=2500):
    """About 6% default, and `risk` is each row's true probability."""
    random = np.random.default_rng(seed)
    debt, age = random.normal(size=(2, rows))
    risk = expit(1.4 * debt - 3.5)
    label = np.where(random.random(rows) < risk, "default", "repaid")
    return pd.DataFrame({"debt": debt, "age": age, "label": label}), risk


(SOURCE, _), (TARGET, RISK) = loans(0), loans(1)
HAPPENED = (TARGET["label"] == "default").to_numpy()


def chances(outcome):
    return outcome.predictions["probability_default"].to_numpy()


def flags(outcome):
    return (outcome.predictions["prediction"] == "default").to_numpy()


@pytest.fixture(scope="module", autouse=True)
def calibrated_committee(small_committee):
    """The probabilities of the two quickest members, with three trees, are too rough for these tests."""
    with mock.patch.object(classifier, "usual_members", usual_members):
        yield


@pytest.fixture(scope="module")
def plain():
    return package.adapt(SOURCE, TARGET)


@pytest.fixture(scope="module")
def flagging():
    return package.adapt(SOURCE, TARGET, positive="default", recall=0.8)


def test_a_rare_risk_is_reported_as_rare(plain):
    assert chances(plain).mean() == pytest.approx(RISK.mean(), abs=0.015)
    assert metrics.log_loss(HAPPENED, chances(plain)) < metrics.log_loss(HAPPENED, RISK) + 0.01
    assert f"Always naming 'repaid' gets {1 - HAPPENED.mean():.1%}." in repr(plain)
    guess = plain.result["assessment"]["without_labels"]
    assert guess["accuracy"] == pytest.approx(np.maximum(RISK, 1 - RISK).mean(), abs=0.015)
    assert guess["low"] < plain.estimate["accuracy"] < guess["high"]


def test_the_balanced_objective_changes_predictions_and_nothing_else(plain):
    balanced = package.adapt(SOURCE, TARGET, objective="balanced")
    np.testing.assert_array_equal(chances(balanced), chances(plain))
    assert flags(plain)[HAPPENED].mean() < 0.2 < 0.65 < flags(balanced)[HAPPENED].mean()
    before, after = (each.result["assessment"] for each in (plain, balanced))
    for key in ("shift", "unadapted_shares", "gain", "harm"):
        assert before[key] == after[key]
    assert after["without_labels"]["accuracy"] == pytest.approx(balanced.estimate["accuracy"], abs=0.04)
    np.testing.assert_array_equal(balanced.predict(TARGET), balanced.predictions["prediction"])


def test_given_shares_move_the_probabilities_and_leave_the_rare_class_its_rows():
    outcome = package.adapt(SOURCE, TARGET, shares={"default": 3, "repaid": 97})
    assert chances(outcome).mean() == pytest.approx(0.03, abs=1e-4)
    assert np.mean(chances(outcome) > 0.5) < 0.005
    assert flags(outcome).mean() == pytest.approx(0.015, abs=0.002)
    assert flags(outcome)[HAPPENED].mean() > 0.08


def test_a_recall_is_reached_and_reported(plain, flagging):
    np.testing.assert_array_equal(chances(flagging), chances(plain))
    event, flagged = flagging.result["assessment"]["event"], flags(flagging)
    assert RISK[flagged].sum() / RISK.sum() == pytest.approx(0.8, abs=0.05)
    assert (event["flagged"], event["recall"]) == (flagged.sum(), pytest.approx(0.8, abs=0.002))
    assert event["expected"] == pytest.approx(chances(plain).sum(), rel=1e-4)
    expected = {
        "events": HAPPENED.sum(),
        "precision": metrics.precision_score(HAPPENED, flagged),
        "recall": metrics.recall_score(HAPPENED, flagged),
        "auc": metrics.roc_auc_score(HAPPENED, chances(plain)),
        "average_precision": metrics.average_precision_score(HAPPENED, chances(plain)),
        "log_loss": metrics.log_loss(HAPPENED, chances(plain)),
    }
    assert event["measured"] == pytest.approx(expected, abs=1e-4)
    first = as_lines(statements(Assessment.from_result(flagging.result)))[0]
    assert first.startswith(f"Flagged: {flagged.sum():,} of 2,500 rows")
    assert first in flagging.result["summary"]


def test_labels_that_only_score_never_move_the_threshold(flagging):
    blind = package.adapt(SOURCE, TARGET.drop(columns="label"), positive="default", recall=0.8)
    assert blind.model.label.decision == flagging.model.label.decision
    assert blind.result["assessment"]["event"]["measured"] is None


def test_every_way_to_predict_keeps_the_rule(flagging, run, tmp_path):
    TARGET.to_csv(tmp_path / "new.csv", index=False)
    run("predict", flagging.folder, "new.csv", "--out", "new_predictions.csv")
    export.main([str(flagging.folder), "model.onnx"])
    for found in (
        pd.read_csv("new_predictions.csv")["prediction"],
        load_model(flagging.folder).predict(TARGET),
        served("model.onnx", TARGET)[0],
    ):
        assert list(found) == list(flagging.predictions["prediction"])


@pytest.mark.parametrize(("option", "threshold"), [("--threshold=0.2", 0.2), ("--cost-ratio=9", 0.1)])
def test_a_threshold_from_the_command(run, tmp_path, option, threshold):
    SOURCE[:500].to_csv(tmp_path / "old.csv", index=False)
    TARGET[:500].to_csv(tmp_path / "new.csv", index=False)
    run("adapt", "old.csv", "new.csv", "--out", "out", "--positive", "Default", option)
    table = pd.read_csv("out/predictions.csv")
    assert (table["prediction"] == "default").equals(table["probability_default"] >= threshold)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Predicting &#39;label&#39; in new.csv, from old.csv" in page
    assert f"--positive=Default {option}" in page
    assert not re.search(r"\d\.\d{6}", page)
    assert len(set(re.findall(r'background: (#\w+)"></i>default', page))) == 1

    # The model in use is judged by its own rule, and not by its likeliest classes.
    run("adapt", "old.csv", "new.csv", "--out", "next", "--current", "out/predictions.csv")
    differing = np.mean(pd.read_csv("next/predictions.csv")["prediction"] != table["prediction"])
    assert read(tmp_path / "next/result.json")["assessment"]["current"]["differing"] == differing > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recall": 0.8}, "name the positive class too"),
        ({"positive": "default", "recall": 80}, "fraction between 0 and 1"),
        ({"positive": "default", "cost_ratio": 0}, "above 0"),
        ({"positive": "default", "recall": 0.8, "threshold": 0.1}, "Give a threshold or a recall"),
        ({"positive": "default", "objective": "balanced"}, "Give a positive class or the balanced"),
        ({"positive": "late"}, "'late' is not a class"),
        ({"positive": "default", "classes": ["repaid"]}, "must be able to occur"),
    ],
)
def test_a_rule_that_cannot_be_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        package.adapt(SOURCE, TARGET, **options)


def test_an_unflagged_row_gets_the_likeliest_other_class():
    scores = np.log([[0.6, 0.1, 0.3], [0.8, 0.15, 0.05]])
    assert Decision(positive=0, threshold=0.7).classes(scores).tolist() == [2, 0]


def test_ruling_a_class_out_leaves_the_unadapted_model_as_it_was(frames):
    source, target = frames
    target = target[target["label"] != "EU"]
    results = [package.adapt(source, target, classes=each).result for each in (None, ["007", "café"])]
    assert (
        len(
            {
                (str(each["assessment"]["unadapted_shares"]), str(each["class_shares"]["source"]))
                for each in results
            }
        )
        == 1
    )


def test_labelling_mostly_events_does_not_make_them_common():
    picked = np.concatenate([np.flatnonzero(HAPPENED)[:40], np.flatnonzero(~HAPPENED)[:10]])
    outcome = package.adapt(SOURCE, TARGET.assign(label=TARGET["label"].where(TARGET.index.isin(picked))))
    assert chances(outcome).mean() == pytest.approx(RISK.mean(), abs=0.025)
    assert outcome.estimate["accuracy"] > 0.85


def test_random_labels_correct_a_change_of_shares_and_the_estimate():
    target = TARGET.assign(
        label=np.where(np.random.default_rng(2).random(2500) < 0.5 + RISK, "default", "repaid")
    )
    outcome = package.adapt(SOURCE, target.assign(label=target["label"].where(target.index < 80)))
    assert chances(outcome).mean() > 0.4
    right = np.mean(outcome.predictions["prediction"] == target["label"])
    assert outcome.estimate["low"] < right < outcome.estimate["high"] < 0.75


def test_labels_narrow_a_guess_that_they_bear_out_and_overrule_one_that_they_contradict():
    guess = Range(0.8, 0.7, 0.9)
    agreed, contradicted = updated(guess, 0.8, 50), updated(guess, 0.4, 50)
    assert 0.7 < agreed.low < 0.8 < agreed.high < 0.9
    assert contradicted.accuracy == pytest.approx(0.4, abs=0.06)


def test_a_students_left_out_row_is_predicted_as_if_it_had_never_been_labelled():
    random = np.random.default_rng(0)
    taught, inputs = np.log(random.dirichlet(np.ones(3), 9)), random.normal(size=(9, 2))
    labels, freedom = np.arange(9) % 3, Freedom(0.5, 1, 2)

    def student(rows):
        shown = taught[None, rows], inputs[rows], labels[rows], np.ones(9)[rows]
        return Lesson(*shown, np.ones(2), np.full(2, 2.0), is_sample=True).student(freedom)

    expected = probabilities(student(slice(1, None))[0], np.hstack([taught, inputs]).astype(np.float32))[0]
    np.testing.assert_allclose(student(slice(None))[1][0], expected, atol=1e-3)


def test_a_model_that_learnt_labels_exports(tmp_path):
    target = TARGET[:300].assign(label=TARGET["label"].where(TARGET.index < 30))
    outcome = package.adapt(SOURCE[:300], target, objective="balanced", settings={"method.learner.trees": 3})
    export.main([str(outcome.folder), str(tmp_path / "model.onnx")])
    rows = TARGET[300:340]
    names, found = served(tmp_path / "model.onnx", rows)
    np.testing.assert_allclose(found, outcome.model.predict_proba(rows), atol=1e-5)
    assert names.tolist() == outcome.model.predict(rows)


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [
        (Range(0.0003, 0.0002, 0.0004), "no clear difference"),
        (Range(-0.0003, -0.0004, -0.0002), "no clear difference"),
        (Range(0.002, 0.001, 0.003), "a real gain"),
        (Range(-0.002, -0.003, -0.001), "a real loss"),
    ],
)
def test_words_agree_with_their_figures_among_very_many_rows(plain, gain, verdict):
    found = Assessment.from_result(plain.result)
    said = statements(replace(found, basis=RANDOM_LABELS, estimate=Range(0.999, 0.9984, 0.9992), gain=gain))
    assert "the 90% interval is 99.8% to 99.9%" in said["Accuracy"]
    assert said["Against not adapting"].endswith(f"which is {verdict}.")
