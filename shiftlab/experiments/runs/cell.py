"""One scenario, method, set of settings and seed, and its identity."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from shiftlab.conf.values import (
    Config,
    absolute,
    flatten,
    retargeted,
    stable_name,
    targets,
    top_key,
)
from shiftlab.data.cache import digest, file_checksum
from shiftlab.data.errors import require_count
from shiftlab.data.formats.opening import content_checksum
from shiftlab.data.raw import Raw
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.datamodules.scenario import Scenario
from shiftlab.experiments.runs.fingerprint import fingerprint
from shiftlab.experiments.runs.folder import FORMAT, RunFolder
from shiftlab.experiments.runs.hardware import resolve_device, resolve_precision
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import Opened, build_scenario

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
    repeats: str | None = None
    """The hash of the stored run that the user named. It keeps its folder, whichever release began it."""

    @property
    def hash(self) -> str:
        return self.repeats or digest(self.settings)

    @cached_property
    def spec(self) -> RunSpec:
        return RunSpec.parse(self.config)

    @property
    def title(self) -> str:
        return " ".join([*self.overrides, f"seed={self.spec.seed}"])

    @property
    def folder(self) -> RunFolder:
        spec = self.spec
        names = (spec.scenario["name"], spec.method.name, self.hash, f"seed{spec.seed}")
        return RunFolder(spec.output_dir.joinpath(*names))

    def with_seed(self, seed: Any) -> "Cell":
        require_count("seed", seed)
        return replace(self, config={**self.config, "seed": seed})

    def describe(self) -> dict[str, Any]:
        """cell.json, and the start of result.json."""
        spec = self.spec
        record = {
            "format": FORMAT,
            "scenario": spec.scenario["name"],
            "method": spec.method.name,
            "seed": spec.seed,
            "hash": self.hash,
            "oracle": spec.method.oracle is not None,
            "selection": SELECTION[spec.method.oracle],
            "overrides": self.overrides,
            "teachers": [Path(str(entry)).name for entry in spec.teachers],
            "settings": self.settings,
        }
        if self.config.get("named_by_files") and spec.own is not None and not spec.private:
            record["scenario"], record["pair"] = spec.own.files.name(), spec.own.files.name(with_folders=True)
        if spec.private:  # these may name files
            record["overrides"] = [each for each in self.overrides if top_key(each) != "scenario"]
            record["teachers"] = [f"teacher {number + 1}" for number in range(len(spec.teachers))]
            record["private"] = True
        return record


def make_cell(
    config: Config, overrides: list[str], runs_here: bool = True, opened: Opened | None = None
) -> Cell:
    """Downloads missing data, since its checksums are part of the identity.

    Unless it `runs_here`, `precision=auto` is left for the machine that gets the job.
    """
    spec = RunSpec.parse(config)
    if spec.device != "auto":
        resolve_device(spec.device)
    folders = asdict(spec.store) | {"output_dir": spec.output_dir}
    config = config | {key: str(folder) for key, folder in folders.items()} | {"precision": spec.precision}
    if runs_here or spec.precision != "auto" or not spec.method.mixed_precision:
        config["precision"] = resolve_precision(spec.precision, spec.device, spec.method.mixed_precision)
    scenario, values = build_scenario(spec, opened), spec.scenario
    if isinstance(scenario, OwnScenario):
        # What `auto` came to is stored, and the files count by their checksums, wherever they lie.
        own = replace(scenario.settings, features=scenario.features)
        config["scenario"] = own.paths() | own.values()
        values = {key: value for key, value in own.values().items() if key not in scenario.idle_settings}
        config["from_frames"] = any(isinstance(each, Raw) for each in (*own.files.every, *spec.teachers))
        values["transductive"] = own.files.transductive
    settings = {
        "scenario": values,
        "method": spec.method.identity,
        "budget": spec.budget,
        "ablation": spec.ablation,
        "precision": config["precision"],
        "data": _data_checksums(spec, scenario),
        "goal": asdict(spec.goal),
        "calibrate": spec.calibrate,
    }
    if spec.teachers:
        config["teachers"] = [
            each if each == "sources" or isinstance(each, Raw) else str(absolute(each))
            for each in spec.teachers
        ]
        settings["teachers"] = list(map(_teacher_checksum, config["teachers"]))
    settings |= {key: config[key] for key in ("tuning", "fold") if key in config} | spec.trainer.identity
    named = targets([spec.scenario, spec.method.node, spec.method.learner, spec.trainer.identity])
    code = fingerprint(["shiftlab.experiments.training.experiment", *named])
    return Cell(config, retargeted(settings, stable_name), code, overrides)


def differing_settings(record: dict[str, Any], cell: Cell) -> list[str]:
    """The dotted keys in which a stored run is not this one. Format 1 left some keys out."""
    before, now = (dict(flatten(each)) for each in (record["settings"], cell.settings))
    inputs = {key for key in before | now if key.startswith(("data.", "teachers"))}
    keys = before.keys() & now | inputs if record.get("migrated_from") else before.keys() | now
    return sorted(key for key in keys if before.get(key, ...) != now.get(key, ...))


def require_unchanged_inputs(cell: Cell, scenario: Scenario) -> None:
    """A run is named by its inputs as they were when its command began."""
    now, before = _data_checksums(cell.spec, scenario), cell.settings["data"]
    changed = [name for name in before if now.get(name) != before[name]]
    teachers = zip(cell.spec.teachers, cell.settings.get("teachers", ()), strict=True)
    changed += [str(entry) for entry, checksum in teachers if _teacher_checksum(entry) != checksum]
    if changed:
        raise ValueError(
            f"The input '{changed[0]}' has changed since the command began; repeat it to run on the new data"
        )


def _data_checksums(spec: RunSpec, scenario: Scenario) -> dict[str, str]:
    domains = scenario.domains(spec.opens_source)
    return {name: value for domain in domains for name, value in domain.checksums(spec.store).items()}


def _teacher_checksum(entry: str | Raw) -> str:
    if isinstance(entry, Raw):
        return content_checksum(entry)[:12]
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
