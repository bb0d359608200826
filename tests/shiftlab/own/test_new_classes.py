"""Classes that the source lacks, and the classes' names."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import shiftlab
from shiftlab.assessment.familiarity import Familiarity
from shiftlab.committee.embeddings import fit_embeddings
from shiftlab.committee.problem import Problem
from shiftlab.data.formats.label_sheet import Entry, new_classes
from shiftlab.data.rows import Block, Rows
from shiftlab.data.target import Target
from shiftlab.models import inference

PLACES = {"cat": (4, 0, 0), "dog": (0, 4, 0), "fox": (0, 0, 6)}
NAMES = np.eye(5, 40, dtype=np.float32)


def animals(seed, names, shift=0.0):
    random = np.random.default_rng(seed)
    labels = random.choice(names, 240)
    points = np.array([PLACES[each] for each in labels]) + random.normal(size=(240, 3)) + shift
    return pd.DataFrame(points.round(3), columns=list("uvz")).assign(label=labels)


@pytest.fixture(scope="module")
def source():
    return animals(0, ["cat", "dog"])


@pytest.fixture(scope="module")
def target():
    return animals(1, list(PLACES))


def test_a_new_class_is_announced_shown_and_offered_for_labels(source, target):
    outcome, is_new = shiftlab.adapt(source, target.drop(columns="label")), target["label"] == "fox"
    assert outcome.predictions.columns[-1] == "unfamiliar"
    assert np.mean((outcome.predictions["unfamiliar"] > 0.5) == is_new) > 0.95
    assert outcome.result["assessment"]["unfamiliar"] == pytest.approx(is_new.mean(), abs=0.03)
    assert outcome.estimate["low"] < np.mean(outcome.predictions["prediction"] == target["label"]) < 0.7
    assert "may be a new class" in repr(outcome)
    assert "Rows that look like no known class" in (outcome.folder / "report.html").read_text(
        encoding="utf-8"
    )
    assert is_new[outcome.to_label.query("purpose == 'teach'")["row"].astype(int) - 1].sum() == 8


@pytest.mark.parametrize(("names", "shift"), [(["cat", "dog"], 0), (["cat", "dog"], 5), (["dog"], 0)])
def test_a_shift_or_an_absent_class_is_no_new_class(source, names, shift):
    outcome = shiftlab.adapt(source, animals(2, names, shift))
    assert outcome.result["assessment"]["unfamiliar"] == 0
    assert "new class" not in repr(outcome)


def test_a_known_class_that_moved_is_no_new_class(source):
    moved = animals(2, ["cat", "dog"])
    moved["z"] += 7 * (moved["label"] == "dog")
    assert shiftlab.adapt(source, moved).result["assessment"]["unfamiliar"] == 0


@pytest.mark.whole_committee
@pytest.mark.parametrize("purpose", ["teach", "check"])
def test_five_labels_teach_a_new_class(run, source, target, tmp_path, purpose):
    rows = target.index[target["label"] == "fox"][:5] + 1
    pd.DataFrame({"row": rows, "label": ["fox", "Fox", *["fox"] * 3], "purpose": purpose}).to_csv(
        tmp_path / "sheet.csv", index=False
    )
    source.to_csv(tmp_path / "source.csv", index=False)
    target.drop(columns="label").to_csv(tmp_path / "target.csv", index=False)
    pd.DataFrame({"cat": [0.6] * 240, "dog": 0.4}).to_csv(tmp_path / "old.csv", index=False)
    said = run(
        "adapt", "source.csv", "target.csv", "--out", "out", "--labels", "sheet.csv", "--current", "old.csv"
    ).out
    assert "New classes: fox (labelled in 5 rows)" in said
    assert "may be a new class" not in said
    (later := animals(3, list(PLACES))).to_csv(tmp_path / "later.csv", index=False)
    for _ in range(2):  # the second replaces the first
        run("predict", "out", "later.csv", "--out", "found.csv")
    found = pd.read_csv(tmp_path / "found.csv")
    assert np.mean(found["prediction"] == later["label"]) > 0.97
    assert found["unfamiliar"].mean() < 0.1


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["dgo", "cat"], "'dgo' is not a class; .* at least two rows"),
        (["dogs"] * 5, "'dogs' is not a class; .* less like the others"),
        (["foxes", "foxes", "foxes", "foxs", "foxs", "cat"], "'foxs' is not a class"),
        (["Not sure"] * 3, "'Not sure' is not a class"),
        (["1", "1", "cat"], "'1' is not a class"),
        (["Katze", "Hund"] * 2, "label a known one too"),
    ],
)
def test_a_slip_does_not_become_a_class(source, target, typed, message):
    with pytest.raises(ValueError, match=message):
        shiftlab.adapt(source, target, labels=pd.DataFrame({"row": range(1, len(typed) + 1), "label": typed}))


def embedded(seed, classes, shift=0.0, rows=200):
    """Each class lies near its name. The source's also show in columns that the target's do not have."""
    random = np.random.default_rng(seed)
    labels = random.choice(classes, rows)
    points = NAMES[labels] + 0.15 * random.normal(size=(rows, 40)) + 0.3
    points[:, 30:] += shift
    return Rows(points.astype(np.float32), labels)


def predicted(source, target, names):
    hidden = Rows(target.inputs, np.full(len(target), -1))
    problem = Problem(source, hidden, (Block("embedding", 40, classes=names),), Target.of(list("abcd")))
    return fit_embeddings(problem).model(target.inputs).argmax(1)


def test_names_outvote_a_cue_that_only_the_source_has_and_wrong_names_change_nothing():
    source, target = embedded(0, range(4)), embedded(1, range(4), 0.2)
    source.inputs[:, 10:14] += 1.5 * np.eye(4)[source.labels]
    target.inputs[:, 10:14] += 1.5 * np.eye(4)[np.random.default_rng(2).integers(4, size=200)]
    plain, named, wrong = (predicted(source, target, each) for each in (None, NAMES[:4], NAMES[[1, 2, 3, 0]]))
    assert np.mean(named == target.labels) > np.mean(plain == target.labels) + 0.2
    np.testing.assert_array_equal(wrong, plain)


@pytest.mark.parametrize("shift", [0, 0.15, 0.5])
def test_absent_classes_get_no_rows_whatever_the_order(shift):
    source, target = embedded(0, range(4)), embedded(1, [0, 1], shift)
    found = predicted(source, target, None)
    assert np.mean(found == target.labels) > 0.97
    backwards = np.arange(200)[::-1]
    np.testing.assert_array_equal(
        predicted(source.take(backwards), target.take(backwards), None), found[::-1]
    )


@pytest.mark.parametrize("names", [None, NAMES[:4]])
@pytest.mark.parametrize("classes", [4, 5])
def test_embeddings_of_a_new_class_are_unfamiliar(names, classes):
    source, target = embedded(0, range(4)), embedded(1, range(classes), 0.1)
    hidden = Rows(target.inputs, np.full(200, -1))
    found = Familiarity.of(source, hidden, (Block("embedding", 40, classes=names),), None)
    assert found.share == pytest.approx(np.mean(target.labels == 4), abs=0.05)
    if classes == 5:
        assert roc_auc_score(target.labels == 4, inference.scores(found.layer, target.inputs)) > 0.98


@pytest.mark.parametrize("names", [None, NAMES])
def test_five_labels_teach_a_new_class_of_embeddings(names):
    source, target = embedded(0, range(4)), embedded(1, range(5), 0.1)
    labels = np.where((target.labels == 4) & ((target.labels == 4).cumsum() <= 5), 4, -1)
    blocks = (Block("embedding", 40, classes=names),)
    fit = fit_embeddings(Problem(source, Rows(target.inputs, labels), blocks, Target.of(list("abcde"))))
    assert np.mean(fit.model(target.inputs).argmax(1) == target.labels) > 0.95


def test_a_long_name_that_differs_by_a_word_is_a_new_class():
    entries = [Entry("2-Wheel Drive, Front", False, f"line {line}") for line in (2, 3)]
    assert new_classes(entries, ["2-Wheel Drive, Rear", "All Wheel Drive"]) == ["2-Wheel Drive, Front"]


@pytest.mark.whole_committee
def test_a_new_class_that_is_taught_in_a_shifted_target_does_not_take_every_row(source, target):
    def with_sensors(table, drift):
        readings = np.random.default_rng(drift).normal(drift, size=(len(table), 20))
        return table.join(pd.DataFrame(readings).add_prefix("sensor"))

    labels = pd.DataFrame({"row": target.index[target["label"] == "fox"][:5] + 1, "label": "fox"})
    drifted = with_sensors(target, 5).drop(columns="label")
    outcome = shiftlab.adapt(with_sensors(source, 0), drifted, labels=labels)
    # The known classes make up two rows in three.
    assert np.mean(outcome.predictions["prediction"] == target["label"]) > 0.75
