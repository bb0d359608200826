"""A finished check, in sentences and in files."""

import json
from pathlib import Path
from typing import Any

from shiftlab.adapting.page.html import render
from shiftlab.assessment.statements import as_lines
from shiftlab.data.table import listed
from shiftlab.files import require_replaceable, write_atomically, write_json
from shiftlab.monitoring.verdict import LARGEST_MOVE, Verdict

RESULT, PAGE = "check.json", "check.html"
MARK = '<meta name="generator" content="shiftlab check">'
SHOWN_COLUMNS, SHOWN_CLASSES = 15, 12


class Check:
    """What `shiftlab.check` returns. Printing it gives its summary.

    Attributes:
        holds: False if the model should be adapted again.
        result: The content of check.json.
    """

    def __init__(self, verdict: Verdict) -> None:
        self._verdict, self.holds = verdict, verdict.holds
        self._headline = "The model still holds" if self.holds else "The model should be adapted again"
        self.result: dict[str, Any] = verdict.to_result() | {"summary": self._lines()}

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return "\n".join(self.result["summary"])

    def save(self, folder: str | Path) -> Path:
        """Writes check.json and check.html there."""
        require_room(folder := Path(folder).expanduser())
        page = render(
            Path(__file__).with_name(PAGE),
            headline=self._headline,
            found=self._verdict,
            said=self._said(),
            classes=self._classes(),
            shown_columns=SHOWN_COLUMNS,
            limit=LARGEST_MOVE,
        )
        write_atomically(folder / PAGE, page)
        write_json(folder / RESULT, self.result)
        return folder

    def _lines(self) -> list[str]:
        found = self._verdict
        return [
            f"{self._headline}.",
            *(f"Reason: {each}" for each in found.reasons),
            *as_lines(self._said()),
            *(f"Warning: {each}" for each in found.warnings),
        ]

    def _classes(self) -> list[int]:
        found = self._verdict
        return sorted(range(len(found.shares)), key=lambda at: -found.shares[at] - found.shares_before[at])[
            :SHOWN_CLASSES
        ]

    def _said(self) -> dict[str, str]:
        found = self._verdict
        moved = [each.name for each in found.columns if each.move > each.chance]
        shares = [
            f"{found.class_names[at]} {found.shares[at]:.0%} (before {found.shares_before[at]:.0%})"
            for at in self._classes()
        ]
        return {
            "Batch": f"{found.rows:,} rows, against the rows that the model was adapted to.",
            "Moved": f"{listed(moved, 6)}; what matters most to the model comes first."
            if moved
            else "no input, beyond what chance explains.",
            "Predicted": listed(shares, 6),
            "Accuracy": _accuracy(found),
        }


def _accuracy(found: Verdict) -> str:
    best = found.measured or found.estimate
    before = f"When the model was adapted, it was put at {found.estimate_before.accuracy:.0%}."
    if found.measured is None:
        return (
            f"probably about {best.accuracy:.0%} ({best.span()}). {before} No label of this batch backs "
            "this, and a change in what the classes mean would not show."
        )
    return (
        f"{best.accuracy:.1%} on {found.labels:,} labelled rows. If they are a random sample that the model "
        f"has not learnt, the 90% interval is {best.span(decimals=1)}. {before}"
    )


def require_room(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder for the results")
    require_replaceable(
        folder / RESULT, lambda path: {"holds", "format"} <= json.loads(path.read_bytes()).keys(), "a check"
    )
    require_replaceable(
        folder / PAGE, lambda path: MARK in path.read_text(encoding="utf-8"), "a check's page"
    )
