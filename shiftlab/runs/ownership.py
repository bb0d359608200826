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
    *("to_label.csv", "validation_outputs.npz", "result.json"),
)
RUN_FOLDERS = ("model", "figures", "wandb")


def run_files(folder: Path) -> list[Path]:
    """What is there under the names that a run uses."""
    return [folder / name for name in RUN_FILES if (folder / name).exists()]


def wandb_files(folder: RunFolder) -> list[Path]:
    """wandb names its folder after the run's id, and links to it."""
    wandb, name = folder.path / "wandb", _provenance(folder).get("id")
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
    provenance = _provenance(folder)
    checksums, sizes = provenance.get("checksums", {}), provenance.get("sizes", {})
    for name in EDITABLE:
        if (path := folder.path / name).is_file() and name in sizes:
            is_same = (
                checksums[name] == file_checksum(path)
                if name in checksums
                else sizes[name] == path.stat().st_size
            )
            if not is_same:
                _set_aside(path, path)


def remove_run(folder: RunFolder) -> None:
    """Its own files go, and the folders that this leaves empty, but for the folder itself."""
    set_edits_aside(folder)
    remove_wandb_files(folder)
    recorded = _provenance(folder).get("sizes", RUN_FILES)
    for name in reversed(RUN_FILES):
        if (name in recorded or name not in EDITABLE) and (folder.path / name).is_file():
            (folder.path / name).unlink()
    for path in (*(folder.path / name for name in RUN_FOLDERS), folder.path):
        remove_partial_files(path)
    for name in RUN_FOLDERS:
        with suppress(OSError):
            (folder.path / name).rmdir()


def discard(folder: RunFolder) -> None:
    """The folder goes too, unless it holds files that are not the run's."""
    remove_run(folder)
    with suppress(OSError):
        folder.path.rmdir()


def replace_run(folder: RunFolder, fresh: RunFolder) -> None:
    """For a folder that must stay where it is. `fresh` is a finished run inside it."""
    remove_run(folder)
    _merge(fresh.path, folder.path, newcomers_win=True)


def adopt_rerun(folder: RunFolder) -> None:
    """Puts a sweep's finished rerun in place. A kill at any point is made good by the next call."""
    old = folder.replaced
    if folder.rerun.result.is_file():
        if folder.path.exists():
            _keep_what_is_foreign(old, folder)
            folder.path.rename(old.path)
        folder.rerun.path.rename(folder.path)
    _keep_what_is_foreign(old, folder)


def _keep_what_is_foreign(old: RunFolder, folder: RunFolder) -> None:
    if old.path.exists():
        remove_run(old)
        _merge(old.path, folder.path, newcomers_win=False)


def _merge(source: Path, destination: Path, newcomers_win: bool) -> None:
    """Of two files with one name, the loser gets another."""
    destination.mkdir(exist_ok=True)
    for path in sorted(
        source.iterdir(), key=lambda each: (each.name == "result.json", each.name != "cell.json")
    ):
        place = destination / path.name
        if path.is_dir() and not path.is_symlink() and place.is_dir():
            _merge(path, place, newcomers_win)
        elif not (place.exists() or place.is_symlink()):
            shutil.move(path, place)
        elif newcomers_win:
            _set_aside(place, place)
            shutil.move(path, place)
        else:
            _set_aside(path, place)
    source.rmdir()


def _set_aside(path: Path, beside: Path) -> None:
    names = (beside.with_name(f"{beside.stem}_kept_{number}{beside.suffix}") for number in count(1))
    shutil.move(path, kept := next(each for each in names if not each.exists()))
    logging.getLogger(__name__).info(f"{path.name} is not as shiftlab wrote it, so it is kept as {kept.name}")


def _provenance(folder: RunFolder) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(found := read_json(folder.provenance), dict):
            return found
    return {}
