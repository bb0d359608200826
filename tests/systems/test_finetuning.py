"""Fine-tuning, on a tiny timm network with random weights."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch

from shiftlab.commands import adapt, export, predict
from shiftlab.data.errors import InputError
from shiftlab.datamodules.readers import office
from shiftlab.datamodules.readers.photos import OfficeHome, OfficePhotos, Pacs, VisDA
from shiftlab.datamodules.store import Store
from shiftlab.models import networks
from shiftlab.models.augmentation import PhotoAugmentation
from shiftlab.models.pretrained import finetuning
from shiftlab.models.pretrained.backbones import Backbone
from shiftlab.models.pretrained.split_resnet import EarlyBlocks, LastBlocks
from shiftlab.saved_model import load_model
from tests.pretend_device import pretending
from tests.support import (
    FAULTS,
    encode,
    read,
    same_weights,
    weights,
    write_class_folders,
    write_pacs,
    write_tar,
)

TINY = "timm/test_resnet"
pytestmark = pytest.mark.usefixtures("downloads")


@pytest.fixture(scope="module")
def pacs(tmp_path_factory):
    write_pacs(folder := tmp_path_factory.mktemp("data"))
    small = (
        "scenario.image_size=16",
        "scenario.validation_rows=7",
        "precision=32-true",
        "recipe.encoder.frozen_share=0.4",
    )
    return "scenario=pacs_photo_sketch", f"data_dir={folder}", f"scenario.backbone={TINY}", *small


@pytest.mark.parametrize(
    "method",
    ["source_only", "atda_plus", "dann", "coral", "cdan", "mcc", "shot", "fixmatch", "self_training"],
)
def test_a_method_fine_tunes_from_disk_by_a_gpus_rules(shiftlab, pacs, monkeypatch, method):
    monkeypatch.setattr("shiftlab.data.rows.MOST_HELD_BYTES", 0)
    with pretending("mps"):
        shiftlab(
            *pacs, f"method={method}", "device=auto", "recipe.pretrain_iterations=4", "recipe.iterations=2"
        )
    assert read(shiftlab.folder() / "provenance.json")["device"] == "mps"
    saved, start = weights(shiftlab.folder()), finetuning.TimmNetwork(TINY, [16, 16]).state_dict()
    kept = {
        name: next(value for key, value in saved.items() if key.endswith(name)).equal(start[name])
        for name in ("network.conv1.0.weight", "network.layer4.0.conv1.weight")
    }
    assert [*kept.values()] == [True, False]


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_fine_tuning_resumes_to_the_same_bits(shiftlab, pacs, precision):
    calm, arguments = shiftlab.elsewhere("calm"), (*FAULTS, *pacs, "method=atda_plus", "diagnostics=fault")
    arguments += (f"precision={precision}", "scenario.image_size=40", "recipe.pretrain_iterations=2")
    calm(*arguments)
    shiftlab(*arguments, "diagnostics.fault.action=raise", "diagnostics.fault.step=2", status=1)
    shiftlab(*arguments)
    assert same_weights(weights(calm.folder()), weights(shiftlab.folder()))


def test_adapt_fine_tunes_and_its_model_predicts_and_exports(tmp_path, capsys, downloads):
    for domain in ("source", "new"):
        write_class_folders(tmp_path / domain, ["red", "green", "yellow"], 12)
    source, target, run, out, onnx = (
        str(tmp_path / name) for name in ("source", "new", "run", "p.csv", "m.onnx")
    )
    options = ["--finetune", "--backbone", TINY, "--image-size=16", "recipe.steps=2", "precision=32-true"]
    adapt.main([source, target, "--out", run, "--shares=red=1,green=1,yellow=1", *options])
    assert "Fine-tuning will take about" in capsys.readouterr().out
    assert read(tmp_path / "run/result.json")["metrics"]["target_test_accuracy"] > 0.9
    downloads.clear()
    predict.main([run, target, "--out", out])
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(tmp_path / "run/predictions.csv"), atol=1e-4)
    export.main([run, onnx])
    assert downloads == [False, False]
    pixels = np.random.default_rng(0).integers(256, size=(5, 16, 16, 3), dtype=np.uint8)
    found = onnxruntime.InferenceSession(onnx).run(["probabilities"], {"inputs": pixels})[0]
    np.testing.assert_allclose(found, torch.tensor(load_model(run).scores(pixels)).softmax(1), atol=1e-4)


def test_a_table_cannot_be_fine_tuned(tmp_path, capsys):
    (table := tmp_path / "rows.csv").write_text("x,label\n1,a\n2,b\n3,a\n4,b\n")
    with pytest.raises(SystemExit):
        adapt.main([str(table), str(table), "--out", str(tmp_path / "run"), "--finetune"])
    assert "Fine-tuning is for images alone" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "side", "rate"), [(TINY, 16, 0.1), ("timm/test_vit", 32, 0.002)])
def test_the_backbone_learns_more_slowly_than_the_new_layers(name, side, rate):
    encoder = networks.encoder([side, side, 3], backbone=name, units=[4])
    old, new = finetuning.optimizer(encoder.parameters(), "sgd", 1.0, backbone_share=0.1).param_groups
    assert (old["lr"], new["lr"]) == pytest.approx((rate, 1))
    assert [each.shape for each in new["params"]] == [(4, encoder[1].width), (4,)]


def test_photo_augmentation_changes_only_what_it_is_told_to():
    pixels = torch.randint(256, (40, 9, 12, 3), dtype=torch.uint8)
    assert PhotoAugmentation()(pixels).equal(pixels)
    mirrored = PhotoAugmentation(mirror=True)(pixels)
    same, flipped = ((mirrored == each).flatten(1).all(1) for each in (pixels, pixels.flip(2)))
    assert (same ^ flipped).all()
    assert 0 < same.sum() < 40
    halves = torch.zeros_like(pixels).index_fill(2, torch.arange(6), 200)
    drawn = [
        image[0, :, 0].tolist() for image in PhotoAugmentation(outline=True)(halves) if image[0, 0, 0] != 200
    ]
    assert 0 < len(drawn) < 40
    assert (drawn[0][0], drawn[0][6], drawn[0][-1]) == (255, 0, 255)
    assert PhotoAugmentation(crop=0.9)(torch.full_like(pixels, 77)).unique().tolist() == [77]


@pytest.mark.parametrize(
    ("reader", "domain", "folder", "classes"),
    [
        (Pacs, "art_painting", "pacs/art_painting", 7),
        (OfficeHome, "Real World", "OfficeHomeDataset_10072016/Real World", 65),
        (OfficeHome, "Real World", "OfficeHomeDataset_10072016/Real_World", 65),
        (OfficeHome, "Art", "office-home/Art", 65),
        (VisDA, "validation", "visda2017/validation", 12),
    ],
)
def test_a_benchmark_is_read_from_its_official_folders(tmp_path, reader, domain, folder, classes):
    write_class_folders(tmp_path / folder, reader.class_names, 1)
    (tmp_path / folder / "image_list.txt").touch()
    (last := tmp_path / folder / reader.class_names[-1]).joinpath("._0.png").touch()
    store, found = Store(tmp_path, tmp_path), reader(domain, "images", TINY, 4)
    rows, before = found.train(store), found.checksums(store)
    assert rows.inputs.shape == (classes, 4, 4, 3)
    assert [f"{reader.class_names[label]}/0.png" for label in rows.labels] == rows.names.tolist()
    assert (rows.inputs[:, 0, 0, 0] > 100).tolist() == (rows.labels % 2 == 0).tolist()
    (last / "0.png").write_bytes(encode(np.zeros((3, 3, 3), np.uint8)))
    assert found.checksums(store) != before
    (last / "0.png").unlink()
    with pytest.raises(InputError, match="holds no images"):
        found.train(store)


@pytest.mark.parametrize(
    "folder", ["office31", "office31/domain_adaptation_images", "Office-31/Original_images"]
)
def test_office_31_is_found_where_it_was_unpacked(tmp_path, folder):
    for name in ("dslr/images/mug/1.jpg", "dslr/images/bike/1.jpg", "webcam/images/pen/1.jpg"):
        (path := tmp_path / folder / name).parent.mkdir(parents=True)
        path.write_bytes(encode(np.full((9, 9, 3), 90, np.uint8), "jpeg"))
    store = Store(tmp_path, tmp_path / "cache")
    dslr, webcam = (OfficePhotos(camera, "images", TINY, 4) for camera in ("dslr", "webcam"))
    assert dslr.train(store).names.tolist() == ["bike/1.jpg", "mug/1.jpg"]
    assert len(dslr.checksums(store) | webcam.checksums(store)) == 2
    assert office.Office31("dslr", Backbone(TINY)).train(store).names.tolist() == ["bike/1.jpg", "mug/1.jpg"]


def test_office_photos_come_from_the_archive(tmp_path):
    picture = encode(np.full((9, 9, 3), 90, np.uint8), "jpeg")
    names = ("dslr/images/mug/1.jpg", "dslr/images/bike/1.jpg", "webcam/images/pen/1.jpg")
    write_tar(tmp_path / office.IMAGES.path, dict.fromkeys(names, picture))
    rows = OfficePhotos("dslr", "images", TINY, 4).train(Store(tmp_path, tmp_path))
    assert [OfficePhotos.class_names[label] for label in rows.labels] == ["bike", "mug"]
    assert rows.inputs.shape == (2, 4, 4, 3)


def test_a_split_resnet_starts_from_exactly_the_frozen_features():
    pixels = torch.randint(256, (3, 32, 32, 3), dtype=torch.uint8)
    whole, _ = Backbone(TINY, 32).loaded()
    early, _ = EarlyBlocks(TINY, 32, last_blocks=2).loaded()
    rows = early(pixels)
    torch.testing.assert_close(LastBlocks(TINY, 2, rows.shape[1]).train()(rows), whole(pixels))


def test_only_the_last_blocks_learn_and_the_saved_model_reads_images(shiftlab, pacs):
    scenario, data_dir, backbone, *_ = pacs
    shiftlab(
        scenario,
        data_dir,
        backbone,
        "scenario.image_size=32",
        "scenario.validation_rows=7",
        "kind=last_blocks",
        "method=mcc",
    )
    saved, start = weights(shiftlab.folder()), finetuning.TimmNetwork(TINY, [32, 32]).state_dict()
    (trained,) = (value for key, value in saved.items() if key.endswith("blocks.0.conv1.weight"))
    assert trained.shape == start["network.layer4.0.conv1.weight"].shape
    assert not trained.equal(start["network.layer4.0.conv1.weight"])
    written = pd.read_csv(shiftlab.folder() / "predictions.csv")["prediction"]
    found = load_model(shiftlab.folder()).predict(f"{data_dir.partition('=')[2]}/pacs/sketch")
    assert sorted(found) == sorted(written)
