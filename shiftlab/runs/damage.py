"""Finding the files of a run that a crash, a full disk or a broken copy has damaged."""

import logging
import zipfile
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError, safe_open

from shiftlab.datamodules.store import file_checksum
from shiftlab.files import read_json, remove_partial_files, write_json
from shiftlab.runs.folder import RunFolder
from shiftlab.runs.ownership import EDITABLE, MODEL_FILES, remove_wandb_files, set_edits_aside

LAST_SETTINGS = {"method", "wandb", "diagnostics", "config_dir"}
RECORDED = ("cell.json", *EDITABLE, *MODEL_FILES, "validation_outputs.npz")


def clear_for_resume(folder: RunFolder) -> None:
    """Without a whole checkpoint, and the provenance that has its thread count, a run starts afresh."""
    for path in (folder.path, folder.model):
        remove_partial_files(path)
    if folder.result.is_file() and not _opens(folder.result):
        logging.getLogger(__name__).warning(f"Note: {folder.result} was damaged, and is made again.")
    damaged = [path for path in (folder.checkpoint, folder.provenance) if path.is_file() and not _opens(path)]
    if damaged and folder.checkpoint.is_file():
        logging.getLogger(__name__).warning(f"Note: {damaged[0]} was damaged, so the run starts again.")
        folder.checkpoint.unlink()
    set_edits_aside(folder)
    if not folder.checkpoint.is_file():
        remove_wandb_files(folder)  # the run is about to get another id


def record_files(folder: RunFolder, provenance: dict[str, Any]) -> None:
    """Half of a CSV or YAML file may still be read without an error, so only its size gives it away."""
    paths = (folder.path / name for name in RECORDED)
    found = {path.relative_to(folder.path).as_posix(): path for path in paths if path.is_file()}
    sizes = {name: path.stat().st_size for name, path in found.items()}
    checksums = {name: file_checksum(path) for name, path in found.items()}
    write_json(folder.provenance, provenance | {"sizes": sizes, "checksums": checksums})


def damaged_files(folder: RunFolder) -> list[str]:
    """Of a finished run. A file that is gone was deleted on purpose, and does not count."""
    if folder.provenance.is_file() and not _opens(folder.provenance):
        return [folder.provenance.name]
    provenance = read_json(folder.provenance) if folder.provenance.is_file() else {}
    present = [name for name in RECORDED if (folder.path / name).is_file()]
    if "sizes" not in provenance:  # release 0.2 recorded none
        return [name for name in present if not _opens(folder.path / name)]
    sizes, checksums = provenance["sizes"], provenance.get("checksums", {})
    return [
        name
        for name in present
        if (folder.path / name).stat().st_size < sizes.get(name, 0)
        or (
            name in MODEL_FILES and name in checksums and checksums[name] != file_checksum(folder.path / name)
        )
    ]


def read_config(folder: RunFolder) -> dict[str, Any]:
    if not _opens(folder.config):
        raise ValueError(
            f"{folder.config} is damaged; repeat the command that made the run, with force=changed"
        )
    return yaml.safe_load(folder.config.read_bytes())


def _opens(path: Path) -> bool:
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
