"""What each method is for: the source has a background that gives its class away, and the target has not."""

import numpy as np
import pytest

import shiftlab
from tests.support import METHODS, is_neural, kinds, spec, stock_trainer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
FOR_FEATURES = [name for name in METHODS if is_neural(name) and "features" in kinds(name)]
SCHEDULE = ["recipe.steps=4", "recipe.pretrain_iterations=30", "recipe.iterations=15"]


@pytest.fixture(scope="module")
def accuracy(tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("background"), np.arange(300) % 2
    signs = 2.0 * labels[:, None] - 1
    for seed, (name, background) in enumerate({"source": 0.8 * signs, "target": 1.5}.items()):
        shape, noise = np.random.default_rng(seed).normal(0, 0.5, (2, 300, 8))
        np.savez(folder / name, X=np.hstack([0.8 * signs + shape, background + noise]), y=labels)
    files = [f"scenario.{name}={folder / name}.npz" for name in ("source", "target")]

    def measure(method, *overrides):
        run = shiftlab.build("custom", method, 0, [*files, "scenario.test=target", *SCHEDULE, *overrides])
        (trainer := stock_trainer(run)).fit(run.system, run.datamodule)
        return trainer.test(run.system, run.datamodule, verbose=False)[0]["target_test_accuracy"]

    return measure


@pytest.mark.parametrize("method", ["source_only", "source_only_plus"])
def test_without_the_target_a_network_is_misled(accuracy, method):
    assert accuracy(method, "recipe.batch_norm=false") < 0.6


def test_the_targets_statistics_undo_that(accuracy):
    assert accuracy("adabn") > 0.95


@pytest.mark.parametrize(
    "method",
    [
        name
        for name in FOR_FEATURES
        if spec(name).uses >= {"source", "target"} and not spec(name).needs_labels and name != "adabn"
    ],
)
def test_an_adapting_method_undoes_it_without_them(accuracy, method):
    """Plain self-training can only spread what the source's network gets right."""
    least = 0.7 if method in ("self_training", "fixmatch") else 0.85
    assert accuracy(method, "recipe.batch_norm=false") > least


@pytest.mark.parametrize("method", [name for name in FOR_FEATURES if spec(name).needs_labels])
def test_two_labels_a_class_undo_it(accuracy, method):
    assert accuracy(method, "scenario.shots=2") > 0.8
