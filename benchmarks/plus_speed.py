"""Would batched heads, an unfused optimiser or torch.compile change the speed of atda_plus on images?"""

import warnings
from functools import partial
from typing import Any

import torch
from _timing import best_of, seconds
from torch import Tensor
from torch.nn.functional import cross_entropy

from shiftlab.conf.instantiate import instantiate
from shiftlab.experiments.config.composer import Composer

UPDATES = 30
composer = Composer()
METHOD = composer.resolve(composer.compose(["scenario=svhn_mnist", "method=atda_plus"]))["method"]
IMAGES, LABELS = torch.randint(256, (64, 32, 32, 1), dtype=torch.uint8), torch.arange(64) % 10


def separate_heads(heads: list[Any], features: Tensor) -> Tensor:
    return sum(cross_entropy(head(features), LABELS) for head in heads)


def batched_heads(heads: list[Any], features: Tensor) -> Tensor:
    weight, bias = (torch.cat([getattr(head[0], name) for head in heads]) for name in ("weight", "bias"))
    scores = torch.addmm(bias, features, weight.T).view(len(LABELS) * len(heads), -1)
    return len(heads) * cross_entropy(scores, LABELS.repeat_interleave(len(heads)))


def updates(loss: Any = separate_heads, fused: bool = True, compiled: bool = False) -> Any:
    """Each update takes all three heads, which is the most that batching them could save."""
    system = instantiate(METHOD["system"], input_shape=[32, 32, 1], class_count=10)
    optimizer = system.make_optimizer(system.parameters())
    optimizer.param_groups[0]["fused"] = fused
    encoder = torch.compile(system.encoder) if compiled else system.encoder

    def run(count: int = UPDATES) -> None:
        for _ in range(count):
            optimizer.zero_grad()
            loss([*system.labelers, system.target_head], encoder(system.augmentation(IMAGES))).backward()
            optimizer.step()

    return run


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    actions = {
        "as shipped": updates(),
        "batched heads": updates(batched_heads),
        "unfused Adam": updates(fused=False),
        "torch.compile": updates(compiled=True),
    }
    compiling = seconds(partial(actions["torch.compile"], 1))
    times = best_of(4, actions)
    for name, taken in times.items():
        print(f"{name}: {times['as shipped'] / taken:.2f}x")
    datamodule = METHOD["datamodule"]
    in_a_run = 2 * (datamodule["pretrain_iterations"] + METHOD["steps"] * datamodule["iterations"])
    print(f"Compiling takes {compiling / (times['as shipped'] / UPDATES * in_a_run):.0%} of a run's updates")
