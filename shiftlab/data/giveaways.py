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
COUNTER_NAME = (
    r"(?i)(.*[\W_])?(ticket|order|invoice|case|record|seq(uence)?|counter|serial|key|ref|no|nr|timestamp|ts"
    r"|transaction|txn|booking|receipt|account|customer|patient|sample|specimen|accession|barcode|entry)"
    r"([\W_]?(no|nr|num(ber)?))?\.?"
)
LONG_SPAN = 8 * 365 * 86400
STRAYS = 0.02
TELLING = 0.6
"""The share of a class that the column alone finds, less the share of other rows that it takes for it."""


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
    is_quantity = labels.dtype.kind == "f"
    classes = (labels > np.median(labels)).astype(int) if is_quantity else labels
    if len(classes) < FEWEST_ROWS or len(np.unique(classes)) < 2:
        return {}
    # A rare class needs all its rows.
    has_rare_class = np.bincount(classes).min() * SAMPLE_ROWS <= FEWEST_ROWS * len(classes)
    rows = slice(None) if has_rare_class else _evenly(len(classes))
    samples = [column.sampled(rows) for column in columns]
    target_rows = _target_rows(samples)
    found: dict[str, str] = {}
    for column, few in zip(columns, samples, strict=True):
        is_copy = _rank_alike(few, labels[rows]) if is_quantity else _go_together(few.source, labels[rows])
        if is_copy and not is_alone:
            found[column.name] = COPY
        elif reason := _unfilled(few, classes[rows], is_alone, target_rows) or _new_groups(column, classes):
            found[column.name] = reason
        elif not is_alone and _only_orders_the_export(column, labels, rows):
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


def _only_orders_the_export(column: Values, labels: np.ndarray, sample: slice) -> bool:
    """`labels` are numbered classes, of which the `sample` is enough, or floats for a quantity."""
    if labels.dtype.kind == "f":
        return _lines_up_quantity(column, labels)
    return _lines_up_classes(column, labels, sample)


def _lines_up_classes(column: Values, labels: np.ndarray, sample: slice) -> bool:
    """Along a real cause, such as a dose, one class fades into the next. In an export it ends abruptly."""
    values = column.source[sample]
    if not _has_an_order(column.kind, values):
        return False
    values, classes = values[~np.isnan(values)], labels[sample][~np.isnan(values)]
    # Ties are broken at random, or the file's own order would show through them.
    mixed = own_stream().permutation(len(values))
    if not _stand_in_stretches(classes[mixed][np.argsort(values[mixed], kind="stable")], column.kind):
        return False
    if _is_a_counter(column):
        return True
    return _rises_evenly(column) and any(_ends_abruptly(classes == label) for label in _common(classes))


def _lines_up_quantity(column: Values, quantity: np.ndarray) -> bool:
    """Along a real cause, the quantity rises only on the whole. In an export it does so row by row."""
    if not _has_an_order(column.kind, column.source):
        return False
    given = ~np.isnan(column.source)
    ordered = quantity[given][np.argsort(column.source[given], kind="stable")]
    return _runs_one_way(ordered) and (_is_a_counter(column) or _rises_evenly(column))


def _has_an_order(kind: str, values: np.ndarray) -> bool:
    given = int(np.count_nonzero(~np.isnan(values)))
    return kind != "categories" and given >= max(FEWEST_ROWS, len(values) / 2)


def _common(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(labels) >= 2 * FEWEST_CLASS_ROWS)


def _stand_in_stretches(ordered: np.ndarray, kind: str) -> bool:
    """Whether a class has a stretch to itself, or the classes seldom change."""
    chance = 1 - np.square(np.bincount(ordered) / len(ordered)).sum()
    changes = np.mean(ordered[1:] != ordered[:-1])
    if changes >= 0.75 * chance:
        return False
    # A state that lasts for hours seldom changes either, and yet the hour may tell it.
    if kind == "numbers" and changes < 0.15 * chance:
        return True
    for label in _common(ordered):
        start, end = np.quantile(np.flatnonzero(ordered == label), [0.1, 0.9]).astype(int)
        if np.mean(ordered[start:end] == label) >= 0.9:
            return True
    return False


def _ends_abruptly(is_member: np.ndarray) -> bool:
    """Whether stray rows are no commoner around the ends of a class's best stretch than elsewhere."""
    from scipy.special import bdtrc  # prediction imports this module, and need not wait for it

    lead = np.concatenate([[0], np.where(is_member, 1, -1).cumsum()])
    end = (lead - np.minimum.accumulate(lead)).argmax()
    start = lead[: end + 1].argmin()
    places = np.arange(len(is_member))
    is_stray = is_member != ((start <= places) & (places < end))
    edges = [edge for edge in (start, end) if 0 < edge < len(places)]
    if not edges:
        return False
    nearest_first = is_stray[np.abs(places[:, None] - edges).min(1).argsort(kind="stable")]
    near, far = np.split(nearest_first, [len(places) // 4])
    return bool(bdtrc(near.sum() - 1, len(near), far.mean()) > 0.01)


def _is_a_counter(column: Values) -> bool:
    """A measurement can part the classes as cleanly. But it repeats by chance, and a counter does not."""
    values = column.source[~np.isnan(column.source)]
    if column.kind != "numbers":
        # Dates of birth, and times of day, may well decide the class.
        return _runs_one_way(values) or (column.kind == "dates" and np.ptp(values) < LONG_SPAN)
    distinct = np.unique(values)
    if len(distinct) < BINS or (values % 1).any():
        return False
    if re.fullmatch(COUNTER_NAME, column.name):
        return True
    steps = np.diff(distinct)
    is_series = steps.min() == steps.max() > 1 and _runs_one_way(values)  # such as doses of 5, 10, 15
    if is_series or len(distinct) < len(values):
        return False
    repeats_by_chance = len(values) / (3 * np.median(steps))
    return repeats_by_chance >= 8 or _has_regular_steps(values)


def _rises_evenly(column: Values) -> bool:
    """Elapsed seconds and batch numbers run through a file like this, but so does a series of doses."""
    values, target = column.source[~np.isnan(column.source)], column.target
    distinct = np.unique(values)
    if len(distinct) < BINS or not _runs_one_way(values):
        return False
    is_key = len(distinct) == len(values) and not (values % 1).any()
    scaled = (np.sort(values) - distinct[0]) / np.ptp(distinct)
    is_even = np.abs(scaled - np.linspace(0, 1, len(values))).max() < 0.12
    also_in_target = (
        target is not None and len(target) >= FEWEST_ROWS and _runs_one_way(target[~np.isnan(target)])
    )
    return _has_regular_steps(values) or bool(np.count_nonzero([is_key, is_even, also_in_target]) >= 2)


def _has_regular_steps(values: np.ndarray) -> bool:
    """Between measured values, the steps vary at least as much as they are long."""
    steps = np.diff(np.sort(values))
    return bool(len(values) >= 2 * FEWEST_ROWS and steps.all() and steps.std() < 0.7 * steps.mean())


def _runs_one_way(values: np.ndarray) -> bool:
    steps = np.sign(np.diff(values))
    return bool(steps.any() and abs(steps.sum()) >= 0.9 * np.abs(steps).sum())


def _evenly(count: int) -> slice:
    """An odd step, since classes often alternate."""
    return slice(None, None, count // SAMPLE_ROWS | 1)
