"""What release 0.2.0 wrote, or was asked, still works. make_0_2_0.py made the folder beside this file."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm

from shiftlab.commands import predict
from shiftlab.commands.report import main as report
from shiftlab.config.composer import Composer
from shiftlab.config.layers import compose_cell
from shiftlab.datamodules.readers.font_digits import FontDigits
from shiftlab.datamodules.readers.small_digits import EmbeddedDigits
from shiftlab.models.backbones import load_backbone
from shiftlab.runs.cell import make_cell
from shiftlab.specs.scenarios import missing_files
from tests.release import inputs
from tests.support import read

RELEASE = Path(__file__).parent / "0.2.0"
HASHES = read(RELEASE / "hashes.json")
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
    inputs.write_inputs(folder)
    return folder


@pytest.fixture(autouse=True)
def inside(work, monkeypatch):
    monkeypatch.chdir(work)


def unpack(state, destination, work):
    shutil.copytree(RELEASE / state, destination)
    for path in destination.rglob("config.yaml"):
        path.write_text(path.read_text(encoding="utf-8").replace("/somewhere", str(work)), encoding="utf-8")


def finished(method):
    (folder,) = RELEASE.glob(f"finished/custom/{method}/*/seed0")
    return folder


def assert_same_predictions(first, second, tolerance=1e-3):
    """Another CPU rounds in another way."""
    tables = [pd.read_csv(path, dtype={"prediction": str}) for path in (first, second)]
    pd.testing.assert_frame_equal(*tables, atol=tolerance)


def is_corrected(command, kind):
    """Their results differ now, so their hashes must. CHANGELOG.md says why."""
    words = command.split()
    has_dense_layers = not any(name in command for name in ("_plus", "gdsda", "teacher_only", "no_transfer"))
    if "budget=paper" in words and kind == "images" and (has_dense_layers or "source_plus" in command):
        return True
    if "method=atda_plus" in words:
        return kind != "images"
    return {"method=atda", "scenario=custom"} <= set(words) and kind == "features"


@pytest.mark.parametrize("command", HASHES)
def test_a_command_keeps_its_hash_unless_its_result_was_corrected(command, monkeypatch):
    for domain in (EmbeddedDigits, FontDigits):
        monkeypatch.setattr(domain, "checksums", inputs.name_as_checksum)
    composed = compose_cell(Composer(), [*command.split(), "precision=32-true", "data_dir=data"])
    inputs.write_stand_in_files(missing_files(composed.spec), Path("data"))
    same = make_cell(composed.config, []).describe()["hash"] == HASHES[command]["hash"]
    assert same != is_corrected(command, composed.config["scenario"]["kind"])


@pytest.mark.parametrize("name", TARGETS)
def test_a_saved_model_predicts_as_it_did(name, work, tmp_path, monkeypatch):
    monkeypatch.setattr(timm, "create_model", inputs.Corners)
    if name == "sentences":
        inputs.write_sentence_model(work)
    model, out = RELEASE / "models" / name, tmp_path / "out.csv"
    predict.main([str(model), TARGETS[name], "--out", str(out)])
    load_backbone.cache_clear()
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
    typed = read(folder / "cell.json")["overrides"] if method == "dann" else [f"repeat={folder}"]
    shiftlab(*typed, short=False)
    assert read(folder / "provenance.json")["resumes"] == 1
    assert_same_predictions(folder / "predictions.csv", finished(method) / "predictions.csv")


def test_a_finished_run_is_not_run_again(shiftlab, work):
    unpack("finished", shiftlab.output_dir, work)
    typed = read(finished("dann") / "cell.json")["overrides"]
    assert "Already finished: 1 of 1" in shiftlab(*typed, short=False).out


def test_an_old_run_teaches(shiftlab):
    paths = ("scenario=custom", "scenario.target=target.csv", "scenario.test=target")
    shiftlab(*paths, "method=gdsda_plus", f"teachers={finished('atda')}", short=False)
    taught = read(finished("atda") / "result.json")["metrics"]["target_test_accuracy"]
    assert shiftlab.result()["metrics"]["teacher_test_accuracy"] == taught


def test_the_documented_imports_work():
    from shiftlab import ATDAClassifier, GDSDAClassifier  # noqa: F401
    from shiftlab.datamodules.contract import Batch, Part  # noqa: F401
    from shiftlab.datamodules.domain import Domain  # noqa: F401
    from shiftlab.datamodules.rows import Rows  # noqa: F401
    from shiftlab.datamodules.store import DataFile, Store  # noqa: F401
    from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head  # noqa: F401
    from shiftlab.saved_model import load_model

    model = load_model(RELEASE / "models" / "images")
    assert (model.class_names, model.input_shape) == (["bottom", "top"], [8, 8, 3])
    assert model.predict(np.zeros((1, 8, 8, 3), np.uint8))[0] in model.class_names
