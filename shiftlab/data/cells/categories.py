"""Categories, whatever their case and however yes and no are spelt; and several of them, as in `Bus;Tram`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.data.labels import class_key
from shiftlab.data.table import MISSING, Table, folded, is_list, is_text, remembered

TRUTHS = {
    **dict.fromkeys(
        ("yes", "y", "true", "t", "1", "on", "ja", "j", "wahr", "oui", "vrai", "si", "sí"), "yes"
    ),
    **dict.fromkeys(("sim", "verdadero", "vero", "да", "истина", "是", "はい", "✓", "✔"), "yes"),
    **dict.fromkeys(("no", "n", "false", "f", "0", "off", "nein", "nee", "falsch", "non", "faux"), "no"),
    **dict.fromkeys(("não", "falso", "нет", "ложь", "否", "いいえ", "✗", "✘"), "no"),
}
GAP_WORDS = tuple(word for word in MISSING if word not in ("na", "none"))
SEPARATORS = (";|", ";|,")
"""A comma counts only where nothing else separates, since a choice may have one in it."""
MOST_CHOICES, LONGEST_CHOICE, FEWEST_CELLS = 200, 10, 10
LIST_MARKS = "[]{}'\" "


@remembered
def categories(table: Table, column: int) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's spellings, and each spelling's category; empty for a gap."""
    coded = pc.dictionary_encode(table.cells(column).combine_chunks())
    keys = [
        class_key(unicodedata.normalize("NFKC", cell)).casefold() for cell in coded.dictionary.to_pylist()
    ]
    return np.asarray(coded.indices), ["" if key in GAP_WORDS else key for key in keys]


def says_yes_or_no(keys: Collection[str]) -> bool:
    """A word or two, such as `unknown`, may stand beside them. F beside M, or 1 beside 2, is no answer."""
    answers, others = {TRUTHS[key] for key in keys if key in TRUTHS}, set(keys) - TRUTHS.keys() - {""}
    if not others:
        return bool(answers)
    return (
        len(answers) == 2
        and len(others) <= 2
        and all(len(key) > 1 and not key[0].isdigit() for key in others)
    )


def positions(keys: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """Where each key stands among the known ones, or -1. An exact match wins over another spelling."""
    exact = {key: index for index, key in enumerate(known)}
    if all(key in exact for key in keys):
        return np.array([exact[key] for key in keys], np.int32)
    answers = answers_among(known)
    near = {loose(key, answers): index for key, index in exact.items()}
    return np.array(
        [exact[key] if key in exact else near.get(loose(key, answers), -1) for key in keys], np.int32
    )


def answers_among(known: Collection[str]) -> dict[str, str]:
    return TRUTHS if says_yes_or_no(known) else {}


def loose(key: str, answers: dict[str, str]) -> str:
    key = " ".join(key.split()).removesuffix(".")
    return answers.get(key, key)


def tick_separators(table: Table, column: int) -> str | None:
    """The marks between the ticks, if a few choices come again in many combinations."""
    kind = table.columns[column].type
    if is_list(kind):
        return SEPARATORS[0] if is_text(kind.value_type) else None
    cells = table.sample(column).to_pylist()
    for separators in SEPARATORS:
        if (
            len(cells) < FEWEST_CELLS
            or sum(separators[-1] in cell or ";" in cell for cell in cells) < len(cells) / 20
        ):
            continue
        answers = [_ticked(cell, separators) for cell in set(cells)]
        uses, sizes = Counter(choice for each in answers for choice in each), set(map(len, answers))
        recurring = sum(count for count in uses.values() if count > 1) / max(1, uses.total())
        # Always two parts, as in `Paris, France`, are one name.
        varies = len(sizes) > 1 or "," not in separators
        is_short = np.mean([len(choice.split()) for choice in uses] or [0]) <= LONGEST_CHOICE
        if len(uses) <= min(MOST_CHOICES, len(answers)) and recurring > 0.8 and varies and is_short:
            return separators
    return None


@remembered
def ticks(table: Table, column: int, separators: str) -> tuple[np.ndarray, list[frozenset[str]]]:
    """Each row's position among the column's different answers, and each answer's choices."""
    stored = table.columns[column]
    cells = (
        pc.binary_join(stored.cast(pa.list_(pa.string())), ";").fill_null("")
        if is_list(stored.type)
        else table.cells(column)
    )
    coded = pc.dictionary_encode(cells.combine_chunks())
    return np.asarray(coded.indices), [_ticked(cell, separators) for cell in coded.dictionary.to_pylist()]


def _ticked(cell: str, separators: str) -> frozenset[str]:
    choices = frozenset(
        folded(each.strip(LIST_MARKS)) for each in re.split(f"[{re.escape(separators)}]", cell)
    )
    return choices - (set(MISSING) - {"none"})
