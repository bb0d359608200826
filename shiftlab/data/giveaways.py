"""Columns that tell the source's labels for a reason that will not hold in the target.

A column that is merely strong is none of them. Each rule asks for a sign besides strength.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shiftlab.data.column_values import BINS, FEWEST_CLASS_ROWS, FEWEST_ROWS, SAMPLE_ROWS, Values, evenly
from shiftlab.data.errors import setting
from shiftlab.data.export_order import only_orders_the_export
from shiftlab.data.rows import own_stream
from shiftlab.data.table import listed

COPY = "a copy of the label"
AFTERWARDS = "filled in only after the outcome"
EXPORT_ORDER = "only reflects the order in which the classes were exported"
EMPTY_IN_TARGET = "empty in the target"
NOT_IN_TARGET = "not in the target"
NEW_IN_TARGET = "names groups that the target does not have"
REASONS = (COPY, AFTERWARDS, EXPORT_ORDER, EMPTY_IN_TARGET, NOT_IN_TARGET, NEW_IN_TARGET)

STRAYS = 0.02
TELLING = 0.6
"""The share of a class that the column alone finds, less the share of other rows that it takes for it."""


def giveaways(columns: list[Values], labels: np.ndarray, is_alone: bool) -> dict[str, str]:
    """Each column that cannot be right to learn from, with the reason.

    `labels` are classes that are numbered from 0, or floats for a quantity. Its halves count as classes.
    A column that `is_alone` is all that there is to learn from, and so neither a copy nor a counter.
    """
    is_quantity = labels.dtype.kind == "f"
    classes = (labels > np.median(labels)).astype(int) if is_quantity else labels
    if len(classes) < FEWEST_ROWS or len(np.unique(classes)) < 2:
        return {}
    # A rare class needs all its rows.
    has_rare_class = np.bincount(classes).min() * SAMPLE_ROWS <= FEWEST_ROWS * len(classes)
    rows = slice(None) if has_rare_class else evenly(len(classes))
    samples = [column.sampled(rows) for column in columns]
    target_rows = _target_rows(samples)
    found: dict[str, str] = {}
    for column, few in zip(columns, samples, strict=True):
        is_copy = _rank_alike(few, labels[rows]) if is_quantity else _go_together(few.source, labels[rows])
        if is_copy and not is_alone:
            found[column.name] = COPY
        elif reason := _unfilled(few, classes[rows], is_alone, target_rows) or _new_groups(column, classes):
            found[column.name] = reason
        elif not is_alone and only_orders_the_export(column, labels, rows):
            found[column.name] = EXPORT_ORDER
    return found if is_quantity else found | dict.fromkeys(_one_hot_copy(samples, classes[rows]), COPY)


def _target_rows(columns: list[Values]) -> int:
    """Copies of one row count as one."""
    given = [column.target for column in columns if column.target is not None]
    return next((len(values) for values in given if len(pd.unique(values)) > 1), 1)


def _go_together(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a column and the labels each settle the other, in all but a few of the rows that have both."""
    given = ~np.isnan(values)
    if given.sum() < FEWEST_ROWS:
        return False
    (codes, kinds), labels = pd.factorize(values[given]), labels[given]
    sizes = np.bincount(labels)
    if not 2 <= len(kinds) <= min(1.5 * len(sizes), len(labels) / 4):
        return False
    pairs = _counts(codes, labels)
    allowed = STRAYS * (len(labels) - sizes.max())  # a rare class makes any rare flag look like its twin
    return all(len(labels) - pairs.max(axis).sum() <= allowed for axis in (0, 1))


def _rank_alike(column: Values, quantity: np.ndarray) -> bool:
    """The column may be the quantity itself in other units, or its logarithm."""
    ranks = pd.DataFrame({"own": column.source, "label": quantity}).dropna().rank()
    return column.kind == "numbers" and len(ranks) >= FEWEST_ROWS and ranks["own"].equals(ranks["label"])


def _one_hot_copy(columns: list[Values], labels: np.ndarray) -> list[str]:
    """Flags that mark one class each, if together they leave at most one class unmarked."""
    marked = {}
    for column in columns:
        if len(kinds := pd.unique(column.source)) == 2:
            flags = np.isnan(column.source) if np.isnan(kinds[0]) else column.source == kinds[0]
            for side in (flags, ~flags):
                if side.sum() >= FEWEST_CLASS_ROWS and (side == (labels == labels[side][0])).all():
                    marked[column.name] = labels[side][0]
    return list(marked) if len(set(marked.values())) >= max(2, labels.max()) else []


def _unfilled(column: Values, labels: np.ndarray, is_alone: bool, target_rows: int) -> str | None:
    """The target holds one placeholder, such as 0 or a gap, where the source's values depend on the class."""
    from scipy.special import bdtr  # prediction imports this module, and need not wait for it

    source, target = column.source, column.target
    blanks = [np.isnan(source), source == 0] if column.kind == "numbers" else [np.isnan(source)]
    if not is_alone and any(_go_together(each.astype(float), labels) for each in blanks if each.any()):
        return AFTERWARDS
    placeholder = np.nan if target is None else _commonest(target)
    filled, share = _differs(source, placeholder), 0.0
    if target is not None:
        share, is_gap = _differs(target, placeholder).mean(), bool(np.isnan(placeholder))
        # A few rows share a real value by chance, and fewer still a gap or a 0.
        if target_rows < (FEWEST_CLASS_ROWS if is_gap or placeholder == 0 else FEWEST_ROWS):
            return None
        # Where some outcomes are known already, so are some of these.
        if share > (0.25 if is_gap else 0.1) * filled.mean():
            return None
        if bdtr(round(share * len(target)), len(target), filled.mean()) > 0.01:
            return None
    marks = [filled, _differs(source, _commonest(source))] if np.isnan(placeholder) else [filled]
    if any(_spares_a_class(each, labels) for each in marks):
        return AFTERWARDS
    if share <= STRAYS and _telling(_binned(column), labels) >= TELLING:
        return AFTERWARDS
    if target is None:
        # A missing measurement is more likely a mistake in the export, which reading the target will name.
        is_remark = column.kind == "categories" or filled.mean() < 0.5
        return NOT_IN_TARGET if is_remark and _telling(_binned(column), labels) < TELLING / 3 else None
    return EMPTY_IN_TARGET if np.isnan(target).all() else None


def _spares_a_class(filled: np.ndarray, labels: np.ndarray) -> bool:
    """One class often has a value, and another as good as never."""
    sizes = np.bincount(labels)
    shares = (np.bincount(labels, filled) / sizes.clip(1))[sizes >= FEWEST_CLASS_ROWS]
    return len(shares) > 1 and shares.max() >= 0.25 and shares.min() <= 0.05 * shares.max()


def _new_groups(column: Values, labels: np.ndarray) -> str | None:
    """A batch or a patient has one class, which the model would learn by heart."""
    if column.kind != "categories" or column.target is None or len(column.target) < FEWEST_ROWS:
        return None
    is_new = np.isin(column.target, column.source).mean() <= 0.1
    return NEW_IN_TARGET if is_new and _telling(_binned(column), labels) >= TELLING else None


def _telling(bins: np.ndarray, labels: np.ndarray) -> float:
    """Each class's bins are picked on half of the rows, and judged on the others."""
    half = own_stream().random(len(labels)) < 0.5
    leads = []
    for rows in (half, ~half):
        own = _counts(bins, labels, rows)
        rest = own.sum(1, keepdims=True) - own
        leads.append(own / own.sum(0).clip(1) - rest / rest.sum(0).clip(1))
    return float((leads[1] * (leads[0] > 0)).sum(0) @ np.bincount(labels) / len(labels))


def _binned(column: Values) -> np.ndarray:
    values = column.source
    if column.kind != "categories" and len(pd.unique(values)) > BINS:
        values = np.where(
            np.isnan(values), -1, np.searchsorted(np.nanquantile(values, np.linspace(0, 1, BINS + 1)), values)
        )
    return pd.factorize(values, use_na_sentinel=False)[0]


def _counts(codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """(values, classes)."""
    shape = (codes.max() + 1, labels.max() + 1)
    return np.bincount(codes * shape[1] + labels, weights, shape[0] * shape[1]).reshape(shape)


def _commonest(values: np.ndarray) -> float:
    codes, kinds = pd.factorize(values, use_na_sentinel=False)
    return kinds[np.bincount(codes).argmax()]


def _differs(values: np.ndarray, value: float) -> np.ndarray:
    return ~np.isnan(values) if np.isnan(value) else values != value


def on_left_out(reasons: Mapping[str, str]) -> list[str]:
    """A sentence on those of the columns that give the label away, if there are any."""
    named = [f"'{name}' ({reason})" for name, reason in reasons.items() if reason in REASONS]
    if not named:
        return []
    advice = f"To learn from such a column all the same, name it in {setting('keep')}."
    return [f"Left out, since it would mislead the model: {listed(named, 6)}. {advice}"]
