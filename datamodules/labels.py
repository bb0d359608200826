"""Class names as people write them."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from shiftlab.datamodules.rows import UNLABELED, DataError
from shiftlab.datamodules.tables.table import listed, trimmed

MOST_CLASSES = 5000
FEWEST_QUANTITIES, FEWEST_TWIN_ROWS = 8, 20
QUANTITY = r"[-+$€£ ]*[\d.,]+([eE][-+]?\d+)? ?[%€]?"


def class_key(name: str) -> str:
    """`1`, `+1` and `1.0` are one class. `007` is not `7`, and `NA` is a name like any other."""
    name = trimmed(name)
    whole = re.fullmatch(r"\+?(-?(?:0|[1-9]\d*))(?:[.,]0{1,2})?", name)
    return whole[1] if whole else name


def find_classes(labels: Iterable[str], origin: str) -> list[str]:
    """In natural order, each in its shortest spelling."""
    spellings: dict[str, str] = {}
    for name in sorted(set(labels) - {""}, key=lambda name: (len(name), name)):
        spellings.setdefault(class_key(name), str(name))
    if len(spellings) > MOST_CLASSES:
        raise DataError(
            f"{origin} has {len(spellings):,} classes; the limit is {MOST_CLASSES:,}. Check scenario.label"
        )
    if len(spellings) < 2:
        raise DataError(
            f"{origin} has {'only the class ' + listed([*spellings]) if spellings else 'no labels'}; "
            "a classifier needs two classes"
        )
    whole = all(re.fullmatch(r"-?[1-9][0-9]*|0", key) for key in spellings)
    return [spellings[key] for key in sorted(spellings, key=int if whole else _natural)]


def require_classes(labels: np.ndarray, origin: str) -> None:
    """Many different numbers are a quantity, such as a price."""
    distinct = [name for name in pd.unique(labels) if name]
    if len(distinct) < FEWEST_QUANTITIES or not all(re.fullmatch(QUANTITY, name) for name in distinct):
        return
    fractions = sum(not re.fullmatch(r"-?\d+", class_key(name)) for name in distinct) > len(distinct) / 2
    mostly_new = len(distinct) > len(labels) / 2
    if (fractions and (mostly_new or len(distinct) > 30)) or (mostly_new and len(distinct) > 30):
        raise DataError(
            f"The labels of {origin} are {len(distinct):,} different numbers ({listed(distinct, 3)}), "
            "not classes; group the numbers into a few ranges, or check scenario.label"
        )


def encode_labels(labels: np.ndarray, class_names: Sequence[str], place: Callable[[int], str]) -> np.ndarray:
    """Class indices, and UNLABELED for a blank."""
    known = {"": UNLABELED} | {class_key(name): index for index, name in enumerate(class_names)}
    codes, names = pd.factorize(labels)
    for code, name in enumerate(names):
        if class_key(name) not in known:
            raise DataError(
                f"{place(int(np.argmax(codes == code)))}: the class '{name}' is not among "
                f"those that can be learnt ({listed(list(class_names))}); "
                "leave the label blank where it is not known"
            )
    return np.array([known[class_key(name)] for name in names], dtype=np.int64)[codes]


def go_together(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a column and the labels, numbered from 0, each settle the other in all but a few rows."""
    sizes = np.bincount(labels)
    if len(labels) < FEWEST_TWIN_ROWS or not 2 <= len(pd.unique(values[:: 1 + len(values) // 2000])) <= min(
        1.5 * len(sizes), len(labels) / 4
    ):
        return False
    pairs = pd.DataFrame({"own": values, "label": labels}).value_counts()
    allowed = 0.02 * (len(labels) - sizes.max())  # a rare class makes any rare flag look like its twin
    return all(len(labels) - pairs.groupby(name).max().sum() <= allowed for name in ("own", "label"))


def _natural(name: str) -> tuple[list[object], str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))], name
