"""Which files of a run's folder are the run's own. No other file is ever replaced or removed."""

import logging
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from shiftlab.datamodules.store import file_checksum
from shiftlab.files import read_json, remove_partial_files
from shiftlab.runs.folder import RunFolder

MODEL_FILES = ("model/weights.safetensors", "model/model.json")
EDITABLE = (
    *("config.yaml", "curves.csv", "predictions.csv", "test_predictions.csv", "report.html", "error.txt"),
    *("figures/tsne_before.png", "figures/tsne_after.png"),
)
"""People work in these, or may well have files of the same names."""
# result.json is the first to go and the last to come, and cell.json the other way round.
RUN_FILES = (
    *("cell.json", "provenance.json", "checkpoint.ckpt", *MODEL_FILES, *EDITABLE),
    *("to_label.csv", "frame_index.parquet", "validation_outputs.npz", "result.json"),
)
RUN_FOLDERS = ("model", "figures", "wandb")


def run_files(folder: Path) -> list[Path]:
    """What is there under the names that a run uses."""
    return [folder / name for name in RUN_FILES if (folder / name).exists()]


def wandb_files(folder: RunFolder) -> list[Path]:
    """wandb names its folder after the run's id, and links to it."""
    wandb, name = folder.path / "wandb", _read(folder.provenance).get("id")
    own = [each for each in wandb.glob("*run-*") if name and f"-{name}" in each.name]
    links = (each for each in wandb.glob("*") if each.is_symlink())
    return [
        link for link in links if any(link.resolve().is_relative_to(each.resolve()) for each in own)
    ] + own


def remove_wandb_files(folder: RunFolder) -> None:
    for path in wandb_files(folder):
        path.unlink() if path.is_symlink() else shutil.rmtree(path)


def set_edits_aside(folder: RunFolder) -> None:
    """A finished run's file that has changed since holds somebody's work."""
    if sheet_was_edited(folder):
        _set_aside(folder.to_label, "filled")
    provenance = _read(folder.provenance)
    checksums, sizes = provenance.get("checksums", {}), provenance.get("sizes", {})
    for name in EDITABLE:
        if (path := folder.path / name).is_file() and name in sizes:
            is_same = (
                checksums[name] == file_checksum(path)
                if name in checksums
                else sizes[name] == path.stat().st_size
            )
            if not is_same:
                _set_aside(path)


def sheet_was_edited(folder: RunFolder) -> bool:
    written = _read(folder.result).get("to_label")
    return folder.to_label.is_file() and file_checksum(folder.to_label) != written


def remove_run(folder: RunFolder) -> None:
    """Its own files go, and the folders that this leaves empty, but for the folder itself."""
    set_edits_aside(folder)
    remove_wandb_files(folder)
    recorded = _read(folder.provenance).get("sizes", RUN_FILES)
    for name in reversed(RUN_FILES):
        if (name in recorded or name not in EDITABLE) and (folder.path / name).is_file():
            (folder.path / name).unlink()
    for path in (*(folder.path / name for name in RUN_FOLDERS), folder.path):
        remove_partial_files(path)
    for name in RUN_FOLDERS:
        with suppress(OSError):
            (folder.path / name).rmdir()


def move_into(source: Path, destination: Path) -> None:
    """A file that is in the way gets another name."""
    for path in sorted(
        source.iterdir(), key=lambda each: (each.name == "result.json", each.name != "cell.json")
    ):
        place = destination / path.name
        if path.is_dir() and not path.is_symlink() and place.is_dir():
            move_into(path, place)
            continue
        if place.exists() or place.is_symlink():
            _set_aside(place)
        path.rename(place)
    source.rmdir()


def copy_run(source: Path, destination: Path) -> None:
    if taken := run_files(destination):
        raise ValueError(f"{taken[0]} exists already; choose another folder")
    for path in (*wandb_files(RunFolder(source)), *run_files(source)):
        (place := destination / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        if not path.is_symlink():
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, place)


def _set_aside(path: Path, word: str = "kept") -> None:
    names = (path.with_stem(f"{path.stem}_{word}_{number}") for number in count(1))
    path.rename(kept := next(each for each in names if not each.exists()))
    logging.getLogger(__name__).info(f"{path.name} is not as shiftlab wrote it, so it is kept as {kept.name}")


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(found := read_json(path), dict):
            return found
    return {}
