"""Format 1, written out by hand: whatever later releases do, these must open."""

import json

import numpy as np
import pytest
import safetensors.numpy

from shiftlab.experiments.report.runs import find_runs
from shiftlab.saved_model import load_model
from tests.support import read

MODEL = {
    "format": 1,
    "class_names": ["007", "café"],
    "input_shape": [2],
    "preprocessing": [],
    "outputs": "scores",
    "network": {
        "class": "torch.nn.Sequential",
        "layers": [
            ["0", {"class": "shiftlab.models.layers.LogCounts", "arguments": {}}],
            ["1", {"class": "torch.nn.Dropout", "arguments": {}}],
            ["2", {"class": "shiftlab.models.layers.Center", "arguments": {"width": 2}}],
            ["3", {"class": "shiftlab.models.layers.UnitLength", "arguments": {}}],
            [
                "4",
                {
                    "class": "torch.nn.Linear",
                    "arguments": {"in_features": 2, "out_features": 2, "bias": False},
                },
            ],
            ["5", {"class": "shiftlab.models.layers.SelectClasses", "arguments": {"order": [1, 0]}}],
        ],
    },
}


@pytest.fixture
def model_dir(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(MODEL))
    arrays = {"2.mean": np.ones(2, np.float32), "4.weight": np.diag([1, 2]).astype(np.float32)}
    safetensors.numpy.save_file(arrays, tmp_path / "weights.safetensors")
    return tmp_path


def test_a_format_1_model_opens(model_dir):
    model = load_model(model_dir)
    np.testing.assert_allclose(model.scores(np.expm1([[4, 5]])), [[1.6, 0.6]], rtol=1e-5)
    assert model.predict(np.array([[0, 9], [9, 0]])) == ["007", "café"]
    assert model.predict(np.zeros((0, 2))) == []


@pytest.mark.parametrize(
    ("inputs", "message"),
    [(np.ones((1, 3)), "has 3 features, but 2"), (np.array([[1, 1], [np.nan, 1]]), "row 2, column 1")],
)
def test_unusable_inputs_are_refused(model_dir, inputs, message):
    with pytest.raises(ValueError, match=message):
        load_model(model_dir).scores(inputs)


def test_a_newer_or_damaged_model_says_so(model_dir):
    (model_dir / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(ValueError, match="cannot be opened"):
        load_model(model_dir)
    (model_dir / "model.json").write_text(json.dumps(MODEL | {"format": 3}))
    with pytest.raises(ValueError, match="upgrade shiftlab"):
        load_model(model_dir)


def test_a_run_leaves_the_documented_folder(shiftlab):
    shiftlab("seed=4")
    folder, result = shiftlab.folder(), shiftlab.result()
    assert folder == shiftlab.output_dir / "printed_handwritten" / "atda" / result["hash"] / "seed4"
    files = (
        "cell.json checkpoint.ckpt config.yaml curves.csv model predictions.csv provenance.json result.json"
    )
    assert {path.name for path in folder.iterdir()} == {
        *files.split(),
        "test_predictions.csv",
        "validation_outputs.npz",
    }
    assert max(folder.iterdir(), key=lambda path: path.stat().st_mtime_ns).name in ("result.json", "model")
    assert (result["format"], result["seed"], result["selection"]) == (2, 4, "the final model")
    assert np.trace(result["confusion_matrix"]) / 600 == result["metrics"]["target_test_accuracy"]
    provenance = read(folder / "provenance.json")
    assert (provenance["device"], provenance["threads"]) == ("cpu", 1)
    assert {"commit", "versions", "data"} <= set(provenance)
    assert {"shiftlab.systems.atda", "shiftlab.models.losses"} <= set(provenance["code"])
    assert [run.state for run in find_runs(shiftlab.output_dir)] == ["finished"]
