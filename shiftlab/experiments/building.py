"""`shiftlab.build` gives a scenario's method and data, for a Trainer of your own."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from shiftlab.conf.values import key_of, top_key
from shiftlab.experiments.config.composer import Composer, literal
from shiftlab.experiments.config.layers import TRAINER_ALIASES, Composed, compose_cell
from shiftlab.experiments.config.one_run import as_overrides
from shiftlab.experiments.config.options import ONE_FOR_ALL
from shiftlab.experiments.config.review import review, unsuitable
from shiftlab.experiments.runs.hardware import resolve_device, resolve_precision, training_device
from shiftlab.experiments.specs.scenarios import build_scenario, missing_files
from shiftlab.experiments.training.assembly import Run, assemble
from shiftlab.experiments.training.goal import Goal
from shiftlab.experiments.training.learner import Task
from shiftlab.experiments.training.preparing import held_out_rows, split_and_teachers, training_data
from shiftlab.models.reading_device import reading_on

FOR_THE_RUNNER = ("trainer", "logger", "callbacks", "diagnostics", "wandb", *ONE_FOR_ALL)


def build(
    scenario: str = "printed_handwritten",
    method: str = "atda",
    seed: int = 0,
    overrides: Sequence[str] | Mapping[str, Any] = (),
    *,
    config_dir: str | Path | None = None,
) -> Run:
    """Makes a method's LightningModule and DataModule exactly as a sweep would, and trains neither.

    Missing data is downloaded, and GDSDA's teachers are trained and cached.

    Args:
        scenario: A scenario's name, or `custom` with `scenario.source` and `scenario.target` as overrides.
        method: Any neural method, or one of GDSDA's.
        seed: Of the split, the first weights, the batches and dropout.
        overrides: As on the command line, such as `["recipe.steps=5"]`. Naming `scenario.validation_rows`
            here hands that many target labels to the validation.
        config_dir: A folder with your own methods and scenarios.

    Returns:
        An object with `system`, `datamodule`, `epochs`, `precision` and `class_names`.

    Example:
        >>> run = build(scenario="printed_handwritten", method="atda", overrides=["recipe.steps=5"])
        >>> type(run.system).__name__, run.epochs
        ('ATDA', 6)
    """
    composer = Composer(None if config_dir is None else str(config_dir))
    named = [f"scenario={scenario}", f"method={method}", f"seed={literal(seed)}"]
    composed = _one_cell(
        composer, named, [overrides] if isinstance(overrides, str) else as_overrides(overrides)
    )
    spec = composed.spec
    for file in missing_files(spec):
        spec.store.fetch(file)
    device = training_device(spec.device, reading_device := resolve_device(spec.device), spec.method)
    precision = resolve_precision(spec.precision, device, spec.method.mixed_precision)
    with torch.random.fork_rng(devices=[]), reading_on(reading_device):
        opened = build_scenario(spec, composer.opened)
        split, teachers = split_and_teachers(spec, opened)
        networks = [(each.name, each.network) for each in teachers]
        goal = Goal.of(spec.goal, opened.label)
        task = Task(opened.label, spec.seed, device, precision, networks, goal=goal)
        data, split, remarks = training_data(spec, opened, split, task, teachers)
        held_out = held_out_rows(spec, opened, split)
        if "scenario.validation_rows" in map(key_of, composed.typed):
            held_out = replace(held_out, target_validation=split.validation_sets().get("target_validation"))
        run = assemble(spec.method, data, task, held_out)
    for remark in (*review([composed], [composed]), *composed.cautions, *remarks):
        warnings.warn(remark, stacklevel=2)
    return run


def _one_cell(composer: Composer, named: list[str], overrides: list[str]) -> Composed:
    for each in overrides:
        if top_key(each) in FOR_THE_RUNNER and key_of(each).removeprefix("trainer.") not in TRAINER_ALIASES:
            raise ValueError(
                f"{key_of(each)} steers shiftlab's own runner; with `build`, the Trainer is yours"
            )
    combination, *others = composer.expand(composer.parse([*named, *overrides]))
    if others:
        raise ValueError("build makes one run; call it once for each value")
    composed = compose_cell(composer, combination)
    if composed.unknown:
        raise ValueError(next(iter(composed.unknown.values())))
    if "learner" in composed.config["method"]:
        raise ValueError(
            f"{composed.spec.method.name} is no LightningModule; choose a neural method or gdsda, "
            "or use shiftlab.adapt or shiftlab.CommitteeClassifier"
        )
    if reason := unsuitable(composed):
        raise ValueError(reason)
    return composed
