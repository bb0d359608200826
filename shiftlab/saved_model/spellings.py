"""Patterns that match the cells which shiftlab takes for a category.

ONNX cannot fold a text's case without a locale, but it has RE2's patterns.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from shiftlab.data.cells.categories import GAP_WORDS, LIST_MARKS, answers_among, loose

SPACE = r"[\s\p{Z}]"
VARIED = (
    range(0xA0, 0x400),
    range(0x2000, 0x2190),
    range(0x3200, 0x3400),
    range(0xFB00, 0xFB07),
    range(0xFF00, 0xFFF0),
)
"""Where Unicode has other forms of ASCII's letters that people type, such as ß, ², ½ and full-width ones."""
LONGEST_FORM = 6


def category_patterns(values: Sequence[str]) -> tuple[dict[int, str], dict[int, str]]:
    """By the values' positions, as `positions` finds them. No two of one kind match the same cell.

    The first kind wins. It is for the few values that would lose their own spelling to a similar one.
    """
    answers = answers_among(values)
    near = {loose(value, answers): at for at, value in enumerate(values)}
    exact = {at: _cell(value, False) for at, value in enumerate(values) if near[loose(value, answers)] != at}
    forms = {at: [word for word in answers if answers[word] == key] or [key] for key, at in near.items()}
    spelt = {at: [_cell(each, True) for each in own] for at, own in forms.items()}
    for at, own in spelt.items():
        if values[at].endswith("."):  # the dot may be a part of another character, as in an ellipsis
            own.append(_cell(values[at], False))
    return exact, {at: _either(own) for at, own in spelt.items()}


def one_of(patterns: Iterable[str]) -> str:
    return f"(?i){SPACE}*{_either(patterns)}{SPACE}*"


def tick_pattern(choice: str, separators: str) -> str:
    marks, between = f"(?:[{_escaped(LIST_MARKS)}]|{SPACE})*", f"[{_escaped(separators)}]"
    return f"(?is)(?:.*{between})?{marks}{_spelt(choice, True)}{marks}(?:{between}.*)?"


def _cell(key: str, is_loose: bool) -> str:
    if not key:
        return _either(map(_escaped, [*GAP_WORDS, "."] if is_loose else GAP_WORDS))
    spelt = _spelt(key, is_loose)
    ending = "" if not is_loose else r"\." if key in GAP_WORDS else r"\.?"
    is_whole = re.fullmatch(r"-?(?:0|[1-9][0-9]*)", key)
    return _either([spelt + ending, rf"\+?{spelt}(?:[.,]00?)?"]) if is_whole else spelt + ending


def _spelt(key: str, any_spaces: bool) -> str:
    """It is cut wherever no other form reaches across, since the choices within a piece multiply."""
    pieces, start, reach = [], 0, 0
    for at in range(len(key)):
        sizes = (
            size
            for size in range(2, LONGEST_FORM)
            if at + size <= len(key) and key[at : at + size] in _forms()
        )
        reach = max(reach, at + max(sizes, default=1))
        if reach == at + 1 or at + 1 - start == LONGEST_FORM:
            piece, start = key[start : at + 1], at + 1
            pieces.append(f"{SPACE}+" if any_spaces and piece == " " else _piece(piece))
    return "".join(pieces)


@cache
def _piece(text: str) -> str:
    if not text:
        return ""
    own = {text[0], unicodedata.normalize("NFD", text[0]), *_forms().get(text[0], ())}
    longer = (size for size in range(2, len(text) + 1) if text[:size] in _forms())
    starts = {1: own} | {size: set(_forms()[text[:size]]) for size in longer}
    return _either(
        _either(map(_escaped, sorted(forms))) + _piece(text[size:]) for size, forms in starts.items()
    )


@cache
def _forms() -> dict[str, list[str]]:
    """For a folded text, the single characters that become it."""
    found = defaultdict(list)
    for code in range(0xA0, 0x10000):
        letter = chr(code)
        key = unicodedata.normalize("NFKC", letter).casefold()
        is_typed = not key.isascii() or any(code in each for each in VARIED)
        if is_typed and (key != letter.lower() or len(key) > 1) and " " not in key:
            found[key].append(letter)
    return dict(found)


def _either(patterns: Iterable[str]) -> str:
    first, *others = patterns
    return f"(?:{'|'.join([first, *others])})" if others else first


def _escaped(text: str) -> str:
    return "".join(each if each.isalnum() else f"\\x{{{ord(each):x}}}" for each in text)
