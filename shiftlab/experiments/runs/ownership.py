"""Which files of a run's folder are the run's own. No other file is ever replaced or removed."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftlab.data.cache import file_checksum
from shiftlab.experiments.runs.folder import EARLIER, RunFolder
from shiftlab.files import read_json, remove_partial_files, unused_name, write_atomically

MODEL_FILES = ("model/weights.safetensors", "model/model.json")
EDITABLE = (
    *("config.yaml", "curves.csv", "predictions.csv", "test_predictions.csv", "report.html", "error.txt"),
    *("figures/tsne_before.png", "figures/tsne_after.png", "schema.csv", "to_label.html"),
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
        _copy_sheet(folder.to_label)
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
    if _read(folder.provenance).get("has_trainer_logs"):
        shutil.rmtree(folder.trainer_logs, ignore_errors=True)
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


def files_to_copy(folder: RunFolder) -> list[Path]:
    labels = [folder.typed_labels] if folder.typed_labels.is_file() else []
    return [*wandb_files(folder), *labels, *run_files(folder.path)]


def copy_run(source: Path, destination: Path) -> None:
    if taken := files_to_copy(RunFolder(destination)):
        raise ValueError(f"{taken[0]} exists already; choose another folder")
    for path in files_to_copy(RunFolder(source)):
        (place := destination / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        if not path.is_symlink():
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, place)


def keep_earlier(folder: RunFolder) -> None:
    """A copy of a finished run that other code is about to replace. result.json comes last, as ever."""
    name = file_checksum(folder.result)[:12]
    for path in run_files(folder.path):
        if path != folder.checkpoint:
            write_atomically(folder.path / EARLIER / name / path.relative_to(folder.path), path.read_bytes())


def _set_aside(path: Path) -> None:
    path.rename(kept := unused_name(path, "kept"))
    _say_kept(path, kept)


def _copy_sheet(path: Path) -> None:
    """The file itself stays, since a command that is repeated after a kill reads it again."""
    content = path.read_bytes()
    if not any(each.read_bytes() == content for each in path.parent.glob(f"{path.stem}_filled_*.csv")):
        write_atomically(kept := unused_name(path, "filled"), content)
        _say_kept(path, kept)


def _say_kept(path: Path, kept: Path) -> None:
    logging.getLogger(__name__).info(f"{path.name} is not as shiftlab wrote it, so it is kept as {kept.name}")


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(found := read_json(path), dict):
            return found
    return {}
