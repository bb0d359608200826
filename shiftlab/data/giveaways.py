"""Columns that tell the source's labels for a reason that will not hold in the target.

A column that is merely strong is none of them. Each rule asks for a sign besides strength.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from shiftlab.data.errors import setting
from shiftlab.data.rows import own_stream
from shiftlab.data.table import listed

COPY = "a copy of the label"
AFTERWARDS = "filled in only after the outcome"
EXPORT_ORDER = "only reflects the order in which the classes were exported"
EMPTY_IN_TARGET = "empty in the target"
NOT_IN_TARGET = "not in the target"
NEW_IN_TARGET = "names groups that the target does not have"
REASONS = (COPY, AFTERWARDS, EXPORT_ORDER, EMPTY_IN_TARGET, NOT_IN_TARGET, NEW_IN_TARGET)

FEWEST_ROWS, FEWEST_CLASS_ROWS, SAMPLE_ROWS, BINS = 20, 5, 2000, 10
STRAYS = 0.02
TELLING = 0.6
"""The share of a class that the column alone finds, less the share of other rows that it takes for it."""
COUNTER_NAME = (
    r"(?i)(.*[\W_])?(ticket|order|invoice|case|record|seq(uence)?|counter|serial|key|ref|no|nr|timestamp|ts"
    r"|transaction|txn|booking|receipt|account|customer|patient|sample|specimen|accession|barcode|entry)"
    r"([\W_]?(no|nr|num(ber)?))?\.?"
)
LONG_SPAN = 8 * 365 * 86400


@dataclass(frozen=True)
class Values:
    """One column as numbers, with NaN for a gap. Categories are numbered alike on both sides."""

    name: str
    kind: Literal["numbers", "dates", "times of day", "categories"]
    source: np.ndarray
    target: np.ndarray | None
    """None if the target lacks the column."""

    def sampled(self, rows: slice) -> Self:
        target = None if self.target is None else self.target[_evenly(len(self.target))]
        return replace(self, source=self.source[rows], target=target)


def giveaways(columns: list[Values], labels: np.ndarray, is_alone: bool) -> dict[str, str]:
    """Each column that cannot be right to learn from, with the reason.

    `labels` are classes that are numbered from 0, or floats for a quantity. Its halves count as classes.
    A column that `is_alone` is all that there is to learn from, and so neither a copy nor a counter.
    """
    quantity = labels if labels.dtype.kind == "f" else None
    if quantity is not None:
        labels = (quantity > np.median(quantity)).astype(int)
    if len(labels) < FEWEST_ROWS or len(np.unique(labels)) < 2:
        return {}
    found: dict[str, str] = {}
    # A rare class needs all its rows.
    rows = _evenly(len(labels)) if np.bincount(labels).min() * SAMPLE_ROWS > 20 * len(labels) else slice(None)
    samples, sampled_labels = [column.sampled(rows) for column in columns], labels[rows]
    target_rows = _target_rows(samples)
    for column, few in zip(columns, samples, strict=True):
        if quantity is None:
            is_copy, is_in_order = (
                _go_together(few.source, sampled_labels),
                _stand_in_stretches(few, sampled_labels),
            )
        else:
            is_copy, is_in_order = _rank_alike(few, quantity[rows]), _sorts(column, quantity)
        if is_copy and not is_alone:
            found[column.name] = COPY
        elif reason := _unfilled(few, sampled_labels, is_alone, target_rows) or _new_groups(column, labels):
            found[column.name] = reason
        elif is_in_order and not is_alone and _only_counts_rows(column):
            found[column.name] = EXPORT_ORDER
    if quantity is not None:
        return found
    return found | dict.fromkeys(_one_hot_copy(samples, sampled_labels), COPY)


def _target_rows(columns: list[Values]) -> int:
    """Copies of one row count as one."""
    given = [column.target for column in columns if column.target is not None]
    return next((len(values) for values in given if len(pd.unique(values)) > 1), 1)


def _evenly(count: int) -> slice:
    """An odd step, since classes often alternate."""
    return slice(None, None, count // SAMPLE_ROWS | 1)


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


def _stand_in_stretches(column: Values, labels: np.ndarray) -> bool:
    """Whether, in the order of the values, a class has a stretch to itself, or the classes seldom change."""
    given = np.flatnonzero(~np.isnan(column.source))
    if column.kind == "categories" or len(given) < max(FEWEST_ROWS, len(labels) / 2):
        return False
    # Ties are broken at random, or the file's own order would show through them.
    given = np.random.default_rng(0).permutation(given)
    ordered = labels[given[np.argsort(column.source[given], kind="stable")]]
    chance = 1 - np.square(np.bincount(ordered) / len(ordered)).sum()
    changes = np.mean(ordered[1:] != ordered[:-1])
    if changes >= 0.75 * chance:
        return False
    # A state that lasts for hours seldom changes either, and yet the hour may tell it.
    if column.kind == "numbers" and changes < 0.15 * chance:
        return True
    for label in np.flatnonzero(np.bincount(ordered) >= 2 * FEWEST_CLASS_ROWS):
        start, end = np.quantile(np.flatnonzero(ordered == label), [0.1, 0.9]).astype(int)
        if np.mean(ordered[start:end] == label) >= 0.9:
            return True
    return False


def _sorts(column: Values, quantity: np.ndarray) -> bool:
    """Along a real cause, the quantity rises only on the whole. In a sorted export it does so row by row."""
    given = np.flatnonzero(~np.isnan(column.source))
    if column.kind == "categories" or len(given) < max(FEWEST_ROWS, len(quantity) / 2):
        return False
    return _runs_one_way(quantity[given[np.argsort(column.source[given], kind="stable")]])


def _only_counts_rows(column: Values) -> bool:
    """A measurement can part the classes as cleanly. But it repeats by chance, and is not evenly spread."""
    values = column.source[~np.isnan(column.source)]
    distinct = np.unique(values)
    in_order, span = _runs_one_way(values), distinct[-1] - distinct[0]
    if column.kind != "numbers":
        # Dates of birth, and times of day, may well decide the class.
        return in_order or (column.kind == "dates" and span < LONG_SPAN)
    if len(distinct) < BINS:
        return False
    is_key = len(distinct) == len(values) and bool((values % 1 == 0).all())
    steps = np.diff(distinct)
    repeats_by_chance = len(values) / (3 * np.median(steps))
    # Between measured values, the steps vary at least as much as they are long.
    is_regular = len(distinct) == len(values) >= 2 * FEWEST_ROWS and steps.std() < 0.7 * steps.mean()
    if (is_key and repeats_by_chance >= 8) or (is_regular and (is_key or in_order)):
        return True
    if re.fullmatch(COUNTER_NAME, column.name) and (values % 1 == 0).all():
        return True
    is_even = np.abs((np.sort(values) - distinct[0]) / span - np.linspace(0, 1, len(values))).max() < 0.12
    target = column.target
    also_in_target = (
        target is not None and len(target) >= FEWEST_ROWS and _runs_one_way(target[~np.isnan(target)])
    )
    return in_order and bool(np.count_nonzero([is_key, is_even, also_in_target]) >= 2)


def _runs_one_way(values: np.ndarray) -> bool:
    steps = np.sign(np.diff(values))
    return bool(steps.any() and abs(steps.sum()) >= 0.9 * np.abs(steps).sum())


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
