"""DANN beside skada's, on the same layers, batch and threads."""

import warnings
from functools import partial

import numpy as np
import torch
from _timing import best_of
from skada.deep import DANN
from torch import Tensor, nn

from shiftlab.commands.allocator import keep_freed_memory
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Rows
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.runs.hardware import resolve_precision
from shiftlab.experiments.training.lightning_learner import fit

ITERATIONS, BATCH = 100, 64
IMAGES = np.random.default_rng(0).integers(256, size=(ITERATIONS * BATCH, 28, 28, 3), dtype=np.uint8)
LABELS = np.arange(len(IMAGES)) % 10
composer = Composer()
METHOD = composer.resolve(composer.compose(["scenario=mnist_mnistm", "method=dann", "budget=paper"]))[
    "method"
]
SIZES = {"input_shape": [28, 28, 3], "class_count": 10}
new_system = partial(instantiate, METHOD["system"], **SIZES)


def with_shiftlab(precision: str) -> None:
    data = TrainingData(Rows(IMAGES, LABELS), Rows(IMAGES, np.full(len(IMAGES), -1)))
    datamodule = instantiate(METHOD["datamodule"] | {"pretrain_iterations": ITERATIONS}, data=data, seed=0)
    system = new_system()
    system.method_callbacks, system.pretrains = [instantiate(METHOD["callbacks"]["learning_rate"])], False
    fit(system, datamodule, 1, precision=precision)


class Network(nn.Module):
    """The same network, of PyTorch's own layers and in its usual memory layout."""

    def __init__(self, narrow: bool) -> None:
        super().__init__()
        self.narrow = narrow
        plain = METHOD["system"] | {"encoder": METHOD["system"]["encoder"] | {"fast_layers": False}}
        system = instantiate(plain, **SIZES).to(memory_format=torch.contiguous_format)
        self.features, self.head = system.encoder[1:], system.head
        self.tap = nn.Identity()  # skada's own domain head and losses stay in float32

    def forward(self, images: Tensor, sample_weight: None = None) -> Tensor:
        with torch.autocast("cpu", enabled=self.narrow):
            return self.head(self.tap(self.features(images).float())).float()


def with_skada(images: np.ndarray, precision: str) -> None:
    domain_head = nn.Sequential(*new_system().adversary.head, nn.Sigmoid(), nn.Flatten(0))
    options = {
        "batch_size": BATCH,
        "max_epochs": 1,
        "train_split": None,
        "verbose": 0,
        "optimizer__momentum": 0.9,
    }
    model = DANN(Network(precision != "32-true"), "tap", domain_classifier=domain_head, **options)
    model.fit(images, np.tile(LABELS, 2), sample_domain=np.repeat([1, -1], len(LABELS)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    keep_freed_memory()  # for both alike
    torch.set_num_threads(1)
    floats = np.tile(IMAGES.transpose(0, 3, 1, 2) / np.float32(255), (2, 1, 1, 1)).copy()
    # bfloat16 only where the CPU computes in it.
    precisions = sorted({"32-true", resolve_precision("auto", "cpu", True)})
    for precision in precisions:
        both = {
            "skada": partial(with_skada, floats, precision),
            "shiftlab": partial(with_shiftlab, precision),
        }
        times = best_of(3, both)
        for name, taken in times.items():
            speed = 2 * len(IMAGES) / taken
            print(f"{name}, {precision}: {speed:.0f} images a second, {times['skada'] / taken:.2f}x")
