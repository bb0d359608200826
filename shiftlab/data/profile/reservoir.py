"""A fair sample of rows that come a piece at a time, however their file is sorted."""

from dataclasses import replace

import numpy as np

from shiftlab.data.rows import Rows, stacked


class Reservoir:
    """It keeps the rows with the lowest random keys, in the order of those keys."""

    def __init__(self) -> None:
        self.rows: Rows | None = None
        self._keys, self._random = np.zeros(0), np.random.default_rng(0)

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
