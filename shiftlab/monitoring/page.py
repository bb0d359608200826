"""check.html: the verdict, and each measure over the batches."""

from pathlib import Path
from typing import Any

from shiftlab.adapting.page.html import render
from shiftlab.adapting.page.tiles import tiles
from shiftlab.assessment.intervals import from_json
from shiftlab.data.measures import MEASURES

SHOWN_COLUMNS, SHOWN_CLASSES = 10, 12


def check_page(result: dict[str, Any], said: dict[str, str]) -> str:
    periods = result["periods"]
    before, estimated, seen = (from_json(result[key]) for key in ("before", "estimated", "on_labels"))
    shares = sorted(
        zip(result["shares_before"], result["shares"], result["class_names"], strict=True), reverse=True
    )
    return render(
        Path(__file__).with_name("check.html"),
        found=result,
        said=said,
        tiles=tiles(estimated, seen, before),
        series={name: series for name in MEASURES if (series := _series(periods, name))},
        moves=_moves(periods),
        shares=shares[:SHOWN_CLASSES],
        shown_columns=SHOWN_COLUMNS,
    )


def _series(periods: list[dict[str, Any]], name: str) -> dict[str, Any] | None:
    """Each batch's figures, with None where it lacks one; and the ends of the axis."""
    found = {key: [each[key].get(name) for each in periods] for key in ("before", "estimated", "on_labels")}
    ends = [
        each[end]
        for key in ("estimated", "on_labels")
        for each in found[key]
        if each
        for end in ("low", "high")
    ]
    if not ends:
        return None
    ends += [each["value"] for each in found["before"] if each]
    return found | {"low": min(ends), "high": max(max(ends), min(ends) + 1e-9)}


def _moves(periods: list[dict[str, Any]]) -> dict[str, list[float]]:
    """The weighted move in each batch, of the inputs that ever moved most."""
    by_period = [{each["name"]: each["weighted_move"] for each in period["columns"]} for period in periods]
    moves = {name: [each.get(name, 0) for each in by_period] for period in by_period for name in period}
    largest = sorted(moves, key=lambda name: -max(moves[name]))[:SHOWN_COLUMNS]
    return {name: moves[name] for name in largest if max(moves[name]) > 0}
