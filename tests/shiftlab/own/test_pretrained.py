"""Photos and texts through the default models, for which made-up ones stand."""

import json
import shutil

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image

import shiftlab
from shiftlab.data.errors import InputError
from shiftlab.data.formats.phrases import class_phrases
from shiftlab.models.pretrained import siglip
from shiftlab.models.pretrained.backbones import Backbone
from shiftlab.models.pretrained.sentences import SentenceReader
from shiftlab.saved_model import load_model
from tests.made_up_models import FIRST, SECOND, WORDS, write_models
from tests.support import forget_models, read

pytestmark = pytest.mark.usefixtures("hub")
SIGLIP, E5 = "google/siglip-base-patch16-224", "intfloat/e5-small-v2"


@pytest.fixture
def counted(monkeypatch):
    """How many inputs each call reads."""
    counts, batches, call = [], Backbone.batches, SentenceReader.__call__
    monkeypatch.setattr(Backbone, "batches", lambda *given: counts.append(given[2]) or batches(*given))
    monkeypatch.setattr(
        SentenceReader, "__call__", lambda *given: counts.append(len(given[1])) or call(*given)
    )
    return counts


def test_photos_get_two_models_and_each_is_read_once(run, photos, tmp_path, counted):
    said = run("adapt", *photos, "--out", "out").out
    assert f"the features of {SIGLIP} and facebook/dinov2-small" in said
    assert (counted, read(tmp_path / "out/result.json")["metrics"]["target_test_accuracy"]) == ([20], 1)
    Image.new("RGB", (80, 90), "red").save(photos[1] / "red" / "0.jpg")
    run("adapt", *photos, "--out", "out", "--force")
    run("predict", "out", photos[1], "--out", "again.csv")
    assert counted == [20, 1]
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out/predictions.csv").read_bytes()


def test_a_size_for_photos_keeps_their_pretrained_models(photos):
    (step,) = shiftlab.adapt(*photos, image_size=112).model.preprocessing
    assert (step["step"], step["size"], step["widths"][0]) == ("backbone", 112, 16)


def test_the_saved_model_needs_no_text_tower_and_exports_whole(run, photos, tmp_path, monkeypatch):
    run("adapt", *photos, "--out", "out")
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setattr(siglip, "embed_phrases", None)
    expected = load_model(tmp_path / "out").predict_proba(path := photos[1] / "red" / "0.jpg")
    run("export", "out", "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    frame = json.loads(session.get_modelmeta().custom_metadata_map["preprocessing"])
    assert frame["mode"] == "squash"
    # As docs/predicting.md has it.
    image = Image.open(path).resize([frame["resize"]] * 2, Image.Resampling[frame["interpolation"].upper()])
    prediction, found = session.run(None, {"inputs": np.asarray(image)[None]})
    assert prediction.tolist() == ["red"]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("data", ["photos", "notes"])
def test_a_model_keeps_to_its_revision_or_says_why_not(request, hub, tmp_path, data):
    source, target = request.getfixturevalue(data)
    outcome = shiftlab.adapt(source, target)
    before = outcome.predict_proba(target)
    assert outcome.model.preprocessing[0]["revisions"][0] == FIRST

    def afresh():
        forget_models()
        shutil.rmtree(tmp_path / "cache")

    write_models(hub, SECOND)
    assert shiftlab.adapt(source, target).model.preprocessing[0]["revisions"][0] == SECOND
    afresh()
    np.testing.assert_allclose(load_model(outcome.folder).predict_proba(target), before, atol=1e-5)
    afresh()
    for folder in hub.glob(f"*/snapshots/{FIRST}"):
        shutil.rmtree(folder)
    with pytest.raises(ValueError, match=f"in the revision that this model was trained with, {FIRST}"):
        load_model(outcome.folder).predict(target)


@pytest.mark.parametrize("data", ["photos", "notes"])
def test_the_cache_keeps_each_precision_apart(request, monkeypatch, counted, data):
    source, target = request.getfixturevalue(data)
    monkeypatch.setattr("shiftlab.models.precision.computes_in_bfloat16", lambda device: False)
    outcome = shiftlab.adapt(source, target)
    counted.clear()
    wide = outcome.predict_proba(target)
    assert not counted
    monkeypatch.setattr("shiftlab.models.precision.computes_in_bfloat16", lambda device: True)
    assert 0 < np.abs(outcome.predict_proba(target) - wide).max() < 0.1
    assert counted


def test_predicting_works_without_a_cache_to_write_to(notes, tmp_path, monkeypatch):
    outcome = shiftlab.adapt(*notes)
    monkeypatch.setenv("SHIFTLAB_CACHE_DIR", str(notes[0] / "no folder"))
    assert outcome.predict(notes[1]).tolist() == ["good", "bad"] * 15


def test_in_bfloat16_a_text_does_not_depend_on_its_company():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, count)) for count in (0, 3, 5, 7, 8, 20, 150)]
    together = (reader := SentenceReader(E5, is_narrow=True))(texts)
    np.testing.assert_array_equal(together, np.concatenate([reader([text]) for text in texts]))
    np.testing.assert_allclose(together[1:], SentenceReader(E5)(texts)[1:], atol=0.05)


def test_the_english_model_reads_only_english(notes):
    assert len(shiftlab.adapt(*notes).model.preprocessing[0]["widths"]) == 2
    target = pd.DataFrame(
        {"note": [f"Das Paket {n} kam zu spät, und niemand ging ans Telefon" for n in range(9)]}
    )
    assert "e5" not in shiftlab.adapt(notes[0], target).model.preprocessing[0]["name"]


def test_names_vote_and_codes_do_not_unless_they_are_described(run, notes, tmp_path):
    named = shiftlab.adapt(*notes)
    assert named.result["details"]["names"] > 0.5

    def coded(codes, **options):
        frames = (
            pd.read_csv(each).replace({"label": dict(zip(("bad", "good"), codes, strict=True))})
            for each in notes
        )
        return shiftlab.adapt(*frames, **options)

    plain = [coded(codes) for codes in (("0", "1"), ("class_a", "class_b"))]
    assert not any("names" in each.result["details"] for each in plain)
    np.testing.assert_array_equal(*(each.predict_proba(notes[1]) for each in plain))
    described = coded(("0", "1"), describe={0: "bad", 1: "good"})
    np.testing.assert_allclose(described.predict_proba(notes[1]), named.predict_proba(notes[1]), atol=1e-5)
    (tmp_path / "words.txt").write_text("good: a good day\n")
    run("adapt", *notes, "--out", "out", "--describe", "words.txt")
    assert f"--describe={tmp_path / 'words.txt'}" in (tmp_path / "out/report.html").read_text(
        encoding="utf-8"
    )
    (tmp_path / "words.txt").write_text("good: a very good day\n")
    assert "--force" in run("adapt", *notes, "--out", "out", "--describe", "words.txt", status=2).err


def test_a_table_has_no_use_for_phrases(frames):
    with pytest.raises(ValueError, match="Only a pretrained model of photos or text reads phrases"):
        shiftlab.adapt(*frames, describe={"EU": "Europe"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'class,phrase\n1,"brown, dry spots"\nno,a héalthy leaf\n'.encode()),
        ("a.csv", "1;brown, dry spots\r\nNo;a héalthy leaf\r\n".encode("utf-8-sig")),
        ("a.tsv", "1\tbrown, dry spots\nno\ta héalthy leaf".encode()),
        ("a.txt", "1: brown, dry spots\r\n\r\nno:\ta héalthy leaf\r\n".encode()),
        ("a.json", b'{\n\t"1": "brown, dry spots",\n\t"no": "a h\\u00e9althy leaf"\n}'),
    ],
)
def test_phrases_are_read_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    found = class_phrases(["1", "LeafMiner", "no"], tmp_path / name)
    assert found == ["brown, dry spots", "leaf miner", "a héalthy leaf"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "class,phrase\nrost,spots", "'rost' is not a class; .* any of rust, well"),
        ("a.json", '["rust"]', "must hold JSON such as"),
        ("a.txt", "rust: spots\nrust: dots", "the class 'rust' has two phrases"),
        ("a.txt", "rust has spots", "lines such as"),
        ("a.txt", "rust:", "describes no class"),
    ],
)
def test_a_faulty_file_of_phrases_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        class_phrases(["rust", "well"], tmp_path / name)
