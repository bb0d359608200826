"""The cells that a command asks for, and those that it cannot have."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig

from shiftlab.assessment.statements import as_lines
from shiftlab.conf.values import Config, absolute, top_key
from shiftlab.data.errors import InputError
from shiftlab.datamodules.store import DataFile, Store
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.config.options import ONE_FOR_ALL, OPTIONS
from shiftlab.experiments.config.repeating import repeated_config
from shiftlab.experiments.config.review import review, unsuitable
from shiftlab.experiments.runs.cell import Cell, differing_settings, make_cell
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import missing_files

log = logging.getLogger(__name__)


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
            if config["scenario"]["name"] == "custom":
                config["named_by_files"] = True
            typed = [
                each for each in combination if top_key(each) not in OPTIONS and each not in composed.unknown
            ]
            named = [f"{group}={composed.choices[group]}" for group in ("scenario", "method")]
            named += [each for each in typed if each not in named]
            if reason := unsuitable(composed):
                self.skipped[" ".join(named)] = reason
            else:
                added += self._add(self._cells(config, named, seeds(overrides, config["seed"])))
        return added

    def add_repeat(self, overrides: Sequence[Override], current: DictConfig) -> None:
        folder = RunFolder(absolute(current.repeat))
        config, recorded = repeated_config(folder, overrides, current, self.composer.config_dir)
        cells = self._cells(config, recorded["overrides"], seeds(overrides, config["seed"]))
        if cells and (changed := {top_key(key): None for key in differing_settings(recorded, cells[0])}):
            log.info(f"The {' and '.join(changed)} differ from those of {folder.path}, so this is a new run.")
        else:
            cells = [replace(cell, repeats=recorded["hash"]) for cell in cells]
        self._add(cells)

    def _add(self, cells: list[Cell]) -> list[Cell]:
        for cell in cells:
            self.cells.setdefault(cell.folder.path, cell)
        return cells

    def _cells(self, config: Config, overrides: list[str], chosen_seeds: list[Any]) -> list[Cell]:
        spec = RunSpec.parse(config)
        if problems := [
            problem for file in missing_files(spec) if (problem := self._fetch(spec.store, file))
        ]:
            self.lacking |= {f"{' '.join(overrides)} seed={seed}": problems[0] for seed in chosen_seeds}
            return []
        first = make_cell(config, overrides, self.runs_here, self.composer.opened)
        return [first.with_seed(seed) for seed in chosen_seeds]

    def _fetch(self, store: Store, file: DataFile) -> str | None:
        if not self.download:
            return f"{file.path} {'must be fetched by hand' if file.by_hand else 'will be downloaded'}"
        if file not in self._fetch_errors:
            try:
                store.fetch(file)
            except InputError as error:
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
        notes += [*as_lines(cell.read), *(f"Warning: {each}" for each in cell.cautions)]
        if cell.chosen and trains_a_network:
            notes.append(f"Chosen for this data: {' '.join(cell.chosen)}")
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


def seeds(overrides: Sequence[Override], default: Any) -> list[Any]:
    last = next((each for each in reversed(overrides) if each.key_or_group == "seed"), None)
    if last is None:
        return [default]
    if last.is_sweep_override() and not (last.is_discrete_sweep() and [*last.sweep_iterator()]):
        raise ValueError(f"{last.input_line} names no seed; write seed=0,1,2 or 'seed=range(3)'")
    return list(last.sweep_iterator()) if last.is_sweep_override() else [last.value()]
