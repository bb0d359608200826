"""A run's `trainer`, `callbacks` and `logger` settings, as the objects that a Trainer takes."""

import inspect
import logging
from collections.abc import Sequence
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import EarlyStopping
from lightning.pytorch.loggers import CSVLogger, Logger
from lightning.pytorch.profilers import AdvancedProfiler, PyTorchProfiler, SimpleProfiler

from shiftlab.callbacks.ranks import SpawnedRank
from shiftlab.conf.instantiate import instantiate
from shiftlab.conf.values import Config
from shiftlab.data.errors import require_choice
from shiftlab.experiments.specs.trainer import TrainerSpec
from shiftlab.experiments.training.learner import Journal

PROFILERS = {"simple": SimpleProfiler, "advanced": AdvancedProfiler, "pytorch": PyTorchProfiler}


def options(spec: TrainerSpec, journal: Journal) -> dict[str, Any]:
    """There is a `strategy` only if other processes do the training."""
    if unknown := sorted(spec.options.keys() - inspect.signature(Trainer).parameters.keys()):
        raise ValueError(f"Lightning's Trainer has no setting '{unknown[0]}'")
    found, folder = instantiate(spec.options), journal.folder.trainer_logs
    callbacks = [_with_defaults(node, dirpath=folder / "checkpoints") for node in spec.callbacks.values()]
    loggers = [_logger(node, journal) for node in spec.loggers.values()]
    if callbacks:  # they may watch the validation, or log
        found, loggers = {"limit_val_batches": 1.0} | found, loggers or [CSVLogger(folder, "csv")]
    if isinstance(kind := found.get("profiler"), str):
        require_choice("trainer.profiler", kind, tuple(PROFILERS))
        found["profiler"] = PROFILERS[kind](folder, "profile")
    if spec.writes_logs:
        logging.getLogger(__name__).info(f"The Trainer's own files go to {journal.folder.final.trainer_logs}")
    devices = found.get("devices", 1)
    if found.pop("strategy", "auto") != "auto" or (
        len(devices) > 1 if isinstance(devices, list) else devices != 1
    ):
        # Plain `ddp` would start the whole command again for each rank, with all the other runs of its sweep.
        found = {"strategy": "ddp_spawn", "devices": "auto"} | found
        callbacks.append(SpawnedRank(torch.get_num_threads()))
    return found | {"callbacks": callbacks, "logger": loggers or False, "default_root_dir": folder}


def selection(callbacks: Sequence[Callback], epochs: int, planned_epochs: int) -> str | None:
    """Which model a run ends with, if it is not simply the last of its schedule."""
    watched = [each.monitor for each in callbacks if isinstance(each, EarlyStopping)]
    # The diagnostics measure every other accuracy on the target's labels.
    if seen := [name for name in watched if name.endswith("accuracy") and not name.startswith("source_")]:
        return f"stopping early by {seen[0]}, which uses the target's labels"
    if watched:
        return f"stopping early by {watched[0]}"
    return "the model of a training that was cut short" if epochs < planned_epochs else None


def _logger(node: Config, journal: Journal) -> Logger:
    wandb = (
        {"mode": "disabled"}
        if journal.wandb_run is None and node["_target_"].endswith(".WandbLogger")
        else {}
    )
    return _with_defaults(node | wandb, save_dir=journal.folder.trainer_logs, experiment=journal.wandb_run)


def _with_defaults(node: Config, **offered: Any) -> Any:
    return instantiate(node, **{name: value for name, value in offered.items() if node.get(name) is None})
