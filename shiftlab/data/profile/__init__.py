"""A summary of some rows, and their comparison with other rows.

The checks of new inputs, the kind of shift and `shiftlab check` all rest on it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from shiftlab.data.errors import InputError
from shiftlab.data.profile import faults
from shiftlab.data.profile.cells import Cells, Summary, gather
from shiftlab.data.profile.faults import DOMAINS, INPUTS, Review, sentences
from shiftlab.data.profile.moves import Move, leanings_on, move, shape_of
from shiftlab.data.raw import Raw
from shiftlab.data.rows import UNLABELED, Inputs, Rows, Span, own_stream, spread, stacked, take, thumbnails_of
from shiftlab.data.steps import Step
from shiftlab.data.steps.columns import Columns

FEWEST_SAMPLED, MOST_SAMPLED, MOST_CELLS = 500, 20_000, 10_000_000
Seen = Sequence[dict[str, Summary]]


class Profile:
    """It is gathered a piece at a time, in memory that does not grow with the rows.

    Cells, as the user wrote them, show faults such as other units. Encoded rows show how far columns moved.

    Args:
        step: The encoding of the rows.
        raws: Cells to start with.
        names: Of a feature file's columns, if it has any.
        score_columns: So many numbers at the end of each encoded row are other models' scores.
    """

    def __init__(
        self, step: Step, raws: Sequence[Raw] = (), names: Sequence[str] | None = None, score_columns: int = 0
    ) -> None:
        self.step, self.names, self.score_columns = step, names, score_columns
        self.columns = defaultdict[str, Cells](Cells)
        self._kept = Reservoir()
        for raw in raws:
            self.add_cells(raw)

    def add_cells(self, raw: Raw) -> Self:
        for part in self.step.parts:
            gather(self.columns, part, raw, self.names)
        return self

    def add_columns(self, columns: Mapping[str, Cells]) -> Self:
        """Those of another profile."""
        for name, cells in columns.items():
            self.columns[name].add(cells)
        return self

    def add_rows(self, rows: Inputs, groups: np.ndarray | None = None, most: int = MOST_SAMPLED) -> Self:
        """`groups` are equal for the rows of one patient or machine."""
        most = int(np.clip(MOST_CELLS // np.prod(rows.shape[1:]), FEWEST_SAMPLED, most))
        if rows.ndim > 2:
            some = np.sort(spread(rows.shape[0], most))
            rows, groups = thumbnails_of(take(rows, some)), None if groups is None else groups[some]
        self._kept.add(Rows(rows, np.full(rows.shape[0], UNLABELED), groups=groups), most)
        return self

    @property
    def rows(self) -> Rows:
        assert self._kept.rows is not None
        return self._kept.rows

    @property
    def sample(self) -> Inputs:
        return self.rows.inputs

    @property
    def spans(self) -> list[Span]:
        return self.step.spans(self.sample.shape[1] - self.score_columns)

    def summaries(self) -> dict[str, Summary]:
        """Of the cells. A saved model keeps them as `seen`."""
        return faults.summaries_of(self.columns)

    def shapes(self) -> dict[str, Any]:
        """Of the encoded rows, as plain values. A saved model keeps them in its `baseline`."""
        return {"rows": self.sample.shape[0], "columns": [shape_of(span, self.rows) for span in self.spans]}

    def moves_from(self, shapes: Mapping[str, Any]) -> list[Move]:
        """How far each column lies from where it lay in the rows that had these `shapes`."""
        pairs = zip(self.spans, shapes["columns"], strict=True)
        return [move(span, before, shapes["rows"], self.rows) for span, before in pairs]

    def leanings(self, predict: Callable[[np.ndarray], np.ndarray], *others: "Profile") -> dict[str, float]:
        """How much a model's probabilities follow each column, on these rows."""
        samples = [each.sample for each in (self, *others)]
        found = leanings_on(self.spans, self.shapes()["columns"], samples, predict)
        return dict(zip((span.name for span in self.spans), found, strict=True))

    def against_source(self, source: "Profile") -> list[str]:
        """What is amiss in a target, the gravest first. Units that the cells themselves name must agree."""
        found = faults.between_domains(source.columns, self.columns)
        if written := [each for each in found if each.kind == "written units"]:
            raise InputError(sentences(written, DOMAINS)[0])
        return sentences(found, DOMAINS)

    def against_model(self, seen: Seen, leanings: Mapping[str, float] | None = None) -> Review:
        """What is amiss in a model's inputs, if it has `seen` such columns."""
        found = faults.sparing_minor_columns(self._faults(seen), leanings or {})
        ruinous, others = ([each for each in found if each.ruins == ruins] for ruins in (True, False))
        return Review(sentences(ruinous, INPUTS), sentences(others, INPUTS))

    def require_known_units(self, seen: Seen) -> None:
        """A model that is adapted reads its columns as it did, so no label would mend this."""
        if found := [each for each in self._faults(seen) if each.ruins and "units" in each.kind]:
            raise InputError(f"{sentences(found, INPUTS)[0]} If they do not, adapt from the source's rows.")

    def _faults(self, seen: Seen) -> list[faults.Fault]:
        steps = [part for part in self.step.parts if isinstance(part, Columns)]
        values = {each["name"]: each["values"] for step in steps for each in step.categorical}
        return faults.against_seen(seen, values, self.columns)


class Reservoir:
    """It keeps the rows with the lowest random keys, in the order of those keys."""

    def __init__(self) -> None:
        self.rows: Rows | None = None
        self._keys, self._random = np.zeros(0), own_stream()

    def add(self, rows: Rows, most: int) -> None:
        keys = self._random.random(len(rows))
        taken = np.argsort(keys)[:most]
        if len(self._keys) == most:
            taken = taken[keys[taken] < self._keys[-1]]
        if not len(taken):
            return
        new = replace(rows, inputs=np.arange(len(rows))).take(taken)
        new = replace(new, inputs=rows.inputs[taken])
        keys = np.append(self._keys, keys[taken])
        kept = np.argsort(keys)[:most]
        self.rows, self._keys = (new if self.rows is None else _joined(self.rows, new)).take(kept), keys[kept]


def _joined(first: Rows, second: Rows) -> Rows:
    has_groups = first.groups is not None and second.groups is not None
    has_weights = first.weights is not None or second.weights is not None
    return Rows(
        stacked([first.inputs, second.inputs]),
        np.append(first.labels, second.labels),
        groups=np.append(first.groups, second.groups) if has_groups else None,  # type: ignore[arg-type]
        weights=np.append(first.importance, second.importance) if has_weights else None,
    )
