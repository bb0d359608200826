"""Each class in words, for a pretrained model: its name, or the phrase that the user gave for it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from shiftlab.data.errors import InputError
from shiftlab.data.formats.tables import WORKBOOKS, read_table
from shiftlab.data.formats.text_files import text_lines
from shiftlab.data.labels import class_key, spelling_key
from shiftlab.data.raw import Origin
from shiftlab.data.reading import Reading
from shiftlab.data.table import folded, listed

EMPTY_WORDS = {"class", "cls", "label", "category", "type", "group", "cluster", "topic"}
HEADINGS = ("class", "label", "name", "category", "code", "id")
QUOTES = "\"' \t"


def class_phrases(class_names: Sequence[str], described: Origin | None) -> list[str] | None:
    """None if most are codes, such as `0` or `class_a`."""
    given = {} if described is None else _given(described, class_names)
    phrases = [given.get(name) or _as_words(name) for name in class_names]
    telling = sum(
        name in given or _says_something(each) for name, each in zip(class_names, phrases, strict=True)
    )
    return phrases if 2 * telling > len(phrases) else None


def _as_words(name: str) -> str:
    return " ".join(re.sub(r"[_/]|(?<=[a-z])(?=[A-Z])", " ", name).lower().split())


def _says_something(phrase: str) -> bool:
    words = set(re.findall(r"[^\W\d]+", phrase)) - EMPTY_WORDS
    return any(len(word) > 2 or not word.isascii() for word in words)


def _given(origin: Origin, class_names: Sequence[str]) -> dict[str, str]:
    exact = {class_key(name): name for name in class_names}
    loose = {spelling_key(name): name for name in class_names}
    found: dict[str, str] = {}
    for index, readings in enumerate(_entries(origin)):
        classes = (exact.get(class_key(name), loose.get(spelling_key(name))) for name, _ in readings)
        fits = [
            (name, " ".join(each[1].split())) for name, each in zip(classes, readings, strict=True) if name
        ]
        if (
            not fits
            and not index
            and folded(readings[0][0]).partition(" ")[0].removesuffix("_name") in HEADINGS
        ):
            continue
        if not fits:
            raise InputError(
                f"{origin}: '{readings[0][0]}' is not a class; write lines such as "
                f"`{class_names[0]}: a phrase`, for any of {listed(list(class_names))}"
            )
        name, phrase = fits[-1]
        if phrase and found.setdefault(name, phrase) != phrase:
            raise InputError(f"{origin}: the class '{name}' has two phrases; keep one")
    if not found:
        raise InputError(f"{origin} describes no class; write a class and its phrase on each line")
    return found


def _entries(origin: Origin) -> list[list[tuple[str, str]]]:
    """Each entry's possible readings as a class and a phrase, since either may hold a separator."""
    if isinstance(origin, Path) and not origin.is_file():
        raise InputError(f"The file of phrases {origin} does not exist")
    if not isinstance(origin, Path) or origin.suffix.lower() in WORKBOOKS:
        table = read_table(origin, list(HEADINGS), Reading())
        if len(table.header) != 2 or folded(table.header[0]) not in HEADINGS:
            raise InputError(f"{origin} must have two columns, under the headings class and phrase")
        return [[pair] for pair in zip(table.text(0), table.text(1), strict=True)]
    try:
        text = "".join(text_lines(origin))
        if origin.suffix.lower() == ".json":
            return [[(name, phrase.strip())] for name, phrase in json.loads(text).items()]
    except UnicodeError as error:
        raise InputError(f"{origin} is not UTF-8 text; save it as that") from error
    except (ValueError, AttributeError) as error:
        raise InputError(f'{origin} must hold JSON such as {{"rust": "a leaf with orange spots"}}') from error
    return [
        [
            (line[: at.start()].strip(QUOTES), line[at.end() :].strip(QUOTES))
            for at in re.finditer(r"[,;:=\t]|$", line)
        ]
        for line in text.splitlines()
        if line.strip(",; \t")
    ]
