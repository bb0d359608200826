"""Counters and dates, which tell the labels only because the source was exported in the labels' order."""

import re

import numpy as np

from shiftlab.data.column_values import BINS, FEWEST_CLASS_ROWS, FEWEST_ROWS, Values
from shiftlab.data.rows import own_stream

COUNTER_NAME = (
    r"(?i)(.*[\W_])?(ticket|order|invoice|case|record|seq(uence)?|counter|serial|key|ref|no|nr|timestamp|ts"
    r"|transaction|txn|booking|receipt|account|customer|patient|sample|specimen|accession|barcode|entry)"
    r"([\W_]?(no|nr|num(ber)?))?\.?"
)
LONG_SPAN = 8 * 365 * 86400


def only_orders_the_export(column: Values, labels: np.ndarray, sample: slice) -> bool:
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
