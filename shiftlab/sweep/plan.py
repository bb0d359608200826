"""The cells that a command asks for, and those that it cannot have."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig

from shiftlab.config.composer import Composer, allow_imports_from, plain
from shiftlab.config.layers import Composed, compose_cell
from shiftlab.config.reach import Reach
from shiftlab.config.scenarios import missing_files
from shiftlab.config.specs import RunSpec
from shiftlab.config.trust import trusted
from shiftlab.config.typed import review
from shiftlab.config.values import Config, absolute, top_key
from shiftlab.datamodules.label_cleaning import need_exact_labels
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import DataFile, Store
from shiftlab.report.runs import read_run
from shiftlab.runs.cell import Cell, make_cell
from shiftlab.runs.damage import read_config
from shiftlab.runs.folder import RunFolder

log = logging.getLogger(__name__)

# These say where and how a run is carried out, not what it is.
ONE_FOR_ALL = (
    "dry_run",
    "explain",
    "prepare",
    "force",
    "repeat",
    "tune",
    "compare",
    "sweep",
    "hydra",
    "output_dir",
)
LOGGING = ("diagnostics", "evidence", "wandb")
OPTIONS = (
    "seed",
    "data_dir",
    "cache_dir",
    "device",
    "threads",
    "jobs_per_gpu",
    "trust_code",
    *LOGGING,
    *ONE_FOR_ALL,
)


@dataclass
class Plan:
    composer: Composer
    download: bool
    runs_here: bool = True
    cells: dict[Path, Cell] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Title to the reason why the pair makes no sense."""
    lacking: dict[str, str] = field(default_factory=dict)
    """Title to what data is missing."""
    _fetch_errors: dict[DataFile, str] = field(default_factory=dict)

    def add_grid(self, overrides: Sequence[Override], extra: Config | None = None) -> list[Cell]:
        """Composing is slow, so the seeds of one setting share a composition."""
        added = []
        for combination in combinations(self.composer, overrides):
            composed = compose_cell(self.composer, combination)
            config = composed.config | (extra or {})
            typed = [
                each for each in combination if top_key(each) not in OPTIONS and each not in composed.unknown
            ]
            named = [f"{group}={composed.choices[group]}" for group in ("scenario", "method")]
            named += [each for each in typed if each not in named]
            if reason := unsuitable(composed):
                self.skipped[" ".join(named)] = reason
            else:
                added += self._add(config, named, seeds(overrides, config["seed"]))
        return added

    def add_repeat(self, overrides: Sequence[Override], current: DictConfig) -> None:
        folder = RunFolder(absolute(current.repeat))
        if not (folder.config.is_file() and folder.cell.is_file()):
            raise ValueError(f"{folder.path} has no config.yaml; name a run's folder, such as .../seed0")
        config, recorded = read_config(folder), read_run(folder).record
        if not recorded["settings"]:
            raise ValueError(f"{folder.cell} is damaged; repeat the command that made the run")
        typed = {top_key(each.key_or_group) for each in overrides} - {"seed", "hydra"}
        config = trusted(config, typed, current.trust_code is True, folder.path)
        for key in typed:
            if key not in OPTIONS or key == "sweep":
                raise ValueError(
                    f"repeat takes {key} from the folder; beside it choose from {', '.join(OPTIONS)}"
                )
            config[key] = plain(current[key])
        for key in ("data_dir", "cache_dir"):
            # The folder may come from another machine.
            config[key] = current[key] or (
                config[key] if config[key] and Path(config[key]).is_dir() else None
            )
        config |= {
            "output_dir": current.output_dir,
            "config_dir": self.composer.config_dir or config["config_dir"],
        }
        allow_imports_from(config["config_dir"])
        if "source" in config["scenario"] and need_exact_labels(recorded.get("class_names", ())):
            config["scenario"]["exact_labels"] = True  # release 0.3 took every spelling for a class
        for cell in self._add(config, recorded["overrides"], seeds(overrides, config["seed"]))[:1]:
            if changed := [
                key for key, value in recorded["settings"].items() if cell.settings.get(key) != value
            ]:
                log.info(
                    f"The {' and '.join(changed)} differ from those of {folder.path}, so this is a new run."
                )

    def _add(self, config: Config, overrides: list[str], chosen_seeds: list[Any]) -> list[Cell]:
        spec = RunSpec.parse(config)
        if problems := [
            problem for file in missing_files(spec) if (problem := self._fetch(spec.store, file))
        ]:
            self.lacking |= {f"{' '.join(overrides)} seed={seed}": problems[0] for seed in chosen_seeds}
            return []
        first = make_cell(config, overrides, self.runs_here)
        cells = [first.with_seed(seed) for seed in chosen_seeds]
        for cell in cells:
            self.cells.setdefault(cell.folder.path, cell)
        return cells

    def _fetch(self, store: Store, file: DataFile) -> str | None:
        if not self.download:
            return f"{file.path} {'must be fetched by hand' if file.by_hand else 'will be downloaded'}"
        if file not in self._fetch_errors:
            try:
                store.fetch(file)
            except DataError as error:
                self._fetch_errors[file] = str(error)
        return self._fetch_errors.get(file)


def combinations(composer: Composer, grid: Sequence[Override]) -> list[list[str]]:
    """The grid's points, without their seeds."""
    return composer.expand([each for each in grid if each.key_or_group != "seed"])


def vet(composer: Composer, grids: Sequence[Sequence[Override]]) -> None:
    """Refuses what no cell can use, before anything is fetched or trained, and warns of what some ignore."""
    cells = [compose_cell(composer, each) for grid in grids for each in combinations(composer, grid)]
    notes = []
    for cell in cells:
        trains_a_network = "source" in cell.spec.method.uses and "learner" not in cell.config["method"]
        notes += [
            *cell.notes,
            *[f"Chosen for this data: {' '.join(cell.chosen)}"] * bool(cell.chosen and trains_a_network),
        ]
    for note in dict.fromkeys(notes):
        log.info(note)
    for warning in review(cells, [cell for cell in cells if not unsuitable(cell)]):
        log.info(f"Warning: {warning}")


def compose_options(composer: Composer, overrides: Sequence[Override]) -> DictConfig:
    """The config that steers the whole command. Settings are left out: each may suit only some cells."""
    options = [
        each for each in overrides if top_key(each.key_or_group) in OPTIONS and each.key_or_group != "seed"
    ]
    for each in options:
        if each.is_sweep_override() and top_key(each.key_or_group) in ONE_FOR_ALL:
            raise ValueError(f"{each.key_or_group} takes one value")
    return composer.compose(composer.expand(options)[0], RunMode.MULTIRUN)


def unsuitable(composed: Composed) -> str | None:
    scenario, method = composed.spec.scenario, composed.spec.method
    if scenario["kind"] not in method.kinds:
        kinds = ", ".join(method.kinds)
        return f"{method.name} does not suit {scenario['kind']}; choose a scenario of the kind {kinds}"
    ways = [key for key in ("shots", "use_target_labels", "labeled", "labeled_rows") if key in scenario][:3]
    if method.needs_labels and not any(scenario[key] for key in ways):
        return f"{method.name} needs labelled target rows; set scenario.{' or scenario.'.join(ways)}"
    if method.oracle and scenario.get("test", True) is None:
        return f"{method.name} is an oracle, which needs labels to be scored on; set scenario.test"
    if (setting := composed.config["ablation"]["setting"]) is not None and setting not in Reach(composed):
        return f"{method.name} has no {setting} to ablate; choose ablation=none or another method"
    return None


def seeds(overrides: Sequence[Override], default: Any) -> list[Any]:
    last = next((each for each in reversed(overrides) if each.key_or_group == "seed"), None)
    if last is None:
        return [default]
    if last.is_sweep_override() and not (last.is_discrete_sweep() and [*last.sweep_iterator()]):
        raise ValueError(f"{last.input_line} names no seed; write seed=0,1,2 or 'seed=range(3)'")
    return list(last.sweep_iterator()) if last.is_sweep_override() else [last.value()]
