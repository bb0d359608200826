"""ATDA's step on the MNIST network: shiftlab, a bare loop, and the usual way of writing it."""

import tempfile
import warnings
from functools import partial
from typing import Any

import numpy as np
import torch
from _timing import best_of
from lightning import LightningModule, Trainer
from lightning.pytorch.loggers import CSVLogger
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import MulticlassAccuracy

from shiftlab.commands.allocator import keep_freed_memory
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Rows
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.runs.hardware import resolve_precision
from shiftlab.experiments.training.lightning_learner import fit
from shiftlab.models.losses import first_weight, weight_constraint

ITERATIONS, ROWS = 240, 20_000  # enough that setting up counts as little as in a real run
IMAGES = np.random.default_rng(0).integers(256, size=(ROWS, 28, 28, 3), dtype=np.uint8)
LABELS = np.arange(ROWS) % 10
PRECISION = resolve_precision("auto", "cpu", True)
composer = Composer()
METHOD = composer.resolve(composer.compose(["scenario=mnist_mnistm_built"]))["method"]


def new_system(fast_layers: bool = True) -> Any:
    encoder = METHOD["system"]["encoder"] | {"fast_layers": fast_layers}
    return instantiate(METHOD["system"] | {"encoder": encoder}, input_shape=[28, 28, 3], class_count=10)


def labeler_loss(system: Any, features: Tensor, labels: Tensor) -> Tensor:
    constraint = weight_constraint(*map(first_weight, system.labelers))
    return sum(cross_entropy(head(features), labels) for head in system.labelers) + 0.01 * constraint


def with_shiftlab(precision: str) -> None:
    rows = Rows(IMAGES, LABELS)
    batches = {
        "labelers": {"pools": ["source"], "rows": 64},
        "target_head": {"pools": ["target"], "rows": 128},
    }
    node = {"_target_": METHOD["datamodule"]["_target_"], "batches": batches, "iterations": ITERATIONS}
    system = new_system()
    system.method_callbacks, system.pretrains = [], False
    fit(system, instantiate(node, data=TrainingData(rows, rows), seed=0), 1, precision=precision)


def bare_loop(precision: str) -> None:
    """The same network, memory layout and precision, with no framework."""
    system, images, labels = new_system(), torch.from_numpy(IMAGES), torch.from_numpy(LABELS)
    first, second = system.configure_optimizers()
    for _ in range(ITERATIONS):
        for optimizer, size in ((first, 64), (second, 128)):
            rows = torch.randint(ROWS, (size,))
            with torch.autocast("cpu", enabled=precision == "bf16-mixed"):
                features = system.encoder(images[rows])
                if optimizer is first:
                    loss = labeler_loss(system, features, labels[rows])
                else:
                    loss = cross_entropy(system.target_head(features), labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


class Conventional(LightningModule):
    """float32 channels-first images from DataLoaders, activation before pooling, logs at every step."""

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.system = new_system(fast_layers=False)
        layers = list(self.system.encoder[1:].to(memory_format=torch.contiguous_format))
        for index in [index for index, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d)]:
            layers[index], layers[index + 1] = layers[index + 1], layers[index]
        self.encoder = nn.Sequential(*layers)
        self.accuracy = MulticlassAccuracy(10)

    def configure_optimizers(self) -> Any:
        return self.system.configure_optimizers()

    def training_step(self, batch: list[list[Tensor]]) -> None:
        for phase, (optimizer, (images, labels)) in enumerate(zip(self.optimizers(), batch, strict=True)):
            features = self.encoder(images)
            if phase:
                scores = self.system.target_head(features)
                loss = cross_entropy(scores, labels)
                self.log("accuracy", self.accuracy(scores, labels))
            else:
                loss = labeler_loss(self.system, features, labels)
            optimizer.zero_grad()
            self.manual_backward(loss)
            optimizer.step()
            self.log(f"loss{phase}", loss)


def conventional(data: TensorDataset) -> None:
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"enable_progress_bar": False, "enable_model_summary": False, "enable_checkpointing": False}
        logging = {"logger": CSVLogger(folder), "log_every_n_steps": 1}
        trainer = Trainer(accelerator="cpu", max_epochs=1, limit_train_batches=ITERATIONS, **quiet, **logging)
        trainer.fit(Conventional(), [DataLoader(data, size, shuffle=True) for size in (64, 128)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    keep_freed_memory()  # for all alike
    torch.set_num_threads(1)
    data = TensorDataset(
        torch.from_numpy(IMAGES).permute(0, 3, 1, 2).contiguous() / 255, torch.from_numpy(LABELS)
    )
    # bfloat16 only where the CPU computes in it. The conventional way is float32 either way.
    for precision in sorted({"32-true", PRECISION}):
        actions = {"shiftlab": partial(with_shiftlab, precision), "bare loop": partial(bare_loop, precision)}
        actions |= {"conventional": partial(conventional, data)} if precision == "32-true" else {}
        times = best_of(3, actions)
        for name, taken in times.items():
            speed, ratio = ITERATIONS * 192 / taken, taken / times["shiftlab"]
            print(f"{name}, {precision}: {speed:.0f} images a second; shiftlab is {ratio:.2f}x")
