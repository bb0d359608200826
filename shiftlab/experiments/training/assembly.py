"""From a method's config to what a Trainer needs. The runner and `shiftlab.build` both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from lightning import LightningDataModule

from shiftlab.callbacks.requirements import Requirements
from shiftlab.conf.instantiate import instantiate
from shiftlab.datamodules.held_out import HeldOutRows
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training.learner import Task
from shiftlab.systems.base import Method
from shiftlab.systems.plain_modules import as_method


@dataclass(frozen=True)
class Run:
    """What `shiftlab.build` gives."""

    system: Method
    datamodule: LightningDataModule
    epochs: int
    """The Trainer's `max_epochs`."""
    precision: Any
    """The Trainer's `precision` that a sweep would choose on this machine."""
    class_names: Sequence[str]
    """In the order of the scores."""


def assemble(method: MethodSpec, data: TrainingData, task: Task, held_out: HeldOutRows | None) -> Run:
    if method.follow_target:
        from shiftlab.experiments.training.follow_target import following  # it brings scikit-learn

        data = following(data, task, "target_labels" in method.uses)
    torch.manual_seed(task.seed)
    make_system = instantiate(
        method.node["system"] | {"_partial_": True},
        input_shape=data.input_shape,
        class_count=task.label.count,
        teacher_count=len(task.teachers),
        teacher_networks=[network for _, network in task.teachers],
    )
    system = as_method(make_system(), make_system.keywords)
    datamodule = instantiate(method.node["datamodule"], data=data, seed=task.seed, held_out=held_out)
    if named := method.node.get("callbacks"):
        system.method_callbacks = [instantiate(each) for each in named.values() if each is not None]
    if not method.steps:
        system.pretrains = False  # the config has asked for the first epoch alone
    callbacks: Any = system.configure_callbacks()
    if not isinstance(callbacks, Sequence) or not any(isinstance(each, Requirements) for each in callbacks):
        raise ValueError(
            f"{type(system).__name__}.configure_callbacks must also return the callbacks of super()"
        )
    return Run(system, datamodule, method.steps + 1, task.precision, task.label.names)
