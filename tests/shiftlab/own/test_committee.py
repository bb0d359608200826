"""The committee does no harm where only the class shares differ, and mends a real shift."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import shiftlab as package
from shiftlab.commands import export
from shiftlab.committee.corrector import is_sample
from shiftlab.committee.stages import Shift
from shiftlab.data.rows import Block, Rows
from shiftlab.data.target import balanced
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.training.committee_learner import AS_GIVEN
from shiftlab.experiments.training.learner import Task, build_learner
from shiftlab.models.graph import neighbor_graph, propagated
from tests.support import served

# The target's class shares, the shift of its columns, and the accuracy that a method must reach.
TARGETS = {
    "uneven": ([0.8, 0.1, 0.1], 0, 0.93),
    "absent class": ([0.5, 0.5, 0], 0, 0.93),
    "shifted": ([1 / 3] * 3, np.array([3.5, -1.5, 0]), 0.88),
}


def table(seed, shares=(1 / 3,) * 3, shift=0, rows=400):
    random = np.random.default_rng(seed)
    labels = random.choice(3, rows, p=shares)
    values = 3.2 * np.eye(3)[labels] + random.normal(size=(rows, 3)) + shift
    return pd.DataFrame(values.round(3), columns=list("abc")).assign(label=labels)


def embeddings(seed, shares, shifted, rows=300):
    world, random = np.random.default_rng(0), np.random.default_rng(seed)
    centers, shift = world.normal(size=(2, 4, 300))
    labels = random.choice(4, rows, p=shares)
    values = (
        0.45 * centers[labels]
        + random.normal(size=(rows, 300))
        + shifted * (0.45 * centers[0] + shift[0] / 2)
    )
    return values.astype(np.float32), labels


def committee(source, target, blocks=(), classes=3):
    method = compose_cell(Composer(), ["method=committee"]).spec.method
    return build_learner(method).fit(
        TrainingData(source, target, described=blocks), Task("abcd"[:classes], 0)
    )


@pytest.mark.parametrize("method", ["committee", "atda_plus"])
@pytest.mark.parametrize("case", TARGETS)
def test_a_change_of_shares_is_not_taken_for_a_shift(case, method):
    shares, shift, bar = TARGETS[case]
    source, target = table(0), table(1, shares, shift)
    result = package.adapt(source, target, settings={"method": method}).result
    assert result["metrics"]["target_test_accuracy"] > bar
    if case == "shifted" and method == "committee":
        plain = package.adapt(source, target, settings={"method": "logistic"}).result
        assert plain["metrics"]["target_test_accuracy"] < 0.75
        assert result["details"]["views"][AS_GIVEN] < 0.5


@pytest.mark.parametrize("method", ["atda", "gdsda_plus"])
def test_the_papers_methods_keep_an_uneven_target_uneven(custom, shiftlab, tmp_path, method):
    table(0, [0.5, 0.25, 0.25]).to_csv(tmp_path / "source.csv", index=False)
    table(1, [0.9, 0.05, 0.05]).to_csv(tmp_path / "target.csv", index=False)
    paths = (tmp_path / "source.csv", tmp_path / "target.csv")
    custom(*paths, f"method={method}", "scenario.test=target", "scenario.shots=3", short=False)
    assert shiftlab.result()["metrics"]["target_test_accuracy"] > 0.92


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.7, 0.1, 0.1, 0.1], [0, 0, 0.5, 0.5]])
def test_on_embeddings_it_adapts_and_answers_new_rows_as_well(shares):
    (source, labels), (target, truth), (new, new_truth) = (
        embeddings(1, [0.25] * 4, False),
        embeddings(2, shares, True),
        embeddings(3, shares, True),
    )
    predictor = committee(Rows(source, labels), Rows(target, np.full(len(truth), -1)), classes=4).predictor
    assert np.mean(predictor.scores(target).argmax(1) == truth) > 0.95
    assert np.mean(predictor.scores(new).argmax(1) == new_truth) > 0.95


def test_atda_plus_on_embeddings_does_not_invent_absent_classes(tmp_path):
    for name, (rows, labels) in (
        ("s", embeddings(1, [0.25] * 4, False)),
        ("t", embeddings(2, [0, 0, 0.5, 0.5], False)),
    ):
        np.savez(tmp_path / f"{name}.npz", X=rows, y=labels)
    scores = [
        package.adapt(
            tmp_path / "s.npz",
            tmp_path / "t.npz",
            settings={"method": "atda_plus", "recipe.follow_target": follow},
        ).result["metrics"]["target_test_accuracy"]
        for follow in (False, True)
    ]
    assert scores[1] > max(0.95, scores[0])


def test_a_few_labels_mend_what_no_view_can():
    source, target = table(0), table(1, shift=np.array([0, 0, 8]))
    target["label"] = target["label"].map({0: 1, 1: 0, 2: 2})
    few = target.assign(label=target["label"].where(target.groupby("label").cumcount() < 15))
    scores = [
        np.mean(package.adapt(source, each).predict(target) == target["label"]) for each in (target, few)
    ]
    assert scores[0] < 0.45 < 0.75 < scores[1]


@pytest.mark.parametrize("width", [3, 300])
@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_target_gets_the_sources_answer(width, rows):
    labels = np.arange(30) % 3
    source = (np.random.default_rng(0).normal(size=(30, width)) / 10 + 5 * np.eye(width)[labels]).astype(
        np.float32
    )
    predictor = committee(Rows(source, labels), Rows(source[:rows], np.full(rows, -1))).predictor
    np.testing.assert_array_equal(predictor.scores(source).argmax(1), labels)


def test_the_whole_committee_exports(tmp_path):
    target = table(1, shift=2)
    target.loc[:30, "b"] = np.nan
    outcome = package.adapt(table(0), target, settings={"method.learner.trees": 4})
    export.main([str(outcome.folder), str(tmp_path / "model.onnx")])
    _, found = served(tmp_path / "model.onnx", target)
    np.testing.assert_allclose(found, softmax(outcome.model.scores(target), 1), atol=1e-4)


def test_a_view_leaves_gaps_and_categories_alone():
    numbers = Numbers.of((Block("numbers", 2), Block("gaps", 1, (1,)), Block("category", 1)))
    view = View(np.array([2, 2, 1, 1]), np.array([1, 1, 0, 0]))
    assert numbers.seen_through(view, np.array([[1, 1, 0, 1], [1, 0, 1, 0]])).tolist() == [
        [3, 3, 0, 1],
        [3, 0, 1, 0],
    ]


def test_a_label_spreads_over_its_own_cluster():
    rows = np.concatenate([np.arange(5), 100 + np.arange(5)])[:, None].astype(float)
    found = propagated(
        neighbor_graph(rows, 2, False), np.full((10, 2), 0.5), 0.8, np.array([0, *[-1] * 8, 1])
    )
    assert found.argmax(1).tolist() == [0] * 5 + [1] * 5


def test_balancing_gives_the_shares():
    found = balanced(softmax(np.random.default_rng(0).normal(size=(50, 3)), 1), np.array([0.7, 0.3, 0]))
    np.testing.assert_allclose(found.mean(0), [0.7, 0.3, 0], atol=1e-4)


def test_a_quota_of_labels_is_no_sample():
    guess, quota = np.array([0.9, 0.1]), np.array([0, 0, 0, 1, 1, 1])
    everyones = np.repeat([[0.95, 0.05], [0.45, 0.55]], [90, 10], 0)
    assert not is_sample(quota, everyones[::17], everyones)
    assert is_sample(np.repeat([0, 1], [44, 6]), everyones[::2], everyones)
    assert not is_sample(np.repeat([0, 1], [4, 16]), everyones[-20:], everyones)
    assert likely_shares(guess, np.repeat([0, 1], [10, 70]))[1] == pytest.approx(0.72)
    # Each voter is right on half of the rows, but the first on the class that fills the target.
    votes = np.tile(np.eye(2), (6, 1, 1))
    assert reweighted(np.full(2, 0.5), votes, quota, guess)[0] > 0.8


def test_a_shift_along_the_classes_own_direction_is_mended():
    def rows(seed, shift):
        labels = np.arange(400) % 2
        values = 1.5 * labels[:, None] + np.random.default_rng(seed).normal(size=(400, 6)) + shift
        return pd.DataFrame(values).add_prefix("x").assign(label=labels)

    assert package.adapt(rows(0, 0), rows(1, 1.2)).result["metrics"]["target_test_accuracy"] > 0.88


def test_rescaling_gets_no_say_without_evidence():
    def weights(distances, confidences):
        return Shift(
            0.95, dict(zip((AS_GIVEN, MATCHED), distances, strict=True)), confidences, 1
        ).view_weights()

    assert weights([0.3, 0.3], [-0.2, -0.21])[0] == pytest.approx(1)
    assert weights([0.3, 0.3], [-0.2, -0.1])[1] > 0.5
    assert weights([0.0, -0.1], [0, 0.1])[0] == pytest.approx(1)


def test_one_row_a_class_is_enough_to_learn_from():
    source, target = np.float32([[-2], [2]]), np.float32([[-1.5], [1.5]])
    predictor = committee(Rows(source, np.arange(2)), Rows(target, np.full(2, -1)), classes=2).predictor
    assert predictor.scores(target).argmax(1).tolist() == [0, 1]


def test_the_committee_for_word_counts_obeys_the_objective():
    random = np.random.default_rng(0)

    def reviews(rows):
        is_rare = random.random(rows) < 0.1
        words = [random.choice(60, 12, p=np.repeat([3, 2] if rare else [2, 3], 30) / 150) for rare in is_rare]
        texts = [" ".join(f"word{number}" for number in each) for each in words]
        return pd.DataFrame({"text": texts, "label": np.where(is_rare, "rare", "usual")})

    source, target = reviews(800), reviews(400).drop(columns="label")
    options = {"text": "text", "text_model": "tfidf"}
    plain, balanced = (
        (package.adapt(source, target, objective=objective, **options).predict(target) == "rare").mean()
        for objective in ("accuracy", "balanced")
    )
    assert plain < 0.1 < 0.2 < balanced
