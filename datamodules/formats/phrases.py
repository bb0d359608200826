"""Each class in words, for a pretrained model: its name, or the phrase that the user gave for it."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Origin
from shiftlab.datamodules.formats.tables import read_table
from shiftlab.datamodules.tables.labels import class_key, spelling_key
from shiftlab.datamodules.tables.reading import Reading
from shiftlab.datamodules.tables.table import listed

EMPTY_WORDS = {"class", "cls", "label", "category", "type", "group", "cluster", "topic"}
MAPPINGS = (".json", ".txt", ".yaml", ".yml")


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
    heading, pairs = _pairs(origin, class_names)
    for index, (name, phrase) in enumerate(heading + pairs):
        known, phrase = exact.get(class_key(name), loose.get(spelling_key(name))), " ".join(phrase.split())
        if known is None and index >= len(heading):
            raise InputError(f"{origin}: '{name}' is not a class; choose from {listed(list(class_names))}")
        if known is not None and phrase and found.setdefault(known, phrase) != phrase:
            raise InputError(f"{origin}: the class '{name}' has two phrases; keep one")
    if not found:
        raise InputError(f"{origin} describes no class; write a class and its phrase on each line")
    return found


def _pairs(origin: Origin, class_names: Sequence[str]) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """A table's first line, which may be a heading, and the other entries."""
    if isinstance(origin, Path) and not origin.is_file():
        raise InputError(f"The file of phrases {origin} does not exist")
    if isinstance(origin, Path) and origin.suffix.lower() in MAPPINGS:
        try:
            node = yaml.compose(origin.read_bytes().replace(b"\t", b" "), yaml.BaseLoader)
        except yaml.YAMLError:
            node = None
        pairs = (
            [(key.value, each.value) for key, each in node.value]
            if isinstance(node, yaml.MappingNode)
            else []
        )
        if not pairs or not all(isinstance(each, str) for pair in pairs for each in pair):
            raise InputError(
                f"{origin} must be UTF-8 text with lines such as `rust: a leaf with orange spots`. "
                "Put a phrase in quotes if it holds a colon"
            )
        return [], pairs
    table = read_table(origin, ["class", "label", "name", *class_names], Reading())
    if len(table.header) != 2:
        raise InputError(
            f"{origin} must have two columns, a class and its phrase, and has {len(table.header)}"
        )
    return [(table.header[0], table.header[1])], list(zip(table.text(0), table.text(1), strict=True))
