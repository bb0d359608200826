import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import scipy.special
from PIL import Image
from scipy import sparse

from shiftlab.commands import export, predict
from shiftlab.data.formats import features
from shiftlab.data.formats import records as table_reader
from shiftlab.saved_model import load_model


@pytest.fixture
def counts(tmp_path):
    rows = sparse.random_array((40, 120), density=0.1, rng=0).ceil().toarray()
    rows[::2, 0] = 5
    np.savez_compressed(tmp_path / "counts.npz", X=rows, y=np.arange(40) % 2)
    return [tmp_path / "counts.npz"] * 2


def read(path):
    return pd.read_csv(path, dtype={"prediction": str}, na_filter=False)


@pytest.mark.parametrize("data", ["tables", "folders", "counts"])
def test_streamed_predictions_equal_the_runs(custom, shiftlab, request, tmp_path, monkeypatch, data):
    source, target = request.getfixturevalue(data)
    custom(source, target)
    monkeypatch.setattr(table_reader, "CHUNK_CELLS", 28)
    monkeypatch.setattr(features, "CHUNK_CELLS", 840)
    predict.main([str(shiftlab.folder()), str(target), "--out", str(tmp_path / "out.csv")])
    pd.testing.assert_frame_equal(
        read(tmp_path / "out.csv"), read(shiftlab.folder() / "predictions.csv"), atol=1e-5
    )


def test_a_failed_prediction_loses_nothing(custom, shiftlab, tables, tmp_path, capsys):
    custom(*tables)
    (tmp_path / "out.csv").write_text(earlier := "row,prediction,probability_a\n")
    content = tables[1].read_bytes() + b"oops,1,red,EU\n"
    tables[1].write_bytes(content)
    for out, message in (
        (tmp_path / "out.csv", "line 32, column 'size'"),
        (tables[1], "would replace the input"),
    ):
        with pytest.raises(SystemExit):
            predict.main([str(shiftlab.folder()), str(tables[1]), "--out", str(out)])
        assert message in capsys.readouterr().err
    assert ((tmp_path / "out.csv").read_text(), tables[1].read_bytes()) == (earlier, content)


def exported(folder, tmp_path):
    export.main([str(folder), str(tmp_path / "model.onnx")])
    return onnxruntime.InferenceSession(tmp_path / "model.onnx")


@pytest.mark.parametrize(
    ("method", "output"),
    [("atda", "probabilities"), ("atda_plus", "probabilities"), ("gdsda_plus", "scores")],
)
def test_onnx_gives_the_saved_models_class_on_every_row(custom, shiftlab, counts, tmp_path, method, output):
    custom(*counts, f"method={method}")
    session, rows = exported(shiftlab.folder(), tmp_path), np.load(counts[0])["X"].astype(np.float32)
    names, values = session.run(["prediction", output], {"inputs": rows})
    assert names.tolist() == load_model(shiftlab.folder()).predict(rows)
    np.testing.assert_allclose(values, read(shiftlab.folder() / "predictions.csv").iloc[:, 2:], atol=1e-4)


def test_onnx_keeps_the_standardisation_of_each_image(shiftlab, tmp_path):
    shiftlab("method=atda_plus")
    images = np.random.default_rng(0).integers(256, size=(5, 8, 8, 1), dtype=np.uint8)
    (found,) = exported(shiftlab.folder(), tmp_path).run(["probabilities"], {"inputs": images})
    expected = scipy.special.softmax(load_model(shiftlab.folder()).scores(images), 1)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_from_a_photograph_to_a_class_name_with_onnxruntime_alone(custom, shiftlab, tmp_path, downloads):
    random = np.random.default_rng(0)
    for channel, name in enumerate(("röt", "green")):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for index in range(4):
            pixels = random.integers(100, size=(90 + index, 130, 3), dtype=np.uint8)
            pixels[..., channel] += 150
            Image.fromarray(pixels).save(tmp_path / "photos" / name / f"{index}.jpg")
    custom(*[tmp_path / "photos"] * 2, "scenario.backbone=timm/test_resnet", "method=gdsda_plus")
    session = exported(shiftlab.folder(), tmp_path)

    # As docs/predicting.md has it.
    frame = json.loads(session.get_modelmeta().custom_metadata_map["preprocessing"])
    for _, (name, prediction, *scores) in read(shiftlab.folder() / "predictions.csv").iterrows():
        image = Image.open(tmp_path / "photos" / name).convert("RGB")
        size = [int(side * frame["resize"] / min(image.size)) for side in image.size]
        left, top = (round((side - frame["crop"]) / 2) for side in size)
        image = image.resize(size, Image.Resampling[frame["interpolation"].upper()])
        pixels = np.asarray(image.crop((left, top, left + frame["crop"], top + frame["crop"])))
        found, values = session.run(None, {"inputs": pixels[None]})
        assert found[0] == prediction == name.partition("/")[0]
        np.testing.assert_allclose(values[0], scores, atol=1e-3)
