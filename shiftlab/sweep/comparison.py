"""`compare.folds`: cross-validates the candidates over the labelled target rows, and refits the best."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from shiftlab import wiring
from shiftlab.cell import Cell
from shiftlab.datamodules.folds import fold_rows
from shiftlab.datamodules.ranges import require_count
from shiftlab.report.terminal import print_grids
from shiftlab.sweep.composer import Composer, plain, quote, top_key
from shiftlab.sweep.launch import Launcher
from shiftlab.sweep.leftover import what_is_left
from shiftlab.sweep.plan import Plan


def compare(composer: Composer, config: DictConfig, overrides: Sequence[Override]) -> int:
    import pandas as pd

    from shiftlab.datamodules.labels import encode_labels
    from shiftlab.datamodules.readers.scores import read_scores
    from shiftlab.report.verdict import judge

    options = config.compare
    require_count("compare.folds", options.folds, 2)
    finals = _candidates(composer, config, overrides)
    first = next(iter(finals.values()))
    scenario, seed = wiring.build_scenario(first.config), first.config["seed"]
    split = scenario.split(wiring.build_store(first.config), seed, with_source=False)
    labels = split.training.target.labels
    labeled = fold_rows(labels, seed, options.folds, None)
    predictions = {}
    if options.current is not None:
        scores = read_scores(wiring.absolute(options.current), scenario.class_names, split.target_file)
        predictions["current"] = scores.argmax(1)[split.target_positions[labeled]]

    folds = {name: _folds(cell, options.folds) for name, cell in finals.items()}
    with Launcher(composer, config, alone=False) as launcher:
        launcher.run(*what_is_left([cell for cells in folds.values() for cell in cells], config.force))
        if not launcher.failures:
            for name, cells in folds.items():
                predicted = np.zeros_like(labels)
                for cell in cells:
                    table = pd.read_csv(cell.folder.path / "test_predictions.csv", dtype=str, na_filter=False)
                    rows = fold_rows(labels, seed, **cell.config["fold"])
                    predicted[rows] = encode_labels(
                        table["prediction"].to_numpy(object), scenario.class_names, str
                    )
                predictions[name] = predicted[labeled]
            grids, best, verdict = judge(
                predictions, labels[labeled], scenario.class_names, next(iter(predictions))
            )
            launcher.run(*what_is_left([finals[best]], config.force))
            print_grids(grids)
            print(f"\n{verdict}")
    for title, why in launcher.failures.items():
        print(f"error: {title}: {why}", file=sys.stderr)
    if not launcher.failures:
        print(f"The best candidate, {best}, is refitted with all the labels in {finals[best].folder.path}")
    return int(bool(launcher.failures))


def _candidates(composer: Composer, config: DictConfig, overrides: Sequence[Override]) -> dict[str, Cell]:
    if clash := [
        each
        for each in overrides
        if each.is_sweep_override()
        or each.key_or_group in ("method", "sweep", "repeat", "dry_run", "prepare", "tune.trials")
    ]:
        raise ValueError(
            f"compare.folds takes one scenario and the methods in compare.methods, not {clash[0].input_line}"
        )
    typed = [str(each.input_line) for each in overrides]
    scenario = composer.compose([each for each in typed if top_key(each) == "scenario"]).scenario
    has_source = bool(scenario.get("source") or scenario.get("sources"))
    current = [] if config.compare.current is None else [quote(str(config.compare.current))]
    teachers = f"teachers=[{','.join(['sources'] * has_source + current)}]"
    plan, found = Plan(composer, download=True), {}
    for name in config.compare.methods:
        method = plain(composer.compose([f"method={name}"]).method)
        if method["oracle"]:
            raise ValueError(f"{name} is an oracle, so it cannot be a candidate")
        if has_source or not wiring.trains_on_source(method):
            for cell in plan.add_grid(composer.parse([teachers, *typed, f"method={name}"])):
                found[name] = cell
    if problems := plan.lacking | plan.skipped:
        raise ValueError(next(iter(problems.values())))
    if not found:
        raise ValueError("No method in compare.methods works without a source")
    return found


def _folds(cell: Cell, count: int) -> list[Cell]:
    """A method that has no use for labels is run once, with them all hidden."""
    method = cell.config["method"]
    indices = range(count) if method["needs_labels"] or method["teacher"] else [None]
    where = {"output_dir": cell.config["output_dir"] + "/.folds", "evidence": False}
    return [
        replace(
            cell,
            config=cell.config | where | fold,
            settings=cell.settings | fold,
            overrides=[f"method={method['name']}", f"fold={'all' if index is None else index + 1}"],
        )
        for index in indices
        for fold in [{"fold": {"count": count, "index": index}}]
    ]
