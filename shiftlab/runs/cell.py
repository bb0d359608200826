"""One scenario, method, set of settings and seed, and its identity."""

import copy
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from shiftlab.config.scenarios import PATH_SETTINGS, domains, with_absolute_paths
from shiftlab.config.specs import GoalSpec, RunSpec
from shiftlab.config.values import Config, absolute, targets
from shiftlab.datamodules.ranges import require_count
from shiftlab.datamodules.store import digest, file_checksum
from shiftlab.runs.fingerprint import fingerprint
from shiftlab.runs.folder import FORMAT, RunFolder
from shiftlab.runs.hardware import resolve_device, resolve_precision

SELECTION = {
    None: "the final model",
    "target_labels": "the final model, trained on the target's labels (an oracle)",
    "test_labels": "the setting that is best on the test labels (an oracle)",
}


@dataclass(frozen=True)
class Cell:
    config: Config
    """Resolved, with absolute paths."""
    settings: dict[str, Any]
    """Everything that decides the result, except the seed."""
    code: dict[str, str]
    overrides: list[str]
    """What the user typed to get it, without the seed and the options that decide no result."""

    @cached_property
    def spec(self) -> RunSpec:
        return RunSpec.parse(self.config)

    @property
    def title(self) -> str:
        return " ".join([*self.overrides, f"seed={self.spec.seed}"])

    @property
    def folder(self) -> RunFolder:
        spec = self.spec
        names = (spec.scenario["name"], spec.method.name, digest(self.settings), f"seed{spec.seed}")
        return RunFolder(spec.output_dir.joinpath(*names))

    def with_seed(self, seed: Any) -> "Cell":
        require_count("seed", seed)
        return replace(self, config={**self.config, "seed": seed})

    def describe(self) -> dict[str, Any]:
        """cell.json, and the start of result.json."""
        spec = self.spec
        return {
            "format": FORMAT,
            "scenario": spec.scenario["name"],
            "method": spec.method.name,
            "seed": spec.seed,
            "hash": digest(self.settings),
            "oracle": spec.method.oracle is not None,
            "selection": SELECTION[spec.method.oracle],
            "overrides": self.overrides,
            "teachers": [Path(entry).name for entry in spec.teachers],
            "settings": self.settings,
        }


def make_cell(config: Config, overrides: list[str], runs_here: bool = True) -> Cell:
    """Downloads missing data, since its checksums are part of the identity.

    Unless it `runs_here`, `precision=auto` is left for the machine that gets the job.
    """
    config = copy.deepcopy(config)
    spec = RunSpec.parse(config)
    if spec.device != "auto":
        resolve_device(spec.device)
    folders = {
        "data_dir": spec.store.data_dir,
        "cache_dir": spec.store.cache_dir,
        "output_dir": spec.output_dir,
    }
    config |= {key: str(folder) for key, folder in folders.items()}
    if runs_here or spec.precision != "auto" or not spec.method.mixed_precision:
        config["precision"] = resolve_precision(spec.precision, spec.device, spec.method.mixed_precision)
    scenario = spec.scenario
    if spec.own_data:
        config["scenario"] = scenario = with_absolute_paths(scenario)
        # The files count by their checksums, wherever they lie.
        transductive = scenario["test"] in ("target", scenario["target"])
        scenario = {key: value for key, value in scenario.items() if key not in PATH_SETTINGS}
        scenario["transductive"] = transductive
    settings = {
        "scenario": scenario,
        "method": spec.method.identity,
        "budget": spec.budget,
        "ablation": spec.ablation,
        "precision": config["precision"],
        "data": _data_checksums(spec),
    }
    if spec.teachers:
        config["teachers"] = [
            entry if entry == "sources" else str(absolute(entry)) for entry in spec.teachers
        ]
        settings["teachers"] = [_teacher_checksum(entry) for entry in config["teachers"]]
    settings |= {key: config[key] for key in ("tuning", "fold") if key in config}
    if spec.calibrate:
        settings["calibrate"] = True
    if spec.goal != GoalSpec():
        settings["goal"] = asdict(spec.goal)
    named = targets([spec.scenario, spec.method.node, spec.method.learner])
    return Cell(config, settings, fingerprint(["shiftlab.training.experiment", *named]), overrides)


def require_unchanged_inputs(cell: Cell) -> None:
    """A run is named by its inputs as they were when its command began."""
    now, before = _data_checksums(cell.spec), cell.settings["data"]
    changed = [name for name in before if now.get(name) != before[name]]
    teachers = zip(cell.spec.teachers, cell.settings.get("teachers", ()), strict=True)
    changed += [entry for entry, checksum in teachers if _teacher_checksum(entry) != checksum]
    if changed:
        raise ValueError(
            f"The input '{changed[0]}' has changed since the command began; repeat it to run on the new data"
        )


def _data_checksums(spec: RunSpec) -> dict[str, str]:
    return {name: value for domain in domains(spec) for name, value in domain.checksums(spec.store).items()}


def _teacher_checksum(entry: str) -> str:
    if entry == "sources":
        return entry
    path = Path(entry)
    if path.is_file():
        return file_checksum(path)[:12]
    if not path.is_dir():
        raise ValueError(
            f"The teacher {path} does not exist; choose sources, a run folder or a file of class scores"
        )
    from shiftlab.saved_model import model_folder

    return digest(
        [file_checksum(model_folder(path) / name) for name in ("model.json", "weights.safetensors")]
    )
