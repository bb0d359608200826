"""Categories, whatever their case, and however yes and no are spelt."""

import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow.compute as pc

from shiftlab.datamodules.tables.labels import class_key
from shiftlab.datamodules.tables.table import MISSING, Table, remembered

TRUTHS = {
    **dict.fromkeys(
        ("yes", "y", "true", "t", "1", "on", "ja", "j", "wahr", "oui", "vrai", "si", "sí"), "yes"
    ),
    **dict.fromkeys(("sim", "verdadero", "vero", "да", "истина", "是", "はい", "✓", "✔"), "yes"),
    **dict.fromkeys(("no", "n", "false", "f", "0", "off", "nein", "nee", "falsch", "non", "faux"), "no"),
    **dict.fromkeys(("não", "falso", "нет", "ложь", "否", "いいえ", "✗", "✘"), "no"),
}
GAP_WORDS = tuple(word for word in MISSING if word not in ("na", "none"))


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
    answers, exact = answers_among(known), {key: index for index, key in enumerate(known)}
    near = {loose(key, answers): index for key, index in exact.items()}
    return np.array(
        [exact[key] if key in exact else near.get(loose(key, answers), -1) for key in keys], np.int32
    )


def answers_among(known: Collection[str]) -> dict[str, str]:
    return TRUTHS if says_yes_or_no(known) else {}


def loose(key: str, answers: dict[str, str]) -> str:
    key = " ".join(key.split()).removesuffix(".")
    return answers.get(key, key)
