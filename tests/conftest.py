import gc
import os
import shutil
from unittest import mock

import pytest
import torch
from hypothesis import settings

from shiftlab.committee import classifier
from shiftlab.committee.members import usual_members
from shiftlab.models.pretrained.backbones import load_backbone
from tests.support import Command

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_machine(tmp_path_factory):
    """No test sees the user's data, cache or wandb account, or downloads a model."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("WANDB_", "SHIFTLAB_"))]:
            patch.delenv(name)
        for name in ("SHIFTLAB_CACHE_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "NETRC"):
            patch.setenv(name, str(home / name.lower()))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles all of shiftlab
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setattr(os, "fsync", lambda descriptor: None)  # no test cuts the power
        torch.set_num_threads(1)
        gc.set_threshold(100_000)
        yield


@pytest.fixture(scope="session", autouse=True)
def small_committee():
    """Most tests are about what is around the members, and get the two quickest."""

    def members(source, count, trees):
        return usual_members(source, count, min(trees, 9))[:2]

    with mock.patch.object(classifier, "usual_members", members):
        yield


@pytest.fixture(autouse=True)
def whole_committee(request, monkeypatch):
    if request.node.get_closest_marker("whole_committee"):
        monkeypatch.setattr(classifier, "usual_members", usual_members)


@pytest.fixture
def shiftlab(tmp_path, capsys):
    return Command(tmp_path / "outputs", capsys)


@pytest.fixture
def downloads(monkeypatch):
    """timm's networks get random weights. The list says whether each was asked to be pretrained."""
    import timm

    create, asked = timm.create_model, []

    def stand_in(name, pretrained, **options):
        asked.append(pretrained)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return create(name, **options)

    monkeypatch.setattr(timm, "create_model", stand_in)
    yield asked
    load_backbone.cache_clear()


@pytest.fixture
def program():
    def find(name):
        if shutil.which(name) is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return shutil.which(name)

    return find
