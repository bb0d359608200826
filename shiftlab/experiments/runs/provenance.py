"""Where a result came from."""

import json
import logging
import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch

import shiftlab
from shiftlab.data.cache import digest
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.fingerprint import changed_modules
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.hardware import fair_threads, resolve_precision
from shiftlab.files import read_json, write_json

LIBRARIES = (
    "torch",
    "lightning",
    "torchmetrics",
    "hydra-core",
    "numpy",
    "scipy",
    "scikit-learn",
    "pillow",
    "wandb",
)


def record_provenance(cell: Cell, folder: RunFolder, device: str, workers: int) -> dict[str, Any]:
    """A resumed run keeps its precision, and its threads unless a count is typed: both change its sums."""
    if folder.checkpoint.is_file() and folder.provenance.is_file():
        provenance = read_json(folder.provenance)
        if changed := changed_modules(provenance["code"], cell.code):
            logging.getLogger(__name__).info(
                f"{cell.title} resumes with changed code ({', '.join(changed)}), so a sweep will run it again"
            )
            # Matches neither version, so that the result is reported as different from both.
            provenance["code"] |= {
                name: digest([provenance["code"].get(name), cell.code.get(name)]) for name in changed
            }
        provenance["resumes"] += 1
        if cell.spec.threads != "auto":
            provenance["threads"] = cell.spec.threads
    else:
        threads = cell.spec.threads
        provenance = {
            "id": uuid4().hex[:12],
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "commit": _commit(),
            "versions": _versions(),
            "system": platform.platform(),
            "device": torch.cuda.get_device_name(device) if device.startswith("cuda") else device,
            "threads": fair_threads(workers) if threads == "auto" else threads,
            "precision": resolve_precision(cell.spec.precision, device, cell.spec.method.mixed_precision),
            "resumes": 0,
            "data": cell.settings["data"],
            "code": cell.code,
        }
    if cell.spec.trainer.writes_logs:
        provenance["has_trainer_logs"] = True
    write_json(folder.provenance, provenance)
    return provenance


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"shiftlab": shiftlab.__version__, "python": platform.python_version(), **libraries}


@cache
def _commit() -> str | None:
    checkout = Path(shiftlab.__file__).resolve().parent.parent
    if not (checkout / ".git").exists():
        return _installed_commit()
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _installed_commit() -> str | None:
    """pip notes it when it installs from git (PEP 610)."""
    beside = str(Path(shiftlab.__file__).parent.parent)
    for installed in distributions(name="shiftlab", path=[beside]):
        return json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    return None
