"""Choosing settings on validation with Optuna. Hydra's own plugin still pins Optuna 2."""

from collections.abc import Sequence
from typing import Any

from hydra.core.override_parser.types import ChoiceSweep, IntervalSweep, Override
from omegaconf import DictConfig

from shiftlab.data.errors import require_choice, require_count
from shiftlab.experiments.config.composer import Composer, literal
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.folder import TRIALS
from shiftlab.experiments.runs.lifecycle import is_finished
from shiftlab.experiments.selection.validators import VALIDATORS, validate
from shiftlab.experiments.sweep.launch import Launcher
from shiftlab.experiments.sweep.leftover import unfinished_and_outdated
from shiftlab.experiments.sweep.plan import Plan, seeds
from shiftlab.models.libraries import importing


def is_searched(override: Override) -> bool:
    """`interval(a,b)` and `choice(a,b)` are searched. A plain `a,b`, a range or a glob stays a grid."""
    value = override.value() if not override.is_sweep_override() else override._value
    return isinstance(value, IntervalSweep) or (isinstance(value, ChoiceSweep) and not value.simple_form)


def with_a_sample(composer: Composer, grid: Sequence[Override]) -> list[Override]:
    """The grid with each search at one of its values, so that its keys can be checked before any trial."""

    def sample(override: Override) -> Override:
        sweep = override._value
        value = sweep.start if isinstance(sweep, IntervalSweep) else next(override.sweep_string_iterator())
        return composer.parse([f"{override.get_key_element()}={value}"])[0]

    return [sample(each) if is_searched(each) else each for each in grid]


def add_winners(plan: Plan, grid: Sequence[Override], options: DictConfig, launcher: Launcher) -> None:
    """Searches at each point of the grid, and plans its best settings on the grid's own seeds."""
    require_choice("tune.objective", options.objective, VALIDATORS)
    require_count("tune.batch", options.batch, 1)
    require_count("tune.seed", options.seed)
    space = [each for each in grid if is_searched(each)]
    if not space:
        raise ValueError("tune.trials needs a search, such as 'recipe.threshold=interval(0.5,0.99)'")
    if wrong := [each for each in space if not each.key_or_group.startswith(("recipe.", "method."))]:
        raise ValueError(
            f"{wrong[0].key_or_group} cannot be searched; choose settings under recipe. or method."
        )
    if options.seed in seeds(grid, 0):
        raise ValueError(f"seed {options.seed} is the trials' own; choose other seeds, or another tune.seed")
    final_seeds = [each for each in grid if each.key_or_group == "seed"]
    for point in plan.composer.expand([each for each in grid if each not in (*space, *final_seeds)]):
        probe = Plan(plan.composer, download=True, runs_here=launcher.runs_here)
        cells = probe.add_grid(plan.composer.parse(point))
        plan.skipped |= probe.skipped
        plan.lacking |= probe.lacking
        if cells and (found := _search(plan, cells[0], point, space, options, launcher)):
            plan.add_grid([*plan.composer.parse([*point, *found["chosen"]]), *final_seeds], {"tuning": found})


def _search(
    plan: Plan, base: Cell, point: list[str], space: list[Override], options: DictConfig, launcher: Launcher
) -> dict[str, Any] | None:
    """The sampler is seeded and trials are ordinary runs, so repeating the command resumes the search."""
    with importing("Tuning", "tune"):
        import optuna

    _require_objective(base, options.objective)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=options.seed))
    # Hidden from reports: the best of many test scores would be a choice made on test labels.
    where = [f"seed={options.seed}", f"output_dir={literal(base.spec.output_dir / TRIALS)}"]
    best: tuple[float, list[str], dict[str, Any]] | None = None
    for start in range(0, options.trials, options.batch):
        trials = [study.ask() for _ in range(min(options.batch, options.trials - start))]
        chosen = [[_suggest(trial, each) for each in space] for trial in trials]
        batch = Plan(plan.composer, download=True, runs_here=launcher.runs_here)
        cells = [batch.add_grid(plan.composer.parse([*point, *values, *where]))[0] for values in chosen]
        launcher.run(*unfinished_and_outdated(list(batch.cells.values())))
        for trial, values, cell in zip(trials, chosen, cells, strict=True):
            if not is_finished(cell.folder):
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                continue
            result = cell.folder.read_result()
            study.tell(trial, score := validate(options.objective, cell.folder, result))
            if best is None or score > best[0]:
                best = (score, values, result["rows"])
    if best is None:
        return None
    on_target = options.objective == "target_validation_accuracy"
    return {
        "objective": options.objective,
        "trials": options.trials,
        "target_labels": best[2]["target_validation"] if on_target else 0,
        "space": [each.input_line for each in space],
        "chosen": best[1],
    }


def _require_objective(cell: Cell, objective: str) -> None:
    method = cell.spec.method
    if method.oracle == "test_labels":
        raise ValueError(f"{method.name} chooses on test labels, so it cannot be tuned")
    validator = VALIDATORS[objective]
    if validator.rows_setting and not cell.spec.scenario[validator.rows_setting]:
        raise ValueError(f"{objective} needs scenario.{validator.rows_setting} above 0")
    if validator.needs_source and "source" not in method.uses:
        raise ValueError(f"{method.name} trains on no source rows; choose an objective that needs none")


def _suggest(trial: Any, override: Override) -> str:
    key, sweep = override.get_key_element(), override._value
    if not isinstance(sweep, IntervalSweep):
        return f"{key}={trial.suggest_categorical(key, list(override.sweep_string_iterator()))}"
    if isinstance(sweep.start, int) and isinstance(sweep.end, int):
        return f"{key}={trial.suggest_int(key, sweep.start, sweep.end, log='log' in sweep.tags)}"
    value = trial.suggest_float(key, sweep.start, sweep.end, log="log" in sweep.tags)
    # Four digits keep the names of runs readable.
    return f"{key}={float(format(value, '.4g'))}"
