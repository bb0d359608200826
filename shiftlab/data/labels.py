"""Class names as people write them, and labels that are no classes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from shiftlab.data.errors import InputError, setting
from shiftlab.data.rows import UNLABELED
from shiftlab.data.table import NO_VALUE, folded, listed, natural_key, trimmed

MOST_CLASSES = 5000
FEWEST_QUANTITIES, MANY_CLASSES = 8, 30
QUANTITY = (
    r"[-+(<>$€£¥₹ ]*([A-Z]{3} )?\d[\d.,:' /-]*([eE][-+]?\d+)?( ?[%€$)]| [^\W\d]{1,5}|[kKM]|[mkµ]?[glm])?"
    r"|-?[.,]\d+"
)
STARS = r"[0-5]([.,][05])?"
DATE = r"\d+([-/.])\d+\1\d{4}|\d{4}([-/.])\d+\2\d+.*"
RANGE = r".*\d ?- ?\d.*"
QUANTITY_AS_CLASSES = (
    "The labels may be a quantity. Each value is taken for a class, so the model knows nothing of their "
    "order, and predicts no value between them."
)


def class_key(name: str) -> str:
    """`1`, `+1` and `1.0` are one class. `007` is not `7`."""
    name = trimmed(name)
    whole = re.fullmatch(r"\+?(-?(?:0|[1-9]\d*))(?:[.,]0{1,2})?", name)
    return whole[1] if whole else name


def find_classes(labels: Iterable[str], origin: str) -> list[str]:
    """In natural order, each in its shortest spelling."""
    spellings: dict[str, str] = {}
    for name in sorted(set(labels) - {""}, key=lambda name: (len(name), name)):
        spellings.setdefault(class_key(name), str(name))
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"{origin} has {len(spellings):,} classes; the limit is {MOST_CLASSES:,}. "
            f"Check {setting('label')}"
        )
    if len(spellings) < 2:
        raise InputError(
            f"{origin} has {'only the class ' + listed([*spellings]) if spellings else 'no labels'}; "
            "a classifier needs two classes"
        )
    whole = all(re.fullmatch(r"-?[1-9][0-9]*|0", key) for key in spellings)
    return [spellings[key] for key in sorted(spellings, key=int if whole else natural_key)]


def spelling_key(name: str) -> str:
    """Equal for `Cat`, `cat` and `CAT.`, and for `not spam` and `not_spam`."""
    words = folded(unicodedata.normalize("NFKC", class_key(name))).removesuffix(".")
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])", " ", words) or name


def encode_labels(labels: np.ndarray, class_names: Sequence[str], place: Callable[[int], str]) -> np.ndarray:
    """Class indices, and UNLABELED for a blank."""
    known = {"": UNLABELED} | {class_key(name): index for index, name in enumerate(class_names)}
    codes, names = pd.factorize(labels)
    loose = {spelling_key(name): index for index, name in enumerate(class_names)}
    for code, name in enumerate(names):
        if len(loose) == len(class_names) and spelling_key(name) in loose:
            known.setdefault(class_key(name), loose[spelling_key(name)])
        if class_key(name) not in known:
            raise InputError(
                f"{place(int(np.argmax(codes == code)))}: the class '{name}' is not among "
                f"those that can be learnt ({listed(list(class_names))}); "
                "leave the label blank where it is not known"
            )
    return np.array([known[class_key(name)] for name in names], dtype=np.int64)[codes]


def require_classes(labels: np.ndarray, origin: str) -> None:
    counts = pd.Series(labels[labels != ""]).value_counts(sort=False)
    if len(counts) > MOST_CLASSES:
        return
    answer = f"check {setting('label')}; if each really is a class, set {setting('exact_labels')}"
    numeric, examples = _are_numbers(counts), listed(list(counts.index), 3)
    if tags := list_of_tags(list(counts.index)):
        raise InputError(
            f"The labels of {origin} look like lists of tags, such as '{tags}', but a model gives each row "
            f"one class. Keep one tag a row, or adapt once for each tag, or {answer}"
        )
    if not numeric and len(counts) > max(MANY_CLASSES, 0.8 * counts.sum()):
        raise InputError(
            f"The labels of {origin} are {len(counts):,} different values ({examples}), not classes. "
            f"Group them into a few ranges, or {answer}"
        )


def is_plainly_quantity(cells: pd.Series) -> bool:
    """Ratings from 1 to 5 could be either, and so are not."""
    counts = cells[~cells.str.lower().isin(NO_VALUE.to_pylist())].value_counts(sort=False)
    is_dated = any(re.fullmatch(DATE, name) for name in counts.index[:100])
    counts = counts[: MOST_CLASSES + 1]
    return not is_dated and _are_numbers(counts) and (len(counts) > MOST_CLASSES or _is_quantity(counts))


def may_be_quantity(names: list[str]) -> bool:
    """Numbers that are not simply counted off, as classes are."""
    counts = pd.Series(1, names)
    if len(names) < 3 or not _are_numbers(counts) or any(re.fullmatch(RANGE, name) for name in names):
        return False
    whole = _whole_numbers(counts)
    return len(whole) < len(names) or (len(names) >= FEWEST_QUANTITIES and not _are_numbered(whole))


def list_of_tags(names: list[str]) -> str | None:
    """A label that joins tags which other labels have too. `yes, surely` and `animal|cat` are no lists."""
    lists = {name: [folded(tag.strip("[](){}'\" ")) for tag in re.split("[;|,]", name)] for name in names}
    alone = {tags[0] for tags in lists.values() if len(tags) == 1}
    leading = {tags[0] for tags in lists.values()}
    for name, (first, *others) in lists.items():
        if re.fullmatch(r"[-+\d\s.,()\[\]]*,[-+\d\s.,()\[\]]*", name):
            continue  # a decimal comma, or an interval
        if leading.intersection(others) or (others and first in alone and re.search(r"[;|]|^\[", name)):
            return name
    return None


def _is_quantity(counts: pd.Series) -> bool:
    if len(counts) < FEWEST_QUANTITIES or all(re.fullmatch(STARS, name) for name in counts.index):
        return False
    whole, many = _whole_numbers(counts), len(counts) > MANY_CLASSES
    if len(whole) < 0.9 * len(counts):
        are_ranges = any(re.fullmatch(RANGE, name) for name in counts.index)
        return many or len(counts) > counts.sum() / 2 or not are_ranges
    # Classes are numbered, or have a few scattered codes that all come often.
    rare = (counts <= 2).mean()
    if whole[-1] - whole[0] < 1.1 * len(whole):
        return many and not (_are_numbered(whole) and rare < 0.25)
    return many and not (rare < 0.05 and len(counts) <= 100)


def _are_numbers(counts: pd.Series) -> bool:
    return sum(bool(re.fullmatch(QUANTITY, name)) for name in counts.index) >= 0.9 * len(counts)


def _whole_numbers(counts: pd.Series) -> list[int]:
    keys = map(class_key, counts.index)
    return sorted(int(key) for key in keys if re.fullmatch(r"-?\d{1,18}", key))


def _are_numbered(whole: list[int]) -> bool:
    """From 0, 1 or 101, with few left out."""
    return whole[0] % 100 <= 1 and whole[-1] - whole[0] < 1.1 * len(whole)
