"""Class names as people write them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from shiftlab.datamodules.errors import InputError, setting
from shiftlab.datamodules.rows import UNLABELED
from shiftlab.datamodules.tables.table import folded, listed, natural_key, trimmed

MOST_CLASSES = 5000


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
