"""Gathers what the report shows from a finished run's data."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shiftlab.adapting.page.differences import column_shifts, map_points, telling_words
from shiftlab.adapting.page.exhibits import Bin, Example, Exhibits, Gallery
from shiftlab.adapting.page.flagging import flagging, sites
from shiftlab.adapting.page.influences import influences
from shiftlab.adapting.readable_rows import cells, thumbnails
from shiftlab.assessment.predictions import Checked, RowByRow
from shiftlab.data.labels import encode_labels
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import spread
from shiftlab.data.steps.text import texts
from shiftlab.data.table import rounded
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.saved_model import SavedModel

SHOWN_COLUMNS, SHOWN_ROWS, SHOWN_CELLS, LONGEST_CELL = 9, 8, 12, 300
GALLERY_CLASSES, GALLERY_IMAGES, SHOWN_POINTS = 8, 3, 400
SAMPLE_TEXTS, LONGEST_TEXT = 2000, 2000
CALIBRATION_BINS, FEWEST_BIN_ROWS = 8, 10


def exhibits(
    scenario: OwnScenario,
    by_row: RowByRow,
    model: SavedModel | None,
    has_probabilities: bool,
    command: str | None,
    private: bool,
) -> Exhibits:
    """`private` leaves out whatever shows a single row, a value or a path."""
    sample = by_row.background.sample
    columns = (
        []
        if sample.source is None
        else column_shifts(scenario.profiles[0].columns, scenario.profiles[1].columns, private)
    )
    found = Exhibits(_task(scenario, private), private, columns[:SHOWN_COLUMNS], len(columns))
    leanings, curves = influences(model, by_row, private)
    found = replace(
        found,
        leanings=leanings,
        curves=curves,
        flagging=flagging(by_row),
        sites=sites(scenario, by_row, private),
    )
    if isinstance(by_row.label, Quantity):
        return (
            found
            if private
            else replace(found, command=command, **_of_a_quantity(scenario, by_row, by_row.label))
        )
    if (checked := by_row.checked) is not None:
        confusion = by_row.label.scorecard(checked.found.classes, checked.labels).confusion
        bins = _calibration(checked, by_row.label.decision.positive) if has_probabilities else []
        found = replace(found, confusion=confusion, calibration=bins)
    if private:
        return found
    own = np.arange(len(scenario.target_raw))
    changed = np.flatnonzero((by_row.found.classes != by_row.unadapted)[own])
    strangers = np.intersect1d(by_row.strangers, own)
    ranks = {each.name: rank for rank, each in enumerate(columns)}
    if sample.source is not None:
        points = map_points(
            sample.source, sample.target, by_row.unadapted[sample.rows], by_row.found.classes[sample.rows]
        )
        found = replace(
            found,
            source_points=points[0],
            target_points=points[1],
            words=telling_words(*_texts(scenario)) if scenario.schema.of_kind("text") else [],
            galleries=_galleries(scenario, by_row.found.classes[own]) if scenario.data.has_images else [],
        )
    return replace(
        found,
        command=command,
        changed=_examples(scenario, by_row, changed[spread(len(changed), SHOWN_ROWS)], ranks),
        unfamiliar=_examples(scenario, by_row, strangers[spread(len(strangers), SHOWN_ROWS)], ranks),
        least_sure=_examples(
            scenario, by_row, np.argsort(by_row.found.highest[own], kind="stable")[:SHOWN_ROWS], ranks
        ),
    )


def _of_a_quantity(scenario: OwnScenario, by_row: RowByRow, label: Quantity) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if by_row.checked is not None:
        rows = by_row.checked.rows.sample(SHOWN_POINTS)
        found["against_truth"] = np.column_stack([label.numbers(rows.labels), rows.inputs]).tolist()
    if scenario.sources and scenario.schema.of_kind("text"):
        found["words"] = telling_words(*_texts(scenario))
    return found


def _calibration(checked: Checked, positive: int | None) -> list[Bin]:
    """Of the event's probability, or else of the likeliest class's. Each bin has about as much of it."""
    found = checked.found
    confidence, named = (found.highest, found.likeliest) if positive is None else (found.chances, positive)
    right = checked.labels == named
    count = np.clip(len(right) // FEWEST_BIN_ROWS, 1, CALIBRATION_BINS)
    order = np.argsort(confidence, kind="stable")
    edges = np.searchsorted(confidence[order].cumsum(), np.arange(1, count) / count * confidence.sum())
    bins = filter(len, np.split(order, edges))
    parts = ((checked.rows.take(each), each) for each in bins)
    return [Bin(rows.mean(confidence[each]), rows.mean(right[each]), len(each)) for rows, each in parts]


def _texts(scenario: OwnScenario) -> list[list[str]]:
    raws = map(scenario.data.open, (scenario.data.sources[0], scenario.files.target))
    samples = (
        texts(raw.take(spread(len(raw), SAMPLE_TEXTS)), scenario.schema.of_kind("text")) for raw in raws
    )
    return [[text[:LONGEST_TEXT] for text in sample] for sample in samples]


def _galleries(scenario: OwnScenario, predicted: np.ndarray) -> list[Gallery]:
    path, names = scenario.data.sources[0], scenario.class_names
    source, target = scenario.data.open(path), scenario.target_raw
    labels = encode_labels(scenario.data.labels(path, complete=True), names, source.place)

    def some(classes: np.ndarray, label: int) -> list[int]:
        own = np.flatnonzero(classes == label)
        return own[spread(len(own), GALLERY_IMAGES)].tolist()

    commonest = np.argsort(-np.bincount(predicted, minlength=len(names)), kind="stable")[:GALLERY_CLASSES]
    return [
        Gallery(
            names[label],
            thumbnails(scenario, source, some(labels, label)),
            thumbnails(scenario, target, some(predicted, label)),
        )
        for label in sorted(commonest)
    ]


def _examples(
    scenario: OwnScenario, by_row: RowByRow, positions: np.ndarray, ranks: dict[str, int]
) -> list[Example]:
    """A wide table shows its identifier and texts, and then the columns that differ most."""
    if not len(positions):
        return []
    raw, names, has_images = (
        scenario.target_raw,
        scenario.class_names,
        scenario.data.has_images,
    )
    columns = cells(scenario, positions) if raw.images is None else {}
    columns.pop(scenario.data.image_column or "", None)
    kept = sorted(columns, key=lambda name: ranks.get(name, -1))[:SHOWN_CELLS]
    images = thumbnails(scenario, raw, positions.tolist()) if has_images else None
    rows = scenario.step.row_names(raw)[positions]
    return [
        Example(
            str(rows[index]),
            names[by_row.found.classes[position]],
            float(by_row.found.confidence[position]),
            names[by_row.unadapted[position]],
            [
                (name, values[index] if name == scenario.data.reading.id else _shortened(values[index]))
                for name, values in columns.items()
                if name in kept
            ],
            images[index] if images else None,
        )
        for index, position in enumerate(positions)
    ]


def _shortened(cell: str) -> str:
    if re.fullmatch(r"-?\d+\.\d{4,}([eE][+-]?\d+)?", cell):
        return rounded(float(cell))
    return cell if len(cell) <= LONGEST_CELL else f"{cell[:LONGEST_CELL]}…"


def _task(scenario: OwnScenario, private: bool) -> str:
    name = scenario.data.label_name
    task = f"Predicting '{name}'" if name else "Predicting the label"
    source, target = scenario.data.paths[0], scenario.files.target
    if private or not (isinstance(source, Path) and isinstance(target, Path)):
        return task
    # Files are often named just source and target, and their folder then says more.
    folder = f" ({target.parent.name})" if target.name.startswith("target") else ""
    origin = f", from {source.name}" if scenario.sources else ""
    return f"{task} in {target.name}{folder}{origin}"
