"""A finished check, in sentences and in files."""

from pathlib import Path
from typing import Any

from filelock import FileLock

from shiftlab.assessment.intervals import from_json
from shiftlab.assessment.statements import as_lines, shown, with_range
from shiftlab.data.measures import MEASURES
from shiftlab.data.table import listed
from shiftlab.files import write_atomically, write_json
from shiftlab.monitoring.history import (
    FORMAT,
    PAGE,
    RESULT,
    Entry,
    earlier_entries,
    joined,
    position_of,
    trouble_since,
)
from shiftlab.monitoring.page import check_page
from shiftlab.monitoring.verdict import Verdict

SHOWN_CLASSES, SHOWN_NAMES = 6, 6


class Check:
    """What `shiftlab.check` returns. Printing it gives its summary.

    Attributes:
        holds: False if the model should be adapted again. Of several batches, the last decides.
        result: The content of check.json. Its `periods` has the verdict on each batch.
    """

    def __init__(self, verdicts: list[Verdict]) -> None:
        self._entries = [each.to_result() for each in verdicts]
        self.holds: bool = self._entries[-1]["holds"]
        self.result = self._result([])

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return "\n".join(self.result["summary"])

    def save(self, folder: str | Path) -> Path:
        """Writes check.json and check.html there. The batches of earlier checks in that folder stay."""
        earlier_entries(folder := Path(folder).expanduser())
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".shiftlab-check-lock"):
            self.result = self._result(earlier_entries(folder))
            write_atomically(folder / PAGE, check_page(self.result, _said(self.result)))
            write_json(folder / RESULT, self.result)
        return folder

    def _result(self, earlier: list[Entry]) -> dict[str, Any]:
        entries = joined(earlier, self._entries)
        at = position_of(self._entries[-1], entries)
        result = {"format": FORMAT} | self._entries[-1] | {"name": entries[at]["name"]}
        result |= {"trouble_since": trouble_since(entries[: at + 1]), "periods": entries}
        result["headline"] = "The model still holds" if self.holds else "The model should be adapted again"
        return result | {"summary": _lines(result)}


def _lines(result: Entry) -> list[str]:
    return [
        f"{result['headline']}.",
        *(f"Reason: {each}" for each in result["reasons"]),
        *(
            f"No alarm, since the labels show no harm: {each}"
            for each in result["withdrawn"]
            if result["holds"]
        ),
        *as_lines(_said(result)),
        *(f"Warning: {each}" for each in result["warnings"]),
    ]


def _said(result: Entry) -> dict[str, str]:
    """By their headings."""
    said = {
        "Batch": f"{result['name']}, {result['rows']:,} rows, against those that the model was adapted to."
    }
    if len(periods := result["periods"]) > 1:
        alarms = [each["name"] for each in periods if not each["holds"]]
        said["History"] = f"{len(periods)} batches, with an alarm on {listed(alarms, SHOWN_NAMES) or 'none'}."
        if result["trouble_since"]:
            said["History"] += f" The present trouble began with {result['trouble_since']}."
    said["Moved"] = "no input, beyond what chance explains."
    if moved := [each["name"] for each in result["columns"] if each["move"] > each["chance"]]:
        harmless = " There is no sign that this has harmed the model." if result["holds"] else ""
        said["Moved"] = f"{listed(moved, SHOWN_NAMES)}; what matters most to the model comes first.{harmless}"
    shares = sorted(
        zip(result["shares"], result["shares_before"], result["class_names"], strict=True), reverse=True
    )
    if shares:
        said["Predicted"] = listed(
            [f"{name} {now:.0%} (before {then:.0%})" for now, then, name in shares], SHOWN_CLASSES
        )
    said |= _measures(result)
    said["Next"] = _next_step(result)
    return said


def _measures(result: Entry) -> dict[str, str]:
    before, estimated, seen = (from_json(result[key]) for key in ("before", "estimated", "on_labels"))
    said = {}
    for name in (each for each in MEASURES if each in estimated or each in seen):
        if name in seen:
            text = f"{with_range(name, seen[name])} on {result['labels']:,} labelled rows."
        else:
            text = f"probably about {with_range(name, estimated[name])}."
        if name in before:
            text += f" When the model was adapted, it was put at {shown(name, before[name].value)}."
        title = MEASURES[name].title
        said[title[0].upper() + title[1:]] = text
    return said


def _next_step(result: Entry) -> str:
    if not result["holds"]:
        return (
            "rule out a fault in the inputs. Then adapt the model to these rows, with some of their labels."
        )
    if not result["labels"]:
        return "label about 50 random rows now and then, since only labels show a change of meaning."
    return (
        "nothing. These figures hold if the labelled rows are a random sample that the model has not learnt."
    )
