"""Finding run folders, in whatever state they are."""

import math
import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from shiftlab.conf.values import flatten
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.files import read_json


@dataclass
class Run:
    folder: RunFolder
    state: str
    """finished, failed, missing or unreadable."""
    record: dict[str, Any]
    """result.json if the run is finished, else cell.json, else what the folder's path says."""
    problem: str = ""

    @cached_property
    def settings(self) -> dict[str, Any]:
        """With dotted keys."""
        flat = dict(flatten(self.record["settings"]))
        if "teachers" in flat and flat["teachers"] != ["sources"]:
            named = zip(self.record.get("teachers", []), flat["teachers"], strict=False)
            flat["teachers"] = [
                name if name == checksum else f"{name}@{checksum[:6]}" for name, checksum in named
            ]
        return flat

    @property
    def code(self) -> str | None:
        """A digest of the code that gave its result."""
        return self.record.get("code")

    @cached_property
    def modules(self) -> dict[str, str]:
        """The checksum of each source file behind it."""
        try:
            return dict(read_json(self.folder.provenance)["code"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def metric(self, name: str) -> float | None:
        if self.state != "finished":
            return None
        return self.record["seconds"] if name == "seconds" else self.record["metrics"].get(name)


def find_runs(root: Path) -> list[Run]:
    """Every run at or under the folder. Hidden folders, with trials and unfinished reruns, are left out."""
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder")
    runs = []
    for path, folders, files in os.walk(root.absolute()):
        if {"cell.json", "result.json"} & set(files) or is_run_path(Path(path)):
            runs.append(read_run(RunFolder(Path(path))))
            folders.clear()
        folders[:] = sorted(name for name in folders if not name.startswith("."))
    return runs


def with_distinct_pairs(runs: list[Run]) -> list[Run]:
    """Pairs of a user's files that have the same names are told apart by their folders."""
    pairs = {(run.record["scenario"], run.record["pair"]) for run in runs if "pair" in run.record}
    counts = Counter(name for name, _ in pairs)
    return [
        replace(run, record=run.record | {"scenario": run.record["pair"]})
        if "pair" in run.record and counts[run.record["scenario"]] > 1
        else run
        for run in runs
    ]


def read_run(folder: RunFolder) -> Run:
    problem = ""
    try:
        result = folder.read_result()
        if not all(
            isinstance(value, int | float) and math.isfinite(value)
            for value in (result.get("seconds"), *result["metrics"].values())
        ):
            raise ValueError("a metric is not a number")
        return Run(folder, "finished", result)
    except FileNotFoundError:
        state = "failed" if folder.error.is_file() else "missing"
    except (OSError, ValueError) as error:
        state, problem = "unreadable", f"result.json: {error}"
    if state == "failed":
        problem = (folder.error.read_text(encoding="utf-8", errors="replace").strip().splitlines() or [""])[
            -1
        ]
    try:
        return Run(folder, state, folder.read_cell(), problem)
    except (OSError, ValueError):
        scenario, method, config_hash, seed = ("", "", "", *folder.path.parts)[-4:]
        number = int(seed[4:]) if re.fullmatch(r"seed\d+", seed) else -1
        record = {"scenario": scenario, "method": method, "hash": config_hash, "seed": number}
        return Run(
            folder, "unreadable", record | {"oracle": False, "settings": {}}, problem or "no cell.json"
        )


def is_run_path(path: Path) -> bool:
    return bool(re.fullmatch(r"seed\d+", path.name) and re.fullmatch(r"[0-9a-f]{12}", path.parent.name))
