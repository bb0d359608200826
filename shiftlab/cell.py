"""One scenario, method, set of settings and seed, and its identity."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shiftlab import wiring
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.ranges import require_choice, require_count
from shiftlab.datamodules.store import DataFile, digest, file_checksum
from shiftlab.fingerprint import fingerprint, targets
from shiftlab.hardware import resolve_device, resolve_precision
from shiftlab.run_folder import FORMAT, RunFolder
from shiftlab.wiring import Config, absolute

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

    @property
    def title(self) -> str:
        return " ".join([*self.overrides, f"seed={self.config['seed']}"])

    @property
    def folder(self) -> RunFolder:
        names = (self.config["scenario"]["name"], self.config["method"]["name"], digest(self.settings))
        return RunFolder(Path(self.config["output_dir"], *names, f"seed{self.config['seed']}"))

    def with_seed(self, seed: Any) -> "Cell":
        require_count("seed", seed)
        return replace(self, config={**self.config, "seed": seed})

    def describe(self) -> dict[str, Any]:
        """cell.json, and the start of result.json."""
        method = self.config["method"]
        return {
            "format": FORMAT,
            "scenario": self.config["scenario"]["name"],
            "method": method["name"],
            "seed": self.config["seed"],
            "hash": digest(self.settings),
            "oracle": method["oracle"] is not None,
            "selection": SELECTION[method["oracle"]],
            "overrides": self.overrides,
            "teachers": [Path(entry).name for entry in wiring.teachers(self.config)],
            "settings": self.settings,
        }


def make_cell(config: Config, overrides: list[str]) -> Cell:
    """Downloads missing data, since its checksums are part of the identity."""
    config = copy.deepcopy(config)
    _check(config)
    store = wiring.build_store(config)
    folders = {"data_dir": store.data_dir, "cache_dir": store.cache_dir, "output_dir": config["output_dir"]}
    config |= {key: str(absolute(folder)) for key, folder in folders.items()}
    config["precision"] = resolve_precision(
        config["precision"], config["device"], config["method"]["mixed_precision"]
    )
    scenario = config["scenario"]
    if wiring.is_custom(config):
        config["scenario"] = scenario = wiring.with_absolute_paths(scenario)
        # The files count by their checksums, wherever they lie.
        transductive = scenario["test"] in ("target", scenario["target"])
        scenario = {key: value for key, value in scenario.items() if key not in wiring.PATH_SETTINGS}
        scenario["transductive"] = transductive
    settings = {
        "scenario": scenario,
        "method": config["method"],
        "budget": config["budget"]["name"],
        "ablation": config["ablation"]["name"],
        "precision": config["precision"],
        "data": {
            name: value for domain in domains(config) for name, value in domain.checksums(store).items()
        },
    }
    if config["method"]["teacher"]:
        entries = wiring.teachers(config)
        config["teachers"] = [entry if entry == "sources" else str(absolute(entry)) for entry in entries]
        settings["teachers"] = [_teacher_checksum(entry) for entry in config["teachers"]]
    settings |= {key: config[key] for key in ("tuning", "fold") if key in config}
    code = fingerprint(["shiftlab.experiment", *targets([config["scenario"], config["method"]])])
    return Cell(config, settings, code, overrides).with_seed(config["seed"])


def domains(config: Config) -> list[Domain]:
    """The data sets that the run opens."""
    scenario = wiring.build_scenario(config)
    return [*(scenario.sources if wiring.opens_source(config) else []), scenario.target]


def missing_files(config: Config) -> list[DataFile]:
    store = wiring.build_store(config)
    return list({file: None for domain in domains(config) for file in domain.files if not store.has(file)})


def _check(config: Config) -> None:
    method = config["method"]
    for name in (config["scenario"]["name"], method["name"]):
        if not isinstance(name, str) or not name or name.startswith(".") or set(name) & set("/\\"):
            raise ValueError(
                f"The name {name!r} becomes a folder; choose one with no slash and no leading dot"
            )
    require_choice("method.oracle", method["oracle"], SELECTION)
    require_choice("evidence", config["evidence"], (False, True, "all"))
    require_count("steps", method["steps"])
    require_count("jobs_per_gpu", config["jobs_per_gpu"], 1)
    require_choice("wandb.mode", config["wandb"]["mode"], ("offline", "online", "disabled"))
    if config["threads"] != "auto":
        require_count("threads", config["threads"], 1)
    if config["device"] != "auto":
        resolve_device(config["device"])
    if method["teacher"] and not wiring.teachers(config):
        raise ValueError("teachers is empty; choose from sources, run folders and files of class scores")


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
