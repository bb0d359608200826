"""The committee does no harm where only the class shares differ, and mends a real shift."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import shiftlab as package
from shiftlab import CommitteeClassifier
from shiftlab.commands import export
from shiftlab.committee.corrector import is_sample
from shiftlab.committee.problem import Problem
from shiftlab.committee.stages import Rescale, applied
from shiftlab.data.rows import Block, Rows, plain_blocks
from shiftlab.data.target import Target, balanced, softmax
from shiftlab.models import inference
from shiftlab.models.graph import neighbor_graph, propagated
from shiftlab.saved_model.conversion import as_network
from tests.support import served

# The target's class shares, the shift of its columns, and the accuracy that a method must reach.
SHIFT = np.array([3.5, -1.5, 0])
TARGETS = {
    "uneven": ([0.8, 0.1, 0.1], 0, 0.93),
    "absent class": ([0.5, 0.5, 0], 0, 0.93),
    "shifted": ([1 / 3] * 3, SHIFT, 0.88),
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
    return Rows(values.astype(np.float32), labels)


def fitted(source, target, labels=0, sites=None, weights=None, **settings):
    """The target keeps its first `labels`."""
    X = pd.concat([source, target]).drop(columns="label")
    y = np.append(source["label"], np.where(np.arange(len(target)) < labels, target["label"], -1))
    domains = np.append(np.zeros(len(source)) if sites is None else sites, np.full(len(target), -1))
    weights = None if weights is None else np.append(weights, np.ones(len(target)))
    return CommitteeClassifier(**settings).fit(X, y, domains, weights)


def accuracy(model, rows):
    return model.score(rows.drop(columns="label"), rows["label"])


def on_encoded(source, target, classes, blocks=None, labels=0):
    target = replace(target, labels=np.where(np.arange(len(target)) < labels, target.labels, -1))
    problem = Problem(source, target, blocks or plain_blocks(source.inputs), Target.of(range(classes)))
    return CommitteeClassifier(trees=6).fit_encoded(problem).fit_


@pytest.mark.whole_committee
@pytest.mark.parametrize("case", [*TARGETS, "both"])
def test_a_change_of_shares_is_not_taken_for_a_shift(case):
    shares, shift, bar = TARGETS.get(case, ([0.7, 0.2, 0.1], SHIFT, 0.92))
    target = table(1, shares, shift)
    model = fitted(table(0), target)
    assert accuracy(model, target) > bar
    assert (model.fit_.rescaled > 0.5) == np.any(shift)


@pytest.mark.parametrize("case", TARGETS)
def test_atda_plus_follows_a_table_in_the_same_way(case):
    shares, shift, bar = TARGETS[case]
    result = package.adapt(table(0), table(1, shares, shift), settings={"method": "atda_plus"}).result
    assert result["metrics"]["target_test_accuracy"] > bar


@pytest.mark.parametrize("method", ["atda", "gdsda_plus"])
def test_the_papers_methods_keep_an_uneven_target_uneven(custom, shiftlab, tmp_path, method):
    table(0, [0.5, 0.25, 0.25]).to_csv(tmp_path / "source.csv", index=False)
    table(1, [0.9, 0.05, 0.05]).to_csv(tmp_path / "target.csv", index=False)
    paths = (tmp_path / "source.csv", tmp_path / "target.csv")
    custom(*paths, f"method={method}", "scenario.test=target", "scenario.shots=3", short=False)
    assert shiftlab.result()["metrics"]["target_test_accuracy"] > 0.92


@pytest.mark.whole_committee
def test_a_shift_along_the_classes_own_direction_is_mended():
    def rows(seed, shift):
        labels = np.arange(400) % 2
        values = 1.5 * labels[:, None] + np.random.default_rng(seed).normal(size=(400, 6)) + shift
        return pd.DataFrame(values).add_prefix("x").assign(label=labels)

    assert accuracy(fitted(rows(0, 0), rows(1, 1.2)), rows(1, 1.2)) > 0.88


def test_a_part_of_the_source_is_not_rescaled():
    target = table(1, rows=1200).query("c < 0 and a > -0.5")
    model = fitted(table(0), target)
    assert (model.fit_.rescaled, accuracy(model, target) > 0.95) == (0, True)


@pytest.mark.parametrize(("offset", "rescaled"), [(1, 1), (0, 0)])
def test_a_new_site_is_rescaled_if_the_sources_sites_have_offsets_of_their_own(offset, rescaled):
    random = np.random.default_rng(2)

    def site():
        labels = random.integers(2, size=300)
        values = 0.78 * labels[:, None] + random.normal(size=(300, 6)) + offset * random.normal(size=6)
        return pd.DataFrame(values).add_prefix("x").assign(label=labels)

    source, target = pd.concat([site() for _ in range(4)]), site()
    model = fitted(source, target, sites=np.arange(4).repeat(300))
    assert model.fit_.rescaled == pytest.approx(rescaled, abs=0.2)
    assert accuracy(model, target) > 0.78


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.7, 0.1, 0.1, 0.1], [0, 0, 0.5, 0.5]])
def test_on_embeddings_it_adapts_and_answers_new_rows_as_well(shares):
    target, new = embeddings(2, shares, True), embeddings(3, shares, True)
    model = on_encoded(embeddings(1, [0.25] * 4, False), target, 4).model
    assert min(np.mean(model(each.inputs).argmax(1) == each.labels) for each in (target, new)) > 0.95


def test_atda_plus_on_embeddings_does_not_invent_absent_classes(tmp_path):
    for name, rows in (
        ("s", embeddings(1, [0.25] * 4, False)),
        ("t", embeddings(2, [0, 0, 0.5, 0.5], False)),
    ):
        np.savez(tmp_path / f"{name}.npz", X=rows.inputs, y=rows.labels)
    outcome = package.adapt(tmp_path / "s.npz", tmp_path / "t.npz", settings={"method": "atda_plus"})
    assert outcome.result["metrics"]["target_test_accuracy"] > 0.95


def test_a_few_labels_mend_what_no_rescaling_can():
    target = table(1, shift=np.array([0, 0, 8]))
    target["label"] = target["label"].map({0: 1, 1: 0, 2: 2})
    without, taught = (accuracy(fitted(table(0), target, labels), target[45:]) for labels in (0, 45))
    assert without < 0.45 < 0.8 < taught


def test_a_few_labels_mend_embeddings_whose_classes_have_swapped():
    target = embeddings(2, [0.25] * 4, True)
    target = replace(target, labels=np.array([1, 0, 2, 3])[target.labels])
    fit = on_encoded(embeddings(1, [0.25] * 4, False), target, 4, labels=40)
    assert np.mean(fit.model(target.inputs).argmax(1) == target.labels) > 0.85
    assert np.mean(fit.held_out.scores.argmax(1) == target.labels[fit.held_out.positions]) > 0.8


@pytest.mark.parametrize("width", [3, 300])
@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_target_gets_the_sources_answer(width, rows):
    labels = np.arange(30) % 3
    inputs = np.random.default_rng(0).normal(size=(30, width)) / 10 + 5 * np.eye(width)[labels]
    source = Rows(inputs.astype(np.float32), labels)
    model = on_encoded(source, source.take(np.arange(rows)), 3).model
    np.testing.assert_array_equal(model(source.inputs).argmax(1), labels)


@pytest.mark.whole_committee
def test_one_row_a_class_is_enough_to_learn_from():
    source, target = (Rows(np.float32([[-size], [size]]), np.arange(2)) for size in (2, 1.5))
    assert on_encoded(source, target, 2).model(target.inputs).argmax(1).tolist() == [0, 1]


def test_a_users_own_members_sit_and_one_that_knows_more_gets_more_say():
    def rings(seed):
        points = np.random.default_rng(seed).normal(size=(400, 2))
        return pd.DataFrame(points, columns=["x", "y"]).assign(label=(np.hypot(*points.T) > 1.2) * 1)

    members = [("line", LogisticRegression()), ("boosted", LGBMClassifier(n_estimators=30, verbose=-1))]
    model = pickle.loads(pickle.dumps(fitted(rings(0), rings(1), members=members)))
    assert [type(each) for each in model.estimators_] == [LogisticRegression] * 3 + [LGBMClassifier] * 3
    assert not hasattr(members[0][1], "coef_")
    assert model.says_["boosted"] > 0.75
    assert accuracy(model, rings(2)) > 0.93


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([LogisticRegression()], "must be a list such as"),
        ([], "must be a list"),
        ([("svm", LinearSVC())], "'svm' has no predict_proba"),
    ],
)
def test_members_that_cannot_sit_are_refused(members, message):
    with pytest.raises(ValueError, match=message):
        fitted(table(0), table(1), members=members)


@pytest.mark.parametrize("members", [None, [("takes no weights", KNeighborsClassifier(15))]])
def test_weights_decide_between_rows_that_contradict_each_other(members):
    right, target = table(0), table(1)
    source = pd.concat([right, table(2).assign(label=lambda rows: (rows["label"] + 1) % 3)])
    trusting, doubting = (
        fitted(source, target, weights=np.repeat(weights, 400), members=members)
        for weights in ([20, 1], [1, 20])
    )
    assert accuracy(doubting, target) < 0.1 < 0.9 < accuracy(trusting, target)


def test_a_row_with_no_weight_is_as_good_as_absent():
    source, target = table(0, rows=100), table(1, rows=50)
    more = pd.concat([source, table(2, shift=50, rows=30)])
    first, second = fitted(source, target), fitted(more, target, weights=np.repeat([3, 0], [100, 30]))
    np.testing.assert_allclose(
        *(each.predict_proba(target.drop(columns="label")) for each in (first, second)), atol=1e-3
    )


@pytest.mark.whole_committee
@pytest.mark.parametrize(
    ("blocks", "labels"),
    [
        ((Block("numbers", 300),), 0),
        ((Block("embedding", 300),), 0),
        ((Block("embedding", 300, classes=np.random.default_rng(0).normal(size=(4, 300))),), 12),
        ((Block("numbers", 3), Block("embedding", 297)), 12),
        ((Block("counts", 300),), 12),
    ],
)
def test_the_stored_layers_answer_as_the_committee_does(blocks, labels):
    source, target = (embeddings(seed, [0.25] * 4, seed, rows=90) for seed in (0, 1))
    if blocks[0].kind == "counts":
        source, target = (
            replace(each, inputs=sparse.csr_array(each.inputs.clip(0).round())) for each in (source, target)
        )
    model = on_encoded(source, target, 4, blocks, labels).model
    stored = inference.scores(as_network(model), target.inputs).numpy()
    # A value that lies at a tree's split may fall to its other side in another precision.
    np.testing.assert_allclose(softmax(stored), softmax(applied(model, target.inputs)), atol=1e-3)


@pytest.mark.whole_committee
def test_adapt_gives_the_estimators_model_and_assessment_and_that_model_exports(tmp_path):
    source, target = table(0, rows=150), table(1, shift=2, rows=150)
    target.loc[:30, "b"] = np.nan
    rows = target.drop(columns="label")
    model, outcome = fitted(source, target), package.adapt(source, rows)
    np.testing.assert_allclose(outcome.predict_proba(rows), model.predict_proba(rows), atol=1e-5)
    found = package.assess(model, pd.concat([source, target])[list(rows)], [*source["label"], *[None] * 150])
    assert found.estimate._asdict() == pytest.approx(outcome.estimate, abs=1e-4)
    assert set(repr(found).splitlines()) <= set(outcome.result["summary"])
    export.main([str(outcome.folder), str(tmp_path / "model.onnx")])
    np.testing.assert_allclose(served(tmp_path / "model.onnx", rows)[1], model.predict_proba(rows), atol=1e-4)


def test_rescaling_leaves_gaps_and_categories_alone():
    rescale = Rescale(np.array([2, 2, 1, 1]), np.array([1, 1, 0, 0]), [[1, 2]])
    assert rescale(np.array([[1, 1, 0, 1], [1, 0, 1, 0]])).tolist() == [[3, 3, 0, 1], [3, 0, 1, 0]]


def test_a_label_spreads_over_its_own_cluster():
    rows = np.concatenate([np.arange(5), 100 + np.arange(5)])[:, None].astype(float)
    found = propagated(
        neighbor_graph(rows, 2, False), np.full((10, 2), 0.5), 0.8, np.array([0, *[-1] * 8, 1])
    )
    assert found.argmax(1).tolist() == [0] * 5 + [1] * 5


def test_balancing_gives_the_shares():
    found = balanced(softmax(np.random.default_rng(0).normal(size=(50, 3))), np.array([0.7, 0.3, 0]))
    np.testing.assert_allclose(found.mean(0), [0.7, 0.3, 0], atol=1e-4)


def test_a_quota_of_labels_is_no_sample():
    everyones = np.repeat([[0.95, 0.05], [0.45, 0.55]], [90, 10], 0)
    assert not is_sample(np.array([0, 0, 0, 1, 1, 1]), everyones[::17], everyones)
    assert is_sample(np.repeat([0, 1], [44, 6]), everyones[::2], everyones)
    assert not is_sample(np.repeat([0, 1], [4, 16]), everyones[-20:], everyones)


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
