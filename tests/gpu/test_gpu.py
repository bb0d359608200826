"""`make test-gpu` runs these on a real card. TEST_DEVICE=cpu tries the tests themselves without one."""

import os

import pytest

from shiftlab.models.devices import cuda_cards, resolve_device
from tests.support import FAULTS, METHODS, kinds, read, write_pacs, write_reviews

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def device():
    if "TEST_DEVICE" not in os.environ and resolve_device("auto") == "cpu":
        pytest.fail(f"torch can use no GPU here: {cuda_cards().unused or 'none was found'}")
    return resolve_device(os.environ.get("TEST_DEVICE", "auto"))


def learnt(command):
    results = [read(folder / "result.json") for folder in command.folders()]
    return all(each["metrics"]["target_test_accuracy"] > 1.3 / len(each["class_names"]) for each in results)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns(shiftlab, tmp_path, device, method, precision):
    write_reviews(tmp_path)
    reviews = ["scenario=amazon_books_dvd", "scenario.validation_rows=10"] * ("images" not in kinds(method))
    shiftlab(
        f"method={method}",
        f"device={device}",
        f"precision={precision}",
        "scenario.shots=2",
        f"data_dir={tmp_path}",
        "recipe.pretrain_iterations=60",
        *reviews,
    )
    assert learnt(shiftlab)


def test_fine_tuning_learns(shiftlab, tmp_path, device, downloads):
    write_pacs(tmp_path)
    small = ("scenario.image_size=32", "scenario.validation_rows=0", f"data_dir={tmp_path}")
    shiftlab("scenario=pacs_photo_sketch", "method=atda_plus", f"device={device}", *small)
    assert learnt(shiftlab)


def test_an_interrupted_run_resumes(shiftlab, device):
    """A GPU's sums come in no fixed order, so the bits may differ."""
    arguments = (*FAULTS, "method=atda_plus", f"device={device}", "diagnostics=fault")
    shiftlab(*arguments, "diagnostics.fault.action=raise", status=1)
    shiftlab(*arguments)
    assert read(shiftlab.folder() / "provenance.json")["resumes"] == 1
    assert learnt(shiftlab)


def test_several_jobs_share_a_card(shiftlab, device):
    workers = ("hydra/launcher=local", "hydra.launcher.n_jobs=2", "jobs_per_gpu=2")
    shiftlab("-m", "seed=range(4)", f"device={device}", "recipe.pretrain_iterations=60", *workers)
    used = {read(folder / "provenance.json")["device"] for folder in shiftlab.folders()}
    assert (len(shiftlab.folders()), used == {"cpu"}) == (4, device == "cpu")
    assert learnt(shiftlab)
