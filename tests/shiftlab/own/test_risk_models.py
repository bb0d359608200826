"""A model of a rare event is judged by its events, on rows as they really come."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import shiftlab as package
from shiftlab.assessment.rows_to_label import drawn_by_risk
from shiftlab.saved_model.reasons import Explainer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def faults(seed, rows=2000, idle=1):
    """About 5% are faults, which three columns foretell with an AUC of about 0.8."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3 + idle))).add_prefix("x")
    risk = expit(0.8 * (table["x0"] + table["x1"] - table["x2"]) - 3.7)
    return table.assign(label=np.where(random.random(rows) < risk, "fault", "fine"))


def visits(seed, patients=60, rows=8):
    """A patient's rows are nearly equal, and the label is mostly chance."""
    random = np.random.default_rng(seed)
    own = random.normal(size=(patients, 6))
    table = pd.DataFrame(own.repeat(rows, 0) + random.normal(0, 0.05, (patients * rows, 6))).add_prefix("x")
    labels = own[:, 0] + 2 * random.normal(size=patients) > 0
    names = [f"P{seed}-{each}" for each in range(patients)]
    return table.assign(patient_id=np.repeat(names, rows), label=labels.repeat(rows))


def without_labels(table):
    return table.drop(columns="label")


def line(outcome, heading):
    return next(each for each in outcome.result["summary"] if each.startswith(heading))


SOURCE, TARGET = faults(0), faults(1)


@pytest.fixture(scope="module")
def flagging():
    return package.adapt(SOURCE, without_labels(TARGET), positive="fault", recall=0.8)


def test_the_events_measures_are_expected_with_ranges_that_hold(flagging):
    flags, events = flagging.predictions["prediction"] == "fault", TARGET["label"] == "fault"
    expected = flagging.result["assessment"]["expected"]
    for name, truth in {"recall": flags[events].mean(), "precision": events[flags].mean()}.items():
        assert expected[name]["low"] < truth < expected[name]["high"]
    assert {"auc", "log_loss"} <= expected.keys()


def test_one_event_gives_no_auc():
    some = pd.concat([TARGET.query("label == 'fine'")[:60], TARGET.query("label == 'fault'")[:1]])
    assert "auc" not in package.adapt(SOURCE, some, positive="fault").result["assessment"]["measured"]


def test_the_model_in_use_and_the_backtest_are_judged_by_the_events():
    idle = pd.DataFrame({"fault": np.random.default_rng(0).random(len(TARGET)) / 10})
    source = SOURCE.assign(plant=np.resize(["a", "b", "c"], len(SOURCE)))
    outcome = package.adapt(source, TARGET, positive="fault", recall=0.8, current=idle, domain="plant")
    assert "AUC" in line(outcome, "Against the model in use")
    assert "a real gain" in line(outcome, "Against the model in use")
    assert "recall" in line(outcome, "Backtest")


def test_a_check_sees_that_faults_no_longer_look_like_faults(flagging):
    batch = faults(2)
    assert package.check(flagging, batch).holds
    found = package.check(flagging, batch.assign(label=np.roll(batch["label"], 1)))
    assert "The recall of the labelled rows" in " ".join(found.result["reasons"])


def test_labels_for_the_flagged_rows_alone_give_the_precision_alone(flagging):
    batch = faults(2)
    is_flagged = flagging.predict(batch) == "fault"
    found = package.check(flagging, batch.assign(label=batch["label"].where(is_flagged)))
    assert (found.holds, list(found.result["on_labels"])) == (True, ["precision"])
    assert not package.check(flagging, batch.assign(label=np.where(is_flagged, "fine", None))).holds


@pytest.mark.whole_committee
def test_a_patients_rows_stay_together():
    target = visits(1, 300)
    outcome = package.adapt(visits(0), without_labels(target))
    assert outcome.schema.group == "patient_id"
    accuracy = np.mean(outcome.predictions["prediction"] == target["label"])
    assert outcome.estimate["accuracy"] == pytest.approx(accuracy, abs=0.1)
    few = package.check(outcome, [without_labels(visits(seed, 4, 25)) for seed in range(2, 10)])
    assert sum(not each["holds"] for each in few.result["periods"]) <= 1


@pytest.mark.parametrize("name", ["sample_weight", "sampling_weight"])
def test_weights_are_obeyed_and_not_learnt(name):
    is_fault = SOURCE["label"] == "fault"
    drawn = pd.concat([SOURCE[is_fault].assign(**{name: 1}), SOURCE[~is_fault][::10].assign(**{name: 10})])
    outcome = package.adapt(drawn, without_labels(TARGET))
    assert name not in outcome.schema.inputs
    assert outcome.predictions["probability_fault"].mean() == pytest.approx(is_fault.mean(), abs=0.025)


def test_time_that_moves_on_is_no_shift():
    def dated(table, start):
        return table.assign(when=pd.date_range(start, periods=len(table), freq="20min"))

    outcome = package.adapt(dated(SOURCE, "2024-01-01"), dated(without_labels(TARGET), "2024-02-01"))
    early, late = (dated(without_labels(faults(2)), start) for start in ("2024-03-04", "2024-09-02"))
    assert package.check(outcome, late).holds
    np.testing.assert_allclose(outcome.predict_proba(early), outcome.predict_proba(late))


def test_the_rows_to_label_reach_the_events(flagging):
    sheet = flagging.to_label
    assert np.mean(TARGET["label"].to_numpy()[sheet["row"].astype(int) - 1] == "fault") >= 0.12


def test_rows_that_are_drawn_by_risk_give_a_fair_share_under_their_weights():
    random = np.random.default_rng(0)
    risks = expit(1.4 * random.normal(size=2000) - 3.7)
    events, draws = random.random(2000) < risks, [drawn_by_risk(risks, 50, random) for _ in range(500)]
    assert np.mean([events[rows].mean() for rows, _ in draws]) > 2 * events.mean()
    weighted = np.mean([np.mean(events[rows] * weights) for rows, weights in draws])
    assert weighted == pytest.approx(events.mean(), abs=0.004)


def test_the_true_causes_lead_the_reasons_and_the_effects_add_up(run, tmp_path):
    rows = without_labels(faults(1, 200, idle=17))
    outcome = package.adapt(faults(0, 4000, idle=17), rows, "run", positive="fault")
    rows.to_csv("rows.csv", index=False)
    run("predict", "run", "rows.csv", "--reasons", "3")
    reasons = pd.read_csv("predictions.csv").filter(like="reason_")
    assert set(reasons.stack().value_counts().index[:3]) == {"x0", "x1", "x2"}
    assert reasons.equals(outcome.reasons(rows).filter(like="reason_"))

    sums = outcome.reasons(rows, 20).filter(like="effect_").sum(axis=1)
    usual = np.mean(
        outcome.model.label.table(outcome.model.row_scores(Explainer(outcome.model).usual), "logits")[
            "probability_fault"
        ]
    )
    np.testing.assert_allclose(usual + sums, outcome.predictions["probability_fault"], atol=1e-4)
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert max(page.index(f">x{at}<") for at in range(3)) < min(
        page.find(f">x{at}<") % len(page) for at in range(3, 20)
    )
