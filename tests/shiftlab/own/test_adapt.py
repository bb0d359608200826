"""`shiftlab adapt`, in the shell and in Python."""

import logging
import shutil
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import shiftlab as package
from shiftlab import progress
from shiftlab.data.steps.text import is_english
from shiftlab.saved_model import load_model
from tests.support import FAULTS, SHORT, read, same_weights, weights


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def adapt(run, tables, out):
    return lambda *more, paths=tables, **options: run("adapt", *paths, "--out", out, *more, **options)


def predictions(folder):
    return pd.read_csv(folder / "predictions.csv", dtype=str, na_filter=False)


def test_the_folder_is_a_run_that_every_command_takes(adapt, run, tables, out, tmp_path):
    lines = adapt().out.splitlines()
    assert 8 <= len(lines) <= 13
    assert {"predictions.csv", "result.json", "model", "report.html"} <= {path.name for path in out.iterdir()}
    assert max(out.glob("*.*"), key=lambda path: path.stat().st_mtime_ns).name == "result.json"
    accuracy = read(out / "result.json")["metrics"]["target_test_accuracy"]
    assert accuracy > 0.85
    assert f"{accuracy:.1%} on 30 rows" in (out / "report.html").read_text(encoding="utf-8")
    run("predict", out, tables[1], "--out", "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (out / "predictions.csv").read_bytes()
    assert f"shiftlab repeat={out}<" in run("report", out, "--format", "html").out
    run(f"repeat={out}", "output_dir=repeated")
    assert same_weights(weights(out), weights(next(tmp_path.glob("repeated/*/*/*/seed0"))))
    taught = ("scenario=custom", f"scenario.target={tables[1]}", "method=gdsda_plus", "wandb.mode=disabled")
    assert "Saved in" in run(*taught, f"teachers={out}").out


def test_a_repeat_skips_and_other_inputs_overwrite_only_when_forced(adapt, frames, tables, out):
    adapt()
    (out / "notes.txt").write_text("mine")
    before = (out / "result.json").stat().st_mtime_ns
    assert "finished already" in adapt().out
    assert "another seed" in adapt("--seed", 1, status=2).err
    assert "other classes, shares or a rule for deciding" in adapt("--objective", "balanced", status=2).err
    frames[1][:20].to_csv(tables[1], index=False)
    assert "other input files" in adapt(status=2).err
    adapt("--force", "method=logistic", "method.estimator.C=-1", status=2)
    assert (out / "result.json").stat().st_mtime_ns == before
    adapt("--force")
    assert (len(predictions(out)), (out / "notes.txt").read_text()) == (20, "mine")
    assert not [*out.glob(".*")]


def test_the_users_own_files_are_never_replaced(adapt, out):
    (out / "model").mkdir(parents=True)
    (out / "model" / "model.json").write_text("mine")
    assert "is not from a shiftlab run" in adapt("--force", status=2).err
    assert (out / "model" / "model.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--label kind", "set --label to one of"),
        ("--classes EU,dog", "'dog' is not a class; choose from 007, EU, café"),
        ("--classes EU 007", "join several names with commas"),
        ("--shares EU=most", "Cannot read --shares"),
        ("--shares 1,2", "one share for each of the classes 007, EU, café"),
        ("--shares EU=-1,007=2", "A share is -1"),
        ("--id serial", "has no column 'serial'"),
        ("--classes EU,007 --target-labels train", "'café', but that class was ruled out"),
        ("seed=0,1", "adapt makes one run"),
        ("+scenario.shot=3", "Nothing reads"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_folder(adapt, out, arguments, message):
    (line,) = adapt(*arguments.split(), status=2).err.splitlines()
    assert message in line
    assert not out.exists()


@pytest.mark.parametrize(
    ("given", "option", "trained", "scored", "said"),
    [
        (0, "auto", 0, 0, "there are none"),
        (6, "auto", 6, 0, "6 of 30 rows have one, and the model learns from them"),
        (30, "auto", 0, 30, "they only score the model"),
        (6, "score", 0, 6, "they only score the model"),
        (30, "train", 30, 0, "the model learns from them"),
        (30, "ignore", 0, 0, "not looked at"),
    ],
)
def test_what_becomes_of_the_targets_labels(adapt, frames, tables, out, given, option, trained, scored, said):
    frames[1].assign(label=frames[1]["label"].where(np.arange(30) < given)).to_csv(tables[1], index=False)
    assert said in adapt("--target-labels", option).out
    rows = read(out / "result.json")["rows"]
    assert (rows["target_labeled"], rows["target_test"]) == (trained, scored)


def test_labels_that_only_score_change_nothing(frames):
    scored, bare = (package.adapt(frames[0], each) for each in (frames[1], frames[1].drop(columns="label")))
    assert same_weights(weights(scored.folder), weights(bare.folder))


@pytest.mark.parametrize("method", ["committee", "logistic"])
def test_what_the_user_knows_of_the_classes_counts(method):
    random = np.random.default_rng(0)
    labels = random.choice(3, 600, p=[0.7, 0.2, 0.1])
    frame = pd.DataFrame({"x": labels + random.normal(size=600), "label": labels})

    def probabilities(**goal):
        outcome = package.adapt(frame[:400], frame[400:][["x"]], settings={"method": method}, **goal)
        return outcome.predict_proba(frame[400:])

    assert probabilities(classes=[0, 2])[:, 1].max() == 0
    assert (probabilities(classes=[1]).argmax(1) == 1).all()
    np.testing.assert_allclose(probabilities(shares={2: 5, 0: 2, 1: 3}).mean(0), [0.2, 0.3, 0.5], atol=0.01)
    np.testing.assert_array_equal(probabilities(objective="balanced"), probabilities())


def test_an_id_is_carried_along_and_not_learnt_from(adapt, run, frames, tables, out, tmp_path):
    serials = [f"{number:03}" for number in range(30)]
    frames[1].assign(**{"serial, ${no}": serials}).to_csv(tables[1], index=False)
    adapt("--id", "serial, ${no}")
    assert predictions(out)["serial, ${no}"].tolist() == serials
    assert load_model(out).step.needed_columns() == ["size", "weight", "colour"]
    run("predict", out, tables[1], "--out", "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (out / "predictions.csv").read_bytes()


def test_the_users_text_stays_text(run, frames, tmp_path):
    folder, name = tmp_path / "it's, a ${seed} \\${b}=", "<script>a</script>"
    folder.mkdir()
    frames[0].replace({"café": name}).rename(columns={"label": "null"}).to_csv(folder / "a.csv", index=False)
    run("adapt", folder / "a.csv", folder / "a.csv", "--label", "null", "--out", folder / "out")
    assert "<script>" not in (folder / "out" / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in package.Outcome(folder / "out")._repr_html_()
    assert name in set(predictions(folder / "out")["prediction"])


def test_frames_give_an_outcome_that_predicts_saves_and_displays(frames, tmp_path, capsys):
    source, target = (each.assign(label=np.arange(len(each)) % 3 * 10) for each in frames)
    outcome = package.adapt(source, target.drop(columns="label").set_index(np.arange(30)[::-1]))
    assert capsys.readouterr() == ("", "")
    assert np.mean(outcome.predict(target) == target["label"]) > 0.85
    np.testing.assert_array_equal(outcome.predict(target), outcome.predictions["prediction"])
    np.testing.assert_array_equal(
        outcome.classes[outcome.predict_proba(target).argmax(1)], outcome.predict(target)
    )
    assert "60 source rows" in repr(outcome)
    assert "<table" in outcome._repr_html_()
    assert load_model(outcome.save(tmp_path / "kept")).class_names == ["0", "10", "20"]
    with pytest.raises(ValueError, match="the input frame has no column 'size'"):
        outcome.predict(target.drop(columns="size"))


def test_small_images_get_atda_plus_which_resumes(adapt, folders, out):
    arguments = (*SHORT, *FAULTS, "diagnostics=fault")
    with pytest.raises(RuntimeError, match="a planted fault"):
        adapt(*arguments, "diagnostics.fault.action=raise", paths=folders)
    adapt(*arguments, paths=folders)
    assert (read(out / "result.json")["method"], read(out / "provenance.json")["resumes"]) == ("atda_plus", 1)


def test_without_pretrained_models_it_stops_and_names_the_way_on(adapt, photos, notes, out, hub):
    shutil.rmtree(hub)
    assert (
        "huggingface.co\nTo do without it, set --backbone to none"
        in adapt(*SHORT, paths=photos, status=2).err
    )
    assert not out.exists()
    assert "learnt from scratch" in adapt(*SHORT, "--backbone", "none", paths=photos).out
    assert "set --text-model to tfidf" in adapt("--force", paths=notes, status=2).err
    adapt("--force", *SHORT, "--text-model", "tfidf", paths=notes)
    assert read(out / "result.json")["metrics"]["target_test_accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("The parcel was late, and nobody answered my call", True),
        ("Das Paket kam zu spät, und niemand ging ans Telefon", False),
        ("El paquete llegó tarde y nadie contestó a mi llamada", False),
        ("包裹迟到了 the app 没有人接电话也没有人回复", False),
    ],
)
def test_other_languages_get_the_multilingual_model(text, english):
    assert is_english([text] * 3) == english


def test_long_work_shows_progress_when_piped(monkeypatch, caplog):
    clock = iter([0, 1, 8, 9])
    monkeypatch.setattr(progress, "time", mock.Mock(monotonic=lambda: next(clock)))
    with caplog.at_level(logging.INFO, "shiftlab"), progress.ProgressBar("Reading", 4) as bar:
        for done in (1, 2, 3):
            bar.reach(done)
    assert caplog.messages == ["Reading: 50%, about 00:08 left"]
