"""Adapting a model, with no source rows."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import shiftlab as package
from shiftlab.saved_model import load_model
from tests.support import read

QUICK = "method.learner.trees=3"


def table(seed, shift=0.0, rows=400):
    random = np.random.default_rng(seed)
    is_hot = random.random(rows) < 0.4
    return pd.DataFrame(
        {
            "heat": (3 * is_hot + random.normal(shift, 1, rows)).round(3),
            "noise": random.normal(size=rows).round(3),
            "night": random.random(rows) < 0.5,
            "state": np.where(is_hot, "hot", "fine"),
        }
    )


def pipeline(rows):
    columns = make_column_transformer((OneHotEncoder(), ["night"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression()).fit(rows.drop(columns="state"), rows["state"])


OLD, NEW, LATER = table(0), table(1, 2), table(2, 2)
FEW = NEW.assign(state=NEW["state"].where(NEW.index < 50))
MODEL = pipeline(OLD)


def scores(rows, model=MODEL):
    return pd.DataFrame(model.predict_proba(rows), columns=model.classes_)


def accuracy(predicted, rows=LATER):
    return np.mean(np.asarray(predicted) == rows["state"])


@pytest.fixture
def files(tmp_path):
    for name, rows in {
        "old": OLD,
        "new": FEW,
        "later": LATER,
        "scores": scores(NEW),
        "later_scores": scores(LATER),
    }.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)


def test_even_labels_mend_a_model_that_has_stopped_naming_a_class():
    drifted, later = table(1, 4), table(2, 4)
    even = drifted.assign(state=drifted["state"].where(drifted.groupby("state").cumcount() < 25))
    outcome = package.adapt(MODEL, even, label="state")
    assert accuracy(MODEL.predict(later), later) < 0.45
    assert accuracy(outcome.predict(later), later) > 0.85
    assert outcome.estimate["low"] < accuracy(outcome.predict(later), later) < outcome.estimate["high"]


def test_a_few_labels_mend_a_pipeline(tmp_path):
    outcome = package.adapt(MODEL, FEW, label="state")
    assert accuracy(MODEL.predict(LATER)) < 0.7
    assert accuracy(outcome.predict(LATER)) > 0.89
    assert outcome.result["assessment"]["gain"]["low"] > 0
    assert outcome.estimate["low"] < accuracy(outcome.predict(LATER)) < outcome.estimate["high"]
    assert "Against the model in use: +" in str(outcome)
    assert "a real gain" in (outcome.folder / "report.html").read_text()

    saved = load_model(outcome.save(tmp_path / "saved"))
    assert {path.name for path in saved.folder.iterdir()} == {"model.json", "weights.safetensors"}
    with pytest.raises(ValueError, match=r"corrects Pipeline, which it does not hold.*`current`"):
        saved.predict(LATER)
    for current in (MODEL, scores(LATER), 100 * scores(LATER)[["hot", "fine"]]):
        np.testing.assert_allclose(
            saved.predict_proba(LATER, current=current), outcome.predict_proba(LATER), atol=1e-6
        )


def test_without_labels_the_model_stays_as_it_is_and_asks_for_some():
    outcome = package.adapt(MODEL, NEW.drop(columns="state"))
    np.testing.assert_allclose(outcome.predict_proba(LATER), MODEL.predict_proba(LATER), atol=1e-6)
    assert outcome.result["assessment"]["changed"] == 0
    assert "cannot be known without labels" in str(outcome)

    sheet = outcome.to_label
    sheet["label"] = NEW["state"].to_numpy()[sheet["row"].astype(int) - 1]
    again = package.adapt(MODEL, NEW.drop(columns="state"), labels=sheet)
    assert (again.result["assessment"]["basis"], again.result["assessment"]["labels"]) == (
        "random labels",
        30,
    )
    assert accuracy(again.predict(LATER)) > 0.85


def test_labels_that_only_score_change_no_weight():
    scrambled = NEW.assign(state=NEW["state"].to_numpy()[::-1])
    first, second = (package.adapt(MODEL, rows, label="state") for rows in (NEW, scrambled))
    assert first.predictions.equals(second.predictions)
    assert first.estimate["accuracy"] == accuracy(MODEL.predict(NEW), NEW) > second.estimate["accuracy"]


def test_labels_that_bear_the_model_out_leave_it_alone():
    rows = table(3)
    outcome = package.adapt(MODEL, rows.assign(state=rows["state"].where(rows.index < 50)), label="state")
    assert outcome.result["assessment"]["changed"] < 12
    assert "no clear difference" in str(outcome)


def test_leave_one_out_finds_the_good_teacher():
    good, bad = pipeline(table(4, 2)), pipeline(OLD.assign(state=OLD["state"].to_numpy()[::-1]))
    outcome = package.adapt([bad, good], FEW, label="state")
    says = outcome.result["details"]["members"]
    assert says["teacher 2"] > 100 * says["the model in use"]
    assert accuracy(outcome.predict(LATER)) > accuracy(good.predict(LATER)) - 0.02
    mean = package.adapt(NEW.drop(columns="state"), current=[scores(NEW, bad), good])
    expected = (bad.predict_proba(NEW) + good.predict_proba(NEW)) / 2
    np.testing.assert_allclose(mean.predictions.filter(like="probability_"), expected, atol=1e-5)


@pytest.mark.usefixtures("files")
def test_a_file_of_scores_from_the_command(run, tmp_path):
    said = run(
        "adapt", "new.csv", "--current", "scores.csv", "--label", "state", "--out", "out", "threads=1"
    ).out
    assert "Needs: to predict new rows" in said
    assert "FILE --current SCORES" in said
    assert "in --current" in run("predict", "out", "later.csv", status=2).err
    assert "400 rows of scores, but" not in run("predict", "out", "new.csv", "--current", "scores.csv").err
    assert (tmp_path / "predictions.csv").read_bytes() == (tmp_path / "out/predictions.csv").read_bytes()
    run("predict", "out", "later.csv", "--current", "later_scores.csv")
    assert accuracy(pd.read_csv("predictions.csv")["prediction"]) > 0.89
    LATER[:9].to_csv("short.csv", index=False)
    assert "400 rows of scores" in run("predict", "out", "short.csv", "--current", "scores.csv", status=2).err
    assert (
        "would replace the input"
        in run("predict", "out", "new.csv", "--current", "predictions.csv", status=2).err
    )

    command = (tmp_path / "out/report.html").read_text().split("<pre>")[1].split("</pre>")[0]
    assert "finished already" in run(*shlex.split(command)[1:]).out
    run(f"repeat={tmp_path / 'out'}", "output_dir=again")
    (repeated,) = tmp_path.glob("again/custom/student/*/seed0/predictions.csv")
    assert repeated.read_bytes() == (tmp_path / "out/predictions.csv").read_bytes()

    # A month later, this model is the one in use, and it still needs the first one's scores.
    assert "corrects scores.csv" in run("adapt", "out", "later.csv", "--out", "next", status=2).err
    run(
        "adapt",
        "out",
        "later.csv",
        "--current",
        "later_scores.csv",
        "--out",
        "next",
        "--target-labels",
        "train",
    )
    assert accuracy(load_model("next").predict(NEW, current=MODEL), NEW) > 0.89


@pytest.mark.usefixtures("files")
def test_one_of_our_models_goes_on_with_its_rule_and_stands_alone(run, tmp_path):
    table(5).to_csv("same.csv", index=False)
    run(
        "adapt",
        "old.csv",
        "same.csv",
        "--label",
        "state",
        "--out",
        "first",
        "--positive",
        "hot",
        "--threshold",
        "0.3",
        QUICK,
    )
    NEW.drop(columns="state").to_csv("blank.csv", index=False)
    assert "Changed: 0 of the model in use's" in run("adapt", "first", "blank.csv", "--out", "same").out
    assert load_model("same").predict(LATER) == load_model("first").predict(LATER)

    said = run("adapt", "first", "new.csv", "--out", "second").out
    assert "50 of 400 rows have one" in said
    assert "from a probability of 30%" in said
    assert "Needs" not in said
    assert (
        "An input is one of the results"
        in run("adapt", "first", "new.csv", "--out", "first", "--force", status=2).err
    )
    run("adapt", "first", "second", "new.csv", "--out", "both")
    assert read(tmp_path / "both/result.json")["teachers"] == ["first", "second"]
    before = accuracy(load_model("first").predict(LATER))
    (tmp_path / "first").rename(tmp_path / "gone")
    assert accuracy(load_model("second").predict(LATER)) > max(0.85, before + 0.2)

    NEW.assign(heat=1000 * NEW["heat"]).to_csv("units.csv", index=False)
    assert "1,000 times larger" in run("adapt", "second", "units.csv", "--out", "no", status=2).err
    NEW.drop(columns="heat").to_csv("narrow.csv", index=False)
    assert "no column 'heat'" in run("adapt", "second", "narrow.csv", "--out", "no", status=2).err
    assert (
        "leave out --text"
        in run("adapt", "second", "new.csv", "--text", "night", "--out", "no", status=2).err
    )


def test_an_outcome_and_a_loaded_model_are_models_too():
    first = package.adapt(MODEL, FEW, label="state")
    np.testing.assert_allclose(
        package.adapt(first, LATER).predict_proba(NEW), first.predict_proba(NEW), atol=1e-6
    )
    assert package.adapt(first.model, LATER, current=MODEL).estimate["accuracy"] > 0.89


@pytest.mark.usefixtures("files")
def test_a_classifier_reads_a_file_as_it_would_a_frame(tmp_path):
    FEW.to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",")
    from_file, from_frame = (
        package.adapt(MODEL, each, label="state") for each in (tmp_path / "german.csv", FEW)
    )
    pd.testing.assert_frame_equal(from_file.predictions, from_frame.predictions, atol=1e-5)


def test_classes_keep_their_type_and_further_columns_are_not_learnt():
    model = LogisticRegression().fit(OLD[["heat"]], OLD["state"] == "hot")
    target = NEW.assign(refund=NEW["state"] == "hot", label=(NEW["state"] == "hot").where(NEW.index < 50))
    outcome = package.adapt(model, target)
    assert outcome.model.step.needed_columns() == ["heat"]
    assert outcome.predict(pd.DataFrame({"heat": [1.5, 6]})).tolist() == [False, True]


def test_models_of_arrays_and_of_texts(tmp_path, notes):
    model = LogisticRegression().fit(OLD[["heat", "noise"]].to_numpy(), OLD["state"])
    np.savez(tmp_path / "new.npz", X=NEW[["heat", "noise"]], y=FEW["state"].fillna("").to_numpy(str))
    assert accuracy(package.adapt(model, tmp_path / "new.npz").predictions["prediction"], NEW) > 0.89
    old, new = map(pd.read_csv, notes)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(old["note"], old["label"])
    outcome = package.adapt(model, new.assign(label=new["label"].where(new.index < 9)), text_model="tfidf")
    assert outcome.predict(new).tolist() == new["label"].tolist()


def test_photos_by_our_model_and_by_scores(run, hub, photos, tmp_path):
    run("adapt", *photos, "--out", "first")
    run("adapt", "first", photos[1], "--out", "second", "--target-labels", "train")
    run(
        "adapt",
        photos[1],
        "--current",
        "first/predictions.csv",
        "--out",
        "third",
        "--backbone",
        "none",
        "--target-labels",
        "train",
    )
    expected = ["green"] * 5 + ["red"] * 5
    assert load_model("second").predict(photos[0]) == expected
    assert load_model("third").predict(photos[1], current="first/predictions.csv") == expected


def test_a_network_of_small_images_is_adapted(run, folders):
    run(
        "adapt",
        *folders,
        "--out",
        "first",
        "recipe.steps=1",
        "recipe.pretrain_iterations=30",
        "recipe.iterations=2",
    )
    run("adapt", "first", folders[1], "--out", "second", "--target-labels", "train")
    assert load_model("second").predict(folders[0]) == ["bottom"] * 4 + ["top"] * 4


@pytest.mark.parametrize(
    ("source", "target", "options", "message"),
    [
        (MODEL, FEW.replace("hot", "warm"), {"label": "state"}, "the model has no class 'warm'.*fine, hot"),
        (MODEL, FEW.drop(columns="heat"), {}, "The model needs the columns heat"),
        (MODEL, FEW.assign(night="yes"), {}, "The Pipeline cannot score the target frame"),
        (MODEL, FEW[:0], {}, "has no rows"),
        (MODEL, FEW, {"domain": "night"}, "divides the rows of a source"),
        (MODEL, FEW, {"settings": {"method": "gdsda"}}, "one method for models"),
        ([MODEL, pipeline(OLD.replace("hot", "warm"))], FEW, {}, "lacks the classes hot"),
        ([MODEL, OLD], FEW, {}, "or else only models"),
        (LogisticRegression(), FEW, {}, "fit it first"),
        (LinearSVC().fit(OLD[["heat"]], OLD["state"]), FEW, {}, "gives no probabilities"),
        (LogisticRegression().fit(OLD[["heat"]].to_numpy(), OLD["state"]), FEW, {}, "takes 1 columns, but"),
        (None, FEW, {"current": scores(NEW)}, "The column 'state' holds the model's classes"),
        (None, FEW, {"current": scores(NEW)[["hot"]]}, "a column of scores for each class"),
        (None, FEW, {"current": scores(NEW)[1:], "label": "state"}, "399 rows of scores"),
        (None, FEW, {}, "Name a source or a model"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, source, target, options, message):
    with pytest.raises(ValueError, match=message):
        package.adapt(source, target, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
