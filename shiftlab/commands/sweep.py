"""`shiftlab key=value ...`: plan the runs, do what is left of them, and say how it went."""

import sys
from collections import Counter
from collections.abc import Sequence

from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from shiftlab.commands.messages import as_job
from shiftlab.commands.terminal import print_grids, print_outcome, print_settings
from shiftlab.data.cache import digest
from shiftlab.data.errors import require_choice, require_count
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.explain import explain
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.report.runs import read_run
from shiftlab.experiments.runs.hardware import claim_device
from shiftlab.experiments.runs.lifecycle import state_of
from shiftlab.experiments.selection import tuning
from shiftlab.experiments.selection.comparison import compare
from shiftlab.experiments.specs.scenarios import build_scenario
from shiftlab.experiments.sweep.launch import Launcher
from shiftlab.experiments.sweep.leftover import damaged_runs, what_is_left
from shiftlab.experiments.sweep.plan import Plan, combinations, compose_options, vet
from shiftlab.models.pretrained.backbones import timm_model


def run_command(typed: Sequence[str], multirun: bool, config_dir: str | None, config_name: str | None) -> int:
    """The exit status: 0, or 1 if any run failed. A mistake in the command raises ValueError."""
    composer = Composer(config_dir, config_name)
    overrides = composer.parse(typed)
    config = compose_options(composer, overrides)
    alone = not (multirun or "sweep" in config or config.tune.trials or config.hydra.mode == RunMode.MULTIRUN)
    _check_options(config, overrides, alone)
    overrides = [each for each in overrides if not each.is_hydra_override()]
    if config.compare.folds:
        return _compare(composer, config, overrides)
    grids = _grids(composer, config, overrides) if config.repeat is None else []
    samples = [tuning.with_a_sample(composer, grid) if config.tune.trials else grid for grid in grids]
    vet(composer, samples)
    if config.explain:
        _explain(composer, samples)
        return 0
    with Launcher(composer, config, alone, as_job) as launcher:
        plan = Plan(composer, not config.dry_run, launcher.runs_here)
        if config.repeat is not None:
            plan.add_repeat(overrides, config)
        for grid in grids:
            if not config.tune.trials:
                plan.add_grid(grid)
            elif config.dry_run or config.prepare:
                plan.add_grid([each for each in grid if not tuning.is_searched(each)])
            else:
                tuning.add_winners(plan, grid, config.tune, launcher)
        if (
            not plan.cells
            and (plan.skipped or plan.lacking)
            and not config.dry_run
            and (alone or not plan.lacking)
        ):
            raise ValueError(next(iter((plan.lacking | plan.skipped).values())))
        for title, reason in plan.skipped.items():
            print(f"skipped     {title}: {reason}")
        if config.dry_run:
            _list(plan)
            return 0
        if config.prepare:
            _prepare(plan)
        else:
            launcher.run(*what_is_left(list(plan.cells.values()), config.force))
    failures = (
        plan.lacking | launcher.failures | ({} if config.prepare else damaged_runs([*plan.cells.values()]))
    )
    if alone and failures:
        print(f"error: {next(iter(failures.values()))}", file=sys.stderr)
        return 1
    if not config.prepare:
        print_outcome([read_run(cell.folder) for cell in plan.cells.values()])
        print(f"Saved in {next(iter(plan.cells)) if alone else config.output_dir}")
    if failures:
        print(
            f"{len(failures)} failed:",
            *(f"  {title}: {why}" for title, why in failures.items()),
            sep="\n",
            file=sys.stderr,
        )
    return int(bool(failures))


def _compare(composer: Composer, config: DictConfig, overrides: Sequence[Override]) -> int:
    with Launcher(composer, config, False, as_job) as launcher:
        comparison = compare(composer, config, overrides, launcher)
    if comparison is not None:
        print_grids(comparison.grids)
        print(f"\n{comparison.verdict}")
    for title, why in launcher.failures.items():
        print(f"error: {title}: {why}", file=sys.stderr)
    if comparison is not None and not launcher.failures:
        best = comparison.best
        labels = (
            "all the labels"
            if "target_labels" in best.spec.method.uses
            else "no target label, as it was compared,"
        )
        print(f"The best candidate, {best.spec.method.name}, is refitted with {labels} in {best.folder.path}")
    return int(bool(launcher.failures))


def _explain(composer: Composer, grids: list[list[Override]]) -> None:
    if not grids:
        raise ValueError("A repeated run takes every setting from its folder's config.yaml")
    for combination in (each for grid in grids for each in combinations(composer, grid)):
        cell = compose_cell(composer, combination)
        title = f"scenario={cell.choices['scenario']} method={cell.choices['method']}"
        print_settings(title, explain(composer, cell, composer.divide(combination)[0]))


def _check_options(config: DictConfig, overrides: Sequence[Override], alone: bool) -> None:
    require_choice("force", config.force, (False, True, "changed"))
    for option in ("dry_run", "explain", "prepare"):
        require_choice(option, config[option], (False, True))
    require_count("tune.trials", config.tune.trials)
    if not config.hydra.sweeper._target_.endswith(".BasicSweeper"):
        raise ValueError("shiftlab does its own sweeping; to search with Optuna, set tune.trials")
    for each in overrides:
        if each.is_interval_sweep() and not config.tune.trials:
            raise ValueError(f"{each.input_line} is a search; set tune.trials")
        if each.is_sweep_override() and alone:
            raise ValueError(f"{each.input_line} is a sweep; add -m")


def _grids(composer: Composer, config: DictConfig, overrides: list[Override]) -> list[list[Override]]:
    """What is typed comes last, so it narrows or changes a preset."""
    params = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    presets = OmegaConf.select(config, "sweep.grids", default=[[]])
    return [[*composer.parse([*preset, *params]), *overrides] for preset in presets]


def _list(plan: Plan) -> None:
    lines = [(str(state_of(cell.folder, cell)), cell.title) for cell in plan.cells.values()]
    lines += [("lacks data", f"{title}: {problem}") for title, problem in plan.lacking.items()]
    for state, title in lines:
        print(f"{state:<11} {title}")
    counts = Counter(state for state, _ in lines) + Counter(skipped=len(plan.skipped))
    print(", ".join(f"{number} {state}" for state, number in counts.items()))


def _prepare(plan: Plan) -> None:
    """Reading each set once fetches its backbone's weights and fills the cache."""
    distinct = {
        digest([cell.settings["scenario"], cell.settings["data"]]): cell for cell in plan.cells.values()
    }
    for cell in distinct.values():
        spec = cell.spec
        # A cluster's login node has none of the GPUs that its jobs ask for.
        with claim_device("cpu" if spec.device == "cpu" else "auto", spec.jobs_per_gpu, spec.gpu_slots):
            *sources, target = build_scenario(spec, plan.composer.opened).domains(spec.opens_source)
            for domain in (*sources, target):
                domain.train(spec.store)
            target.test(spec.store)
    for name in filter(None, {cell.spec.method.backbone for cell in plan.cells.values()}):
        timm_model(name, None)
    print(f"The data for {len(plan.cells)} runs is ready.")
