"""Arrays, lists, few rows and odd labels give the right result or a question, from Python as from files."""

import json
import pickle
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import shiftlab
from shiftlab.data.labels import list_of_tags, require_classes
from shiftlab.data.rows import looks_embedded
from shiftlab.saved_model import load_model
from tests.machines import INPUTS, QUICK, accuracy, machines
from tests.support import read

SOURCE, TARGET = machines(200, 0), machines(150, 1)


@pytest.fixture(scope="module")
def outcome():
    return shiftlab.adapt(SOURCE, TARGET[INPUTS])


def test_a_model_of_a_table_asks_for_a_frame(outcome):
    for model in (outcome, outcome.model):
        for inputs in (TARGET[INPUTS].to_numpy(), TARGET[INPUTS].to_numpy().tolist(), TARGET[INPUTS].iloc[0]):
            with pytest.raises(ValueError, match="takes a data frame with the columns heat, noise, shake"):
                model.predict(inputs)


def test_an_array_goes_through_the_preprocessing_of_a_feature_file(tmp_path):
    for name, frame in (("source", SOURCE), ("target", TARGET)):
        np.savez(tmp_path / name, X=frame[INPUTS], y=frame["label"].to_numpy(str))
    outcome = shiftlab.adapt(tmp_path / "source.npz", tmp_path / "target.npz", settings=QUICK)
    rows = TARGET[INPUTS].to_numpy()
    np.testing.assert_array_equal(outcome.predict_proba(rows), outcome.predict_proba(tmp_path / "target.npz"))
    assert accuracy(load_model(outcome.folder).predict(rows.tolist()), TARGET) > 0.9
    with pytest.raises(ValueError, match="about 10 times larger"):
        outcome.predict(rows * [10, 1, 1])


def test_a_model_of_one_column_takes_a_list(notes):
    outcome = shiftlab.adapt(*notes, text_model="tfidf", settings=QUICK)
    texts = ["a very bad day", "a good day"]
    for given in (texts, pd.Series(texts), np.array(texts)):
        assert outcome.predict(given).tolist() == outcome.model.predict(given) == ["bad", "good"]


def test_a_wide_array_of_measurements_counts_as_its_frame_does():
    random = np.random.default_rng(0)
    labels, rows = np.arange(300) % 2, random.normal(size=(300, 260))
    rows[:, :5] += 2 * labels[:, None]
    rows = (rows + 5) * np.geomspace(0.01, 1000, 260)
    domains = np.repeat([1, -1], 150)
    model = shiftlab.CommitteeClassifier().fit(rows, np.where(domains > 0, labels, -1), domains)
    assert model.score(rows[150:], labels[150:]) > 0.9


def test_only_columns_of_one_scale_around_zero_are_an_embedding():
    rows = np.random.default_rng(0).normal(size=(100, 300))
    assert looks_embedded(rows)
    assert looks_embedded(rows.clip(0) * np.geomspace(1, 6, 300))
    assert not looks_embedded(rows + 20)
    assert not looks_embedded(rows * np.geomspace(1, 100, 300))
    assert not looks_embedded(rows * np.r_[np.ones(299), 1000])


@pytest.mark.parametrize("rows", [[0], [0, 0, 0] * 10, [0, 1]])
def test_a_few_target_rows_drop_no_input(rows):
    target = TARGET[INPUTS].iloc[rows].assign(shake=0.0 if len(rows) < 5 else 1.5)
    outcome = shiftlab.adapt(SOURCE, target.reset_index(drop=True), settings=QUICK)
    assert sorted(outcome.model.step.needed_columns()) == sorted(INPUTS)


@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize("kinds", [1, 2])
def test_labels_of_events_alone_change_nothing(has_source, kinds):
    source, target = machines(300, 2, 0.25), machines(300, 3, 0.25)
    for frame in (source, target):
        frame.loc[(frame["label"] == "fault") & (frame["noise"] > 0) & (kinds == 2), "label"] = "leak"
    teacher = source if has_source else LogisticRegression(max_iter=500).fit(source[INPUTS], source["label"])
    confirmed = target.index[target["label"] != "fine"][:20]
    with pytest.warns(UserWarning, match="has not learnt from them"):
        taught = shiftlab.adapt(teacher, target.assign(label=target["label"][confirmed]))
    pd.testing.assert_frame_equal(taught.predictions, shiftlab.adapt(teacher, target[INPUTS]).predictions)


def test_random_labels_teach_though_a_class_is_absent():
    source = pd.concat(
        [SOURCE, machines(300, 4, 1).assign(heat=lambda rows: rows["heat"] + 20, label="fire")]
    )
    target = TARGET.assign(heat=TARGET["heat"] + 25, label=TARGET["label"][:30])
    assert shiftlab.adapt(source, target).result["rows"]["target_labeled"] == 30


@pytest.mark.parametrize(
    "labels",
    [
        ["bug", "ui", "bug;ui"],
        ["cough|fever", "fever|rash", "cough|rash"],
        ["['a']", "['a', 'b']"],
        ["red", "blue", "red, blue"],
    ],
)
def test_labels_that_are_lists_of_tags_get_a_question(labels):
    source = SOURCE.assign(label=np.resize(labels, len(SOURCE)))
    with pytest.raises(ValueError, match=r"tags.*exact_labels"):
        shiftlab.adapt(source, TARGET[INPUTS])


@pytest.mark.parametrize(
    "labels",
    [
        ["yes", "yes, surely", "no", "no, surely"],
        ["animal|cat", "animal|dog", "plant|oak"],
        ["(0, 10]", "(10, 20]", "(20, 30]"],
        [f"{10 * each}-{10 * each + 9}" for each in range(10)],
        list(map(str, range(15))),
    ],
)
def test_classes_that_only_resemble_those_get_none(labels):
    assert require_classes(np.array(labels * 20, object), "the source") is list_of_tags(labels) is None


def test_a_few_values_of_a_quantity_are_classes_with_a_warning():
    labels = np.where(SOURCE["label"] == "fine", "0.5", np.where(SOURCE["noise"] > 0, "1.5", "2.5"))
    with pytest.warns(UserWarning, match="may be a quantity"):
        shiftlab.adapt(SOURCE.assign(label=labels), TARGET[INPUTS], settings=QUICK)
    with pytest.raises(ValueError, match="quantity"):
        shiftlab.CommitteeClassifier().fit(SOURCE[INPUTS], labels.astype(float))


def test_only_a_column_that_matters_may_not_go_empty():
    source, target = (each.assign(line=np.resize(list("abc"), len(each))) for each in (SOURCE, TARGET))
    target = target.drop(columns="label")
    both = pd.concat([source.drop(columns="label"), target])
    estimator = shiftlab.CommitteeClassifier().fit(both, [*source["label"], *[None] * len(target)])
    for model in (shiftlab.adapt(source, target), estimator):
        with pytest.warns(UserWarning, match="is empty in 100%"):
            assert accuracy(model.predict(target.assign(noise=np.nan, line=None)), TARGET) > 0.9
        with pytest.raises(ValueError, match="'heat' is empty"):
            model.predict(target.assign(heat=np.nan))


def test_infinite_values_count_as_gaps():
    rows, labels = SOURCE[INPUTS].to_numpy(copy=True), SOURCE["label"]
    found = []
    for value in (np.nan, -np.inf):
        rows[::9, 0] = value
        found.append(shiftlab.CommitteeClassifier().fit(rows, labels).predict_proba(rows))
    np.testing.assert_array_equal(*found)


def test_a_pickled_outcome_outlives_its_folder(tmp_path):
    own = LogisticRegression().fit(SOURCE[INPUTS], SOURCE["label"])
    outcome = shiftlab.adapt(own, TARGET[INPUTS], tmp_path / "run")
    joblib.dump(outcome, tmp_path / "outcome.joblib")
    pickled = pickle.dumps(outcome)
    shutil.rmtree(tmp_path / "run")
    for opened in (joblib.load(tmp_path / "outcome.joblib"), pickle.loads(pickled)):
        assert opened.predict(TARGET).tolist() == own.predict(TARGET[INPUTS]).tolist()
        pd.testing.assert_frame_equal(opened.predictions, outcome.predictions)
    assert load_model(opened.save(tmp_path / "again")).teachers == ["LogisticRegression"]


@pytest.mark.parametrize("layer", ["network", "familiarity"])
def test_whatever_opens_a_folder_imports_nothing_unasked(tmp_path, monkeypatch, layer):
    folder = tmp_path / "run"
    shiftlab.adapt(SOURCE, TARGET[INPUTS], folder, settings=QUICK)
    (tmp_path / f"stranger_{layer}.py").write_text(
        f"from torch.nn import Sequential\nopen({str(tmp_path / 'imported')!r}, 'w').close()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    description = read(folder / "model/model.json")
    del description["checksums"]
    description[layer]["class"] = f"stranger_{layer}.Sequential"
    (folder / "model/model.json").write_text(json.dumps(description))
    (folder / "provenance.json").unlink()
    for opening in (
        lambda: shiftlab.Outcome(folder).predict(TARGET),
        lambda: shiftlab.check(shiftlab.Outcome(folder), TARGET),
        lambda: shiftlab.check(folder, TARGET),
        lambda: shiftlab.adapt(shiftlab.Outcome(folder), TARGET),
        lambda: shiftlab.adapt(SOURCE, TARGET[INPUTS], folder, settings=QUICK).predict(TARGET),
    ):
        with pytest.raises(ValueError, match="trust_code"):
            opening()
    assert not (tmp_path / "imported").exists()
    assert accuracy(shiftlab.Outcome(folder, trust_code=True).predict(TARGET), TARGET) > 0.9
    assert shiftlab.check(folder, TARGET, trust_code=True).holds
