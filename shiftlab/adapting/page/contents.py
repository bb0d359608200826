"""Gathers what the report shows from a finished run's data."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiftlab.adapting.page.differences import column_shifts, map_points, telling_words
from shiftlab.adapting.page.exhibits import Bin, Example, Exhibits, Gallery
from shiftlab.adapting.readable_rows import cells, thumbnails
from shiftlab.assessing.evidence import Checked, Evidence
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.datamodules.preprocessing.text import texts
from shiftlab.datamodules.rows import spread
from shiftlab.datamodules.tables.labels import encode_labels
from shiftlab.datamodules.tables.table import rounded

SHOWN_COLUMNS, SHOWN_ROWS, SHOWN_CELLS, LONGEST_CELL = 9, 8, 12, 300
GALLERY_CLASSES, GALLERY_IMAGES = 8, 3
SAMPLE_TEXTS, LONGEST_TEXT = 2000, 2000
CALIBRATION_BINS, FEWEST_BIN_ROWS = 8, 10


def exhibits(scenario: OwnScenario, evidence: Evidence, command: str | None, private: bool) -> Exhibits:
    """`private` leaves out whatever shows a single row, a value or a path."""
    reference = evidence.reference
    columns = [] if reference is None else column_shifts(scenario.profiles[0], scenario.profiles[1], private)
    found = Exhibits(_task(scenario, private), private, columns[:SHOWN_COLUMNS], len(columns))
    if (checked := evidence.checked) is not None:
        count = len(scenario.class_names)
        pairs = np.bincount(checked.labels * count + checked.found.classes, minlength=count**2)
        bins = _calibration(checked, evidence.decision.positive) if evidence.has_probabilities else []
        found = replace(found, confusion=pairs.reshape(count, count).tolist(), calibration=bins)
    if private:
        return found
    own = np.arange(len(scenario.target_raw))
    changed = np.flatnonzero((evidence.found.classes != evidence.unadapted)[own])
    strangers = np.intersect1d(evidence.strangers, own)
    ranks = {each.name: rank for rank, each in enumerate(columns)}
    if reference is not None:
        points = map_points(
            reference, evidence.unadapted[reference.rows], evidence.found.classes[reference.rows]
        )
        found = replace(
            found,
            source_points=points[0],
            target_points=points[1],
            words=telling_words(*_texts(scenario)) if scenario.data.roles.text else [],
            galleries=_galleries(scenario, evidence.found.classes[own]) if scenario.data.has_images else [],
        )
    return replace(
        found,
        command=command,
        changed=_examples(scenario, evidence, changed[spread(len(changed), SHOWN_ROWS)], ranks),
        unfamiliar=_examples(scenario, evidence, strangers[spread(len(strangers), SHOWN_ROWS)], ranks),
        least_sure=_examples(
            scenario, evidence, np.argsort(evidence.found.highest[own], kind="stable")[:SHOWN_ROWS], ranks
        ),
    )


def _calibration(checked: Checked, positive: int | None) -> list[Bin]:
    """Of the event's probability, or else of the likeliest class's. Each bin has about as much of it."""
    found = checked.found
    confidence, named = (found.highest, found.likeliest) if positive is None else (found.chances, positive)
    right = checked.labels == named
    count = np.clip(len(right) // FEWEST_BIN_ROWS, 1, CALIBRATION_BINS)
    order = np.argsort(confidence, kind="stable")
    edges = np.searchsorted(confidence[order].cumsum(), np.arange(1, count) / count * confidence.sum())
    bins = filter(len, np.split(order, edges))
    return [Bin(float(confidence[each].mean()), float(right[each].mean()), len(each)) for each in bins]


def _texts(scenario: OwnScenario) -> list[list[str]]:
    raws = map(scenario.data.open, (scenario.data.sources[0], scenario.files.target))
    samples = (texts(raw.take(spread(len(raw), SAMPLE_TEXTS)), scenario.data.roles.text) for raw in raws)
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
    scenario: OwnScenario, evidence: Evidence, positions: np.ndarray, ranks: dict[str, int]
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
            names[evidence.found.classes[position]],
            float(evidence.found.confidence[position]),
            names[evidence.unadapted[position]],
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
    task = f"Predicting '{name}'" if name else "Predicting the class"
    source, target = scenario.data.paths[0], scenario.files.target
    if private or not (isinstance(source, Path) and isinstance(target, Path)):
        return task
    # Files are often named just source and target, and their folder then says more.
    folder = f" ({target.parent.name})" if target.name.startswith("target") else ""
    return f"{task} in {target.name}{folder}" + f", from {source.name}" * bool(scenario.sources)
