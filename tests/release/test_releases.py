"""What releases 0.2.0 and 0.3.0 wrote still works. The scripts beside this file made those folders."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm

import shiftlab as package
from shiftlab.assessment.record import Assessment
from shiftlab.assessment.statements import statements
from shiftlab.commands import predict
from shiftlab.commands.report import main as report
from shiftlab.models.pretrained.backbones import load_backbone
from tests.release import inputs
from tests.support import read

RELEASE = Path(__file__).parent / "0.2.0"
LATER = Path(__file__).parent / "0.3.0"
TARGETS = {
    "columns": "target.csv",
    "tfidf": "target_notes.csv",
    "sentences": "target_notes.csv",
    "narrow": "target_narrow.svmlight",
    "counts": "target_counts.svmlight",
    "wide": "target_wide.svmlight",
    "images": "target",
    "backbone": "target",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    for write in (inputs.write_inputs, inputs.write_plants, inputs.write_sentence_model):
        write(folder)
    return folder


@pytest.fixture(autouse=True)
def inside(work, monkeypatch):
    monkeypatch.chdir(work)
    monkeypatch.setattr(timm, "create_model", inputs.Corners)
    yield
    load_backbone.cache_clear()


def unpack(state, destination, work, release=RELEASE):
    shutil.copytree(release / state, destination)
    for path in destination.rglob("config.yaml"):
        path.write_text(path.read_text(encoding="utf-8").replace("/somewhere", str(work)), encoding="utf-8")


def finished(method):
    (folder,) = RELEASE.glob(f"finished/custom/{method}/*/seed0")
    return folder


def assert_same_predictions(first, second, tolerance=1e-3):
    """Another CPU rounds in another way."""
    tables = [pd.read_csv(path, dtype={"prediction": str}) for path in (first, second)]
    pd.testing.assert_frame_equal(*tables, atol=tolerance)


@pytest.mark.parametrize("name", TARGETS)
def test_a_saved_model_predicts_as_it_did(name, tmp_path):
    model, out = RELEASE / "models" / name, tmp_path / "out.csv"
    predict.main([str(model), TARGETS[name], "--out", str(out)])
    assert_same_predictions(out, model / "predictions.csv", 1e-5)


def test_the_report_shows_finished_and_unfinished_runs(capsys):
    report([str(RELEASE / "finished"), "--format", "markdown"])
    lines = capsys.readouterr().out.splitlines()
    for method in ("atda", "atda_plus", "dann"):
        accuracy = read(finished(method) / "result.json")["metrics"]["target_test_accuracy"]
        assert any(line.startswith(f"| {method} ") and f"{100 * accuracy:.1f}" in line for line in lines)
    report([str(RELEASE / "unfinished"), "--format", "html"])
    assert capsys.readouterr().out.count("Seed 0: missing") == 2


@pytest.mark.parametrize("method", ["atda", "atda_plus", "dann"])
def test_a_finished_run_is_repeated(shiftlab, work, tmp_path, method):
    unpack("finished", tmp_path / "old", work)
    shiftlab(f"repeat={tmp_path / 'old' / finished(method).relative_to(RELEASE / 'finished')}", short=False)
    assert shiftlab.result()["hash"] == finished(method).parent.name
    assert_same_predictions(shiftlab.folder() / "predictions.csv", finished(method) / "predictions.csv")


@pytest.mark.parametrize("method", ["atda_plus", "dann"])
def test_an_unfinished_run_resumes(shiftlab, work, method):
    unpack("unfinished", shiftlab.output_dir, work)
    folder = shiftlab.folder(method)
    shiftlab(f"repeat={folder}", short=False)
    assert read(folder / "provenance.json")["resumes"] == 1
    assert_same_predictions(folder / "predictions.csv", finished(method) / "predictions.csv")


def test_a_finished_run_of_older_code_is_kept_whole_beside_its_rerun(shiftlab, work):
    unpack("finished", shiftlab.output_dir, work)
    folder = shiftlab.folder("dann")
    assert "The code has changed since 1 of 1 ran" in shiftlab(f"repeat={folder}", short=False).out
    (kept,) = folder.glob("earlier_code/*")
    for name in ("result.json", "predictions.csv", "model/weights.safetensors"):
        assert (kept / name).read_bytes() == (finished("dann") / name).read_bytes()
    assert "Already finished: 1 of 1" in shiftlab(f"repeat={folder}", short=False).out


def test_an_old_run_whose_config_was_edited_is_another_run(shiftlab, work):
    unpack("finished", shiftlab.output_dir, work)
    config = shiftlab.folder("dann") / "config.yaml"
    config.write_text(
        config.read_text(encoding="utf-8").replace("reversal: 1.0", "reversal: 0.5"), encoding="utf-8"
    )
    assert "The method differ" in shiftlab(f"repeat={config.parent}", short=False).out
    assert len(shiftlab.folders("dann")) == 2


def test_an_old_run_teaches(shiftlab):
    paths = ("scenario=custom", "scenario.target=target.csv", "scenario.test=target")
    shiftlab(*paths, "method=gdsda_plus", f"teachers={finished('atda')}", short=False)
    taught = read(finished("atda") / "result.json")["metrics"]["target_test_accuracy"]
    assert shiftlab.result()["metrics"]["teacher_test_accuracy"] == taught


def test_the_documented_imports_work():
    from shiftlab import ATDAClassifier, GDSDAClassifier  # noqa: F401
    from shiftlab.data.rows import Rows  # noqa: F401
    from shiftlab.datamodules.contract import Batch, Part  # noqa: F401
    from shiftlab.datamodules.domain import Domain  # noqa: F401
    from shiftlab.datamodules.store import DataFile, Store  # noqa: F401
    from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head  # noqa: F401
    from shiftlab.saved_model import load_model

    model = load_model(RELEASE / "models" / "images")
    assert (model.class_names, model.input_shape) == (["bottom", "top"], [8, 8, 3])
    assert model.predict(np.zeros((1, 8, 8, 3), np.uint8))[0] in model.class_names


ADAPTED = {
    "table": "new_plant.csv",
    "features": "new_plant.svmlight",
    "named_numbers": "new_plant.parquet",
    "words": "target_notes.csv",
    "sentences": "target_notes.csv",
    "photos": "target",
}


@pytest.mark.parametrize("name", ADAPTED)
def test_an_adapted_folder_opens_and_predicts_as_it_did(name, tmp_path):
    outcome, stored = package.Outcome(LATER / name), read(LATER / name / "result.json")
    assert (repr(outcome).splitlines(), outcome.estimate) == (stored["summary"], stored["estimate"])
    assert len(outcome.to_label) == len(outcome.predictions) == stored["rows"]["target"]
    said = statements(Assessment.from_result(outcome.result))
    assert f"Predicted: {said['Predicted']}" in stored["summary"]
    predict.main([str(LATER / name), ADAPTED[name], "--out", str(tmp_path / "out.csv")])
    assert_same_predictions(tmp_path / "out.csv", LATER / name / "predictions.csv", 1e-5)


@pytest.mark.parametrize("name", [*ADAPTED, "sweep/custom/logistic/736d3abd8e00/seed0"])
def test_a_later_run_is_reported_and_repeated(shiftlab, work, tmp_path, capsys, name):
    unpack(name, tmp_path / "old", work, LATER)
    stored = read(LATER / name / "result.json")
    report([str(tmp_path / "old"), "--format", "markdown"])
    assert f"| {stored['method']} |" in capsys.readouterr().out
    shiftlab(f"repeat={tmp_path / 'old'}", short=False)
    assert [shiftlab.result()[key] for key in ("hash", "class_names")] == [
        stored["hash"],
        stored["class_names"],
    ]
    before, now = (
        pd.read_csv(each / "predictions.csv")["prediction"] for each in (LATER / name, shiftlab.folder())
    )
    # Today's committee is trained, which names a few doubtful rows otherwise.
    assert np.mean(before == now) >= (0.8 if name in ("table", "features", "named_numbers") else 1)


def test_a_convolutional_run_is_repeated_with_its_own_dropout_and_order_of_features(shiftlab, work, tmp_path):
    (stored,) = LATER.glob("pixels/*/dann/*/seed0")
    unpack(stored.relative_to(LATER), tmp_path / "old", work, LATER)
    shiftlab(f"repeat={tmp_path / 'old'}", short=False)
    before, now = (pd.read_csv(each / "predictions.csv") for each in (stored, shiftlab.folder()))
    pd.testing.assert_frame_equal(now[before.columns], before, atol=1e-3)


def test_an_old_to_label_file_goes_on_in_its_folder(work, tmp_path):
    unpack("features", tmp_path / "old", work, LATER)
    sheet = pd.read_csv(tmp_path / "old/to_label.csv", dtype=str)
    sheet = sheet[:25]
    sheet.assign(label=(sheet["row"].astype(int) - 1) % 2).to_csv(tmp_path / "old/to_label.csv", index=False)
    arguments = ("old_plant.svmlight", "new_plant.svmlight", tmp_path / "old")
    with pytest.raises(ValueError, match="holds a run with other settings"):
        package.adapt(*arguments)
    with pytest.warns(UserWarning, match="51234.5"):
        outcome = package.adapt(
            *arguments,
            labels=tmp_path / "old/to_label.csv",
        )
    assert outcome.result["rows"]["target_labeled"] == (sheet["purpose"] == "teach").sum()
    assert (tmp_path / "old/to_label_filled_1.csv").is_file()
