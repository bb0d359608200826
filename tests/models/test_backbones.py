import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import timm
import torch
import torchvision
from PIL import Image

from shiftlab.models.pretrained import backbones
from shiftlab.models.pretrained.backbones import Backbone, Framing, load_backbone
from tests.made_up_models import FIRST, snapshot

IMAGES = [
    Image.fromarray(np.random.default_rng(seed).integers(256, size=(41, 67, 3), dtype=np.uint8))
    for seed in (0, 1, 0)
]


@pytest.fixture(autouse=True)
def forget_stand_ins():
    yield
    load_backbone.cache_clear()


def test_alexnet_gives_fc7_on_stand_in_weights(monkeypatch):
    stand_in = torchvision.models.alexnet()
    monkeypatch.setattr(
        torchvision.models.AlexNet_Weights, "get_state_dict", lambda *_, **__: stand_in.state_dict()
    )
    features = Backbone("alexnet")(IMAGES, 3)
    pixels = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.transforms()(IMAGES[1])[None]
    fc7 = stand_in.eval().classifier[:6](stand_in.features(pixels).flatten(1))
    assert features.shape == (3, 4096)
    np.testing.assert_allclose(features[1], fc7[0].detach(), atol=1e-5)


def test_timm_features_are_pooled_and_leave_the_random_stream_alone(monkeypatch):
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **more: create(name, **more))
    state = torch.get_rng_state()
    features = Backbone("timm/resnet18.a1_in1k")(IMAGES, 3)
    assert features.shape == (3, 512)
    np.testing.assert_allclose(features[0], features[2], atol=1e-5)
    assert not np.allclose(features[0], features[1])
    assert torch.equal(state, torch.get_rng_state())


def test_an_unknown_model_is_named():
    with pytest.raises(ValueError, match="weights of timm/no_such_net could not be loaded"):
        Backbone("timm/no_such_net")(IMAGES, 3)


@pytest.mark.parametrize("size", [(20, 20), (16, 24)])
@pytest.mark.parametrize("mode", ["center", "squash", "border"])
def test_images_are_framed_as_timm_frames_them(mode, size):
    config = {"crop_pct": 0.8, "crop_mode": mode, "interpolation": "bicubic", "mean": (0.5, 0.4, 0.3)}
    config["input_size"] = (3, *size)
    theirs = timm.data.create_transform(**config, normalize=False)(IMAGES[0]).permute(1, 2, 0)
    np.testing.assert_array_equal(backbones._timm_framing(config, None)(IMAGES[0]), theirs)


def test_a_model_of_release_0_2_keeps_its_central_square():
    assert Framing((20, 30), (16, 24), "bicubic", "squash").central_square() == Framing(30, 24, "bicubic")


def test_downloaded_weights_load_without_asking_the_hub(monkeypatch, tmp_path):
    stored = timm.create_model("test_resnet")
    (folder := snapshot(tmp_path, "timm/test_resnet.r160_in1k", FIRST)).mkdir(parents=True)
    safetensors.torch.save_model(stored, folder / "model.safetensors")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.file_download, "_get_metadata_or_catch_error", None)
    assert torch.equal(backbones.timm_model("timm/test_resnet", None).conv1[0].weight, stored.conv1[0].weight)
