"""Finding the files of a run that a crash, a full disk or a broken copy has damaged."""

import json
import zipfile
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError, safe_open

from shiftlab.data.cache import file_checksum
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.ownership import EDITABLE, MODEL_FILES
from shiftlab.files import read_json, write_atomically, write_json

LAST_SETTINGS = {"scenario", "method", "wandb", "config_dir"}
RECORDED = ("cell.json", *EDITABLE, *MODEL_FILES, "validation_outputs.npz")


def record_files(folder: RunFolder, provenance: dict[str, Any]) -> None:
    """Half of a CSV or YAML file may still be read without an error, so only its size gives it away."""
    paths = (folder.path / name for name in RECORDED)
    found = {path.relative_to(folder.path).as_posix(): path for path in paths if path.is_file()}
    sizes = {name: path.stat().st_size for name, path in found.items()}
    checksums = {name: file_checksum(path) for name, path in found.items()}
    write_json(folder.provenance, provenance | {"sizes": sizes, "checksums": checksums})


def damaged_files(folder: RunFolder) -> list[str]:
    """Of a finished run. A file that is gone was deleted on purpose, and does not count."""
    if folder.provenance.is_file() and not is_whole(folder.provenance):
        return [folder.provenance.name]
    provenance = read_json(folder.provenance) if folder.provenance.is_file() else {}
    present = [name for name in RECORDED if (folder.path / name).is_file()]
    if "sizes" not in provenance:
        return [name for name in present if not is_whole(folder.path / name)]
    sizes, checksums = provenance["sizes"], provenance.get("checksums", {})
    return [
        name
        for name in present
        if (folder.path / name).stat().st_size < sizes.get(name, 0)
        or (
            name in MODEL_FILES and name in checksums and checksums[name] != file_checksum(folder.path / name)
        )
    ]


def write_config(folder: RunFolder, config: dict[str, Any]) -> None:
    """A data frame becomes null. `config_dir` comes last, so that a file that was cut off lacks it."""
    plain = json.loads(json.dumps(config, default=lambda frame: None))
    plain["config_dir"] = plain.pop("config_dir", None)
    write_atomically(folder.config, yaml.safe_dump(plain, allow_unicode=True, sort_keys=False))


def read_config(folder: RunFolder) -> dict[str, Any]:
    if not is_whole(folder.config):
        raise ValueError(
            f"{folder.config} is damaged; repeat the command that made the run, with force=changed"
        )
    return yaml.safe_load(folder.config.read_bytes())


def is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            return isinstance(read_json(path), dict)
        if path.suffix == ".yaml":
            return set(yaml.safe_load(path.read_bytes())) >= LAST_SETTINGS
        if path.suffix == ".safetensors":
            with safe_open(path, "np"):
                return True
        if path.suffix == ".ckpt":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        return True
    except (
        ValueError,
        TypeError,
        RuntimeError,
        EOFError,
        zipfile.BadZipFile,
        yaml.YAMLError,
        SafetensorError,
    ):
        return False
