"""Finding the files of a run that a crash, a full disk or a broken copy has cut short."""

import logging
import zipfile
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError, safe_open

from shiftlab.files import read_json, remove_partial_files, write_json
from shiftlab.runs.folder import RunFolder

LAST_SETTINGS = {"method", "wandb", "diagnostics", "config_dir"}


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


def record_sizes(folder: RunFolder, provenance: dict[str, Any]) -> None:
    """Half of a CSV or YAML file may still be read without an error, so only its size gives it away."""
    paths = [folder.cell, folder.config, folder.curves, folder.outputs, folder.report]
    paths += [*folder.path.glob("*predictions.csv"), *folder.model.glob("*"), *folder.figures.glob("*.png")]
    sizes = {
        path.relative_to(folder.path).as_posix(): path.stat().st_size for path in paths if path.is_file()
    }
    write_json(folder.provenance, provenance | {"sizes": sizes})


def damaged_files(folder: RunFolder) -> list[str]:
    """Of a finished run. A file that is gone was deleted on purpose, and does not count."""
    if folder.provenance.is_file() and not _opens(folder.provenance):
        return [folder.provenance.name]
    sizes = read_json(folder.provenance).get("sizes") if folder.provenance.is_file() else None
    if sizes is None:  # release 0.2 recorded none
        paths = (folder.cell, folder.config, *folder.model.glob("[!.]*"))
        return [
            path.relative_to(folder.path).as_posix() for path in paths if path.is_file() and not _opens(path)
        ]
    paths_and_sizes = ((folder.path / name, name, size) for name, size in sizes.items())
    return [name for path, name, size in paths_and_sizes if path.is_file() and path.stat().st_size < size]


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
        return path.suffix != ".ckpt" or zipfile.is_zipfile(path)
    except (ValueError, TypeError, yaml.YAMLError, SafetensorError):
        return False
