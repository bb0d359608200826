"""check.json: the verdict on the latest batch, and on each one that was checked into the same folder."""

import json
import re
from pathlib import Path
from typing import Any

from shiftlab.files import read_json, require_replaceable
from shiftlab.monitoring.periods import in_order

FORMAT = 1
RESULT, PAGE = "check.json", "check.html"
MARK = '<meta name="generator" content="shiftlab check">'
KEPT_COLUMNS = 15
Entry = dict[str, Any]


def earlier_entries(folder: Path) -> list[Entry]:
    """Refuses a folder whose files are not a check's."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder for the results")
    require_replaceable(
        folder / RESULT, lambda path: {"holds", "format"} <= json.loads(path.read_bytes()).keys(), "a check"
    )
    require_replaceable(
        folder / PAGE, lambda path: MARK in path.read_text(encoding="utf-8"), "a check's page"
    )
    if not (folder / RESULT).is_file() or not (folder / RESULT).stat().st_size:
        return []
    if (stored := read_json(folder / RESULT))["format"] != FORMAT:
        raise ValueError(f"{folder / RESULT} has format {stored['format']}; upgrade shiftlab to add to it")
    return stored["periods"] if "periods" in stored else [_from_a_single_check(stored)]


def joined(earlier: list[Entry], new: list[Entry]) -> list[Entry]:
    """A batch that is checked again, as when its labels have come, replaces its entry."""
    entries = list(earlier)
    for entry in new:
        entry = entry | {"columns": entry["columns"][:KEPT_COLUMNS]}
        same = [at for at, each in enumerate(entries) if _is_same(each, entry)]
        if same:
            entries[same[0]] = entry | {"name": entries[same[0]]["name"]}
        else:
            entries.append(entry | {"name": _unused(entry["name"], {each["name"] for each in entries})})
    if any(each["private"] for each in new):
        return [_private(entry, number) for number, entry in enumerate(entries, 1)]
    if all(each["is_period"] for each in entries):
        order = in_order([each["name"] for each in entries])
        entries.sort(key=lambda each: order.index(each["name"]))
    return entries


def position_of(entry: Entry, entries: list[Entry]) -> int:
    return max(at for at, each in enumerate(entries) if each["digest"] == entry["digest"])


def trouble_since(entries: list[Entry]) -> str | None:
    """The first of the alarms that reach to the last entry."""
    name = None
    for entry in reversed(entries):
        if entry["holds"]:
            break
        name = entry["name"]
    return name


def _is_same(first: Entry, second: Entry) -> bool:
    is_one_period = first["is_period"] and second["is_period"]
    if is_one_period and not first["private"] and not second["private"]:
        return first["name"] == second["name"]
    return first["digest"] == second["digest"] and (_stem(first) == _stem(second) or first["private"])


def _stem(entry: Entry) -> str:
    """Its name without what `_unused` has added."""
    return re.sub(r" \(\d+\)$", "", entry["name"])


def _unused(name: str, taken: set[str]) -> str:
    """A scheduler may well give each month's file the same name."""
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(each for each in candidates if each not in taken)


def _private(entry: Entry, number: int) -> Entry:
    """A file's name or a period may itself be a value of the data."""
    if not entry["private"]:
        entry = entry | {
            "private": True,
            "reasons": [] if entry["holds"] else ["The reasons may quote your data, and are left out."],
            "withdrawn": [],
            "warnings": [],
            "columns": [each | {"words": ""} for each in entry["columns"]],
        }
    return entry | {"name": f"batch {number}"}


def _from_a_single_check(stored: Entry) -> Entry:
    """Before release 0.7, a folder held one check, and accuracy was its only measure."""

    def figures(key: str) -> dict[str, Any]:
        own = stored[key]
        return {"accuracy": {"value": own["accuracy"], "low": own["low"], "high": own["high"]}} if own else {}

    kept = {key: value for key, value in stored.items() if key not in ("format", "summary")}
    return kept | {
        "name": "an earlier check",
        "is_period": False,
        "digest": "",
        "private": False,
        "withdrawn": [],
        "before": figures("estimate_before"),
        "estimated": figures("estimate"),
        "on_labels": figures("measured"),
        "likely": figures("measured") or figures("estimate"),
    }
