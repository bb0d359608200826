"""An update in shiftlab on the GPU, against the same update in a bare eager loop, and on the CPU.

TEST_DEVICE=cpu tries the script itself without a GPU.
"""

import os
import warnings
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from _timing import best_of

from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Rows
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.training.lightning_learner import fit
from shiftlab.models.devices import resolve_device

SHAPE = (28, 28, 3)
ROWS = Rows(np.random.default_rng(0).integers(256, size=(2000, *SHAPE), dtype=np.uint8), np.arange(2000) % 10)


def parts(method: dict[str, Any], updates: int) -> tuple[Any, Any]:
    node = method["datamodule"] | {"pretrain_iterations": updates}
    system = instantiate(method["system"], input_shape=SHAPE, class_count=10)
    system.method_callbacks, system.pretrains = [], False
    return system, instantiate(node, data=TrainingData(ROWS, Rows(ROWS.inputs, ROWS.labels * 0 - 1)), seed=0)


def in_shiftlab(method: dict[str, Any], updates: int, device: str) -> None:
    fit(*parts(method, updates), 1, device)  # its check of the losses waits for the GPU


def eager(method: dict[str, Any], updates: int, device: str) -> None:
    """The system's own step, on one batch that is there already, with no Trainer."""
    system, feed = parts(method, updates)
    feed.trainer = SimpleNamespace(
        strategy=SimpleNamespace(root_device=torch.device(device)), current_epoch=0, global_rank=0
    )
    feed.setup("fit")
    batch, optimizers = next(iter(feed.loader(0))), system.to(device).configure_optimizers()
    system.trainer = SimpleNamespace(current_epoch=0, num_training_batches=updates, max_epochs=1)
    system.optimizers, system.manual_backward = lambda: optimizers, torch.Tensor.backward
    for index in range(updates):
        if not system.updates_itself:
            optimizers.zero_grad()
            (loss := system.training_step(batch, index)["loss"]).backward()
            optimizers.step()
        else:
            loss = system.training_step(batch)["loss"]
    loss.item()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    device = resolve_device(os.environ.get("TEST_DEVICE", "auto"))
    updates, on_cpu = 5 if device == "cpu" else 300, 5
    if device == "cpu" and "TEST_DEVICE" not in os.environ:
        print("There is no GPU that torch can use")
        raise SystemExit
    for name in ("atda", "atda_plus", "dann"):
        method = compose_cell(Composer(), ["scenario=mnist_mnistm", f"method={name}"]).config["method"]
        actions = {
            "shiftlab": partial(in_shiftlab, method, updates, device),
            "eager": partial(eager, method, updates, device),
            "cpu": partial(in_shiftlab, method, on_cpu, "cpu"),
        }
        times = best_of(2, actions)
        each = times["shiftlab"] / updates
        print(
            f"{name}: {1000 * each:.2f} ms an update on {device}; {times['eager'] / times['shiftlab']:.2f}x "
            f"the eager loop's speed, and {times['cpu'] / on_cpu / each:.1f}x the CPU's"
        )
