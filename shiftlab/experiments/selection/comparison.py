"""`compare.folds`: cross-validates the candidates over the labelled target rows, and refits the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from shiftlab.conf.values import absolute, top_key
from shiftlab.data.errors import require_count
from shiftlab.datamodules.splitting.folds import fold_rows
from shiftlab.experiments.config.composer import Composer, literal, plain
from shiftlab.experiments.report.grids import Grid
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.selection.verdict import judge
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.specs.scenarios import build_scenario
from shiftlab.experiments.sweep.launch import Launcher
from shiftlab.experiments.sweep.leftover import what_is_left
from shiftlab.experiments.sweep.plan import Plan, vet


@dataclass(frozen=True)
class Comparison:
    grids: list[Grid]
    verdict: str
    best: Cell


def compare(
    composer: Composer, config: DictConfig, overrides: Sequence[Override], launcher: Launcher
) -> Comparison | None:
    """None if a fold failed; the launcher then says why."""
    from shiftlab.data.formats.scores import read_choices
    from shiftlab.data.labels import encode_labels
    from shiftlab.saved_model.prediction_table import read_csv

    options = config.compare
    require_count("compare.folds", options.folds, 2)
    finals = _candidates(composer, config, overrides, launcher.runs_here)
    spec = next(iter(finals.values())).spec
    scenario, seed = build_scenario(spec, composer.opened), spec.seed
    split = scenario.split(spec.store, seed, with_source=False)
    labels = split.fresh_labels
    labeled = fold_rows(labels, seed, options.folds, None)
    predictions = {}
    if options.current is not None:
        data = scenario.scored_data(spec.goal.positive)
        choices = read_choices(absolute(options.current), scenario.class_names, split.target_file, data)
        predictions["current"] = choices[split.target_positions[labeled]]

    folds = {name: _folds(cell, options.folds) for name, cell in finals.items()}
    launcher.run(*what_is_left([cell for cells in folds.values() for cell in cells], config.force))
    if launcher.failures:
        return None
    for name, cells in folds.items():
        predicted = np.zeros_like(labels)
        for cell in cells:
            table = read_csv(cell.folder.path / "test_predictions.csv", len(scenario.class_names))
            rows = fold_rows(labels, seed, **cell.config["fold"])
            predicted[rows] = encode_labels(table["prediction"].to_numpy(object), scenario.class_names, str)
        predictions[name] = predicted[labeled]
    grids, best, verdict = judge(predictions, labels[labeled], scenario.class_names, next(iter(predictions)))
    launcher.run(*what_is_left([finals[best]], config.force))
    return Comparison(grids, verdict, finals[best])


def _candidates(
    composer: Composer, config: DictConfig, overrides: Sequence[Override], runs_here: bool
) -> dict[str, Cell]:
    if clash := [
        each
        for each in overrides
        if each.is_sweep_override()
        or each.key_or_group in ("method", "sweep", "repeat", "dry_run", "explain", "prepare", "tune.trials")
    ]:
        raise ValueError(
            f"compare.folds takes one scenario and the methods in compare.methods, not {clash[0].input_line}"
        )
    typed = [str(each.input_line) for each in overrides]
    scenario = composer.compose([each for each in typed if top_key(each) == "scenario"]).scenario
    named = ["sources"] if scenario.get("source") or scenario.get("sources") else []
    if config.compare.current is not None:
        named.append(literal(str(config.compare.current)))
    teachers = f"teachers=[{','.join(named)}]"
    grids = {}
    for name in config.compare.methods:
        method = MethodSpec.parse(plain(composer.compose([f"method={name}"]).method))
        if method.oracle:
            raise ValueError(f"{name} is an oracle, so it cannot be a candidate")
        if "sources" in named or "source" not in method.uses:
            grids[name] = composer.parse([teachers, *typed, f"method={name}"])
    vet(composer, list(grids.values()))
    plan = Plan(composer, download=True, runs_here=runs_here)
    found = {name: cell for name, grid in grids.items() for cell in plan.add_grid(grid)}
    if problems := plan.lacking | plan.skipped:
        raise ValueError(next(iter(problems.values())))
    if not found:
        raise ValueError("No method in compare.methods works without a source")
    return found


def _folds(cell: Cell, count: int) -> list[Cell]:
    """A method that has no use for labels is run once, with them all hidden: its refit is the same model."""
    method = cell.spec.method
    indices = range(count) if "target_labels" in method.uses else [None]
    where = {"output_dir": str(cell.spec.output_dir / ".folds"), "evidence": False, "calibrate": False}
    return [
        replace(
            cell,
            config=cell.config | where | fold,
            settings=cell.settings | fold | {"calibrate": False},
            overrides=[f"method={method.name}", f"fold={'all' if index is None else index + 1}"],
        )
        for index in indices
        for fold in [{"fold": {"count": count, "index": index}}]
    ]
