"""Splitting text into words, in any script."""

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Unlike the standard library's, this \w takes in the vowel signs of Indian scripts.
WORD = regex.compile(rf"(?V1)[[{UNSPACED}]&&\w]\p{{M}}*|[\w--[{UNSPACED}]]+")
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")


def words(text: str) -> list[str]:
    """In a script without spaces each character counts, and pairs of them then stand for most words."""
    return WORD.findall(text)


def word_count(text: str) -> float:
    return len(text.split()) + len(UNSPACED_LETTER.findall(text)) / 2
