"""Text as weighted word counts, or as a pretrained network's embeddings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import Block, DataError, Inputs
from shiftlab.datamodules.store import Store, folder_checksum
from shiftlab.datamodules.tables.table import listed
from shiftlab.datamodules.words import words

VOCABULARY = 5000


@dataclass(frozen=True)
class TfIdf(Step):
    kind = "tfidf"
    columns: list[str]
    vocabulary: list[str]
    idf: list[float]
    every_script: bool = False
    """Models of release 0.2 split words at every mark, and not at all in scripts without spaces."""

    @classmethod
    def fit(cls, raws: Sequence[Raw], columns: list[str]) -> Self:
        documents = [text for raw in raws for text in texts(raw, columns)]
        terms = _commonest_terms(documents)
        if not terms:
            raise DataError(f"No word occurs in two rows of '{columns[0]}' in {raws[0].path}")
        idf = np.log((1 + len(documents)) / (1 + np.array([*terms.values()], np.float64))) + 1
        return cls(columns, list(terms), (idf / idf.mean()).round(6).tolist(), every_script=True)

    def apply(self, raw: Raw, embed: Embed) -> Inputs:
        """Counts times idf. The network takes the logarithm."""
        from sklearn.feature_extraction.text import CountVectorizer

        split = words if self.every_script else re.compile(r"\b\w+\b").findall
        options: dict[str, Any] = {"tokenizer": split, "token_pattern": None, "dtype": np.float32}
        counter = CountVectorizer(ngram_range=(1, 2), vocabulary=self.vocabulary, **options)
        counts = sparse.csr_array(counter.transform(texts(raw, self.columns)))
        counts.data *= np.array(self.idf, np.float32)[counts.indices]
        return counts

    def needed_columns(self) -> list[str]:
        return self.columns

    def describe(self) -> str:
        return f"the text of {listed(self.columns)}, as tf-idf of {len(self.vocabulary):,} terms"


@dataclass(frozen=True)
class Sentences(Step):
    kind = "sentences"
    name: str
    columns: list[str]
    prompt: str = ""
    pool_long: bool = False
    checksum: str | None = None
    """Of a model that is a folder."""

    @classmethod
    def fit(cls, name: str, columns: list[str], whole_texts: bool) -> Self:
        """The E5 models were trained with a prompt, which their files do not state."""
        is_e5 = re.search(r"(^|[/-])e5-", name) is not None and "instruct" not in name
        return cls(
            name,
            columns,
            "query: " if is_e5 and whole_texts else "",
            whole_texts,
            folder_checksum(Path(name)),
        )

    def apply(self, raw: Raw, embed: Embed) -> np.ndarray:
        if self.checksum is not None and folder_checksum(Path(self.name)) not in (self.checksum, None):
            raise DataError(f"The text model in {self.name} has changed since the training; train again")
        return np.concatenate(list(embed(self.to_json(), texts(raw, self.columns), len(raw))))

    def apply_cached(self, raw: Raw, embed: Embed, store: Store) -> np.ndarray:
        key = [texts(raw, self.columns), self.to_json()]
        return store.cached("own", key, lambda: {"inputs": self.apply(raw, embed)})["inputs"]

    def needed_columns(self) -> list[str]:
        return self.columns

    def blocks(self, width: int) -> tuple[Block, ...]:
        return (Block("embedding", width),)

    def describe(self) -> str:
        name = self.name if self.checksum is None else Path(self.name).name
        return f"the text of {listed(self.columns)}, as the embeddings of {name}"


def texts(raw: Raw, columns: Sequence[str]) -> list[str]:
    table = raw.require_table()
    parts = (table.text(table.require(name)).str.normalize("NFC") for name in columns)
    return [" ".join(" ".join(cells).split()) for cells in zip(*parts, strict=True)]


def _commonest_terms(documents: list[str]) -> dict[str, int]:
    """Words and pairs of words in alphabetical order, each with the number of documents that hold it.

    Pairs are counted as numbers. Millions of them occur once, and only the few common ones get a name.
    """
    numbering: defaultdict[str, int] = defaultdict(count(1).__next__)
    found = []
    for document in documents:
        codes = [numbering[word] for word in words(document.lower())]
        terms = {*codes, *(first << 32 | second for first, second in pairwise(codes))}
        found.append(np.fromiter(terms, np.int64, len(terms)))
    every, frequencies = np.unique(np.concatenate(found), return_counts=True)
    common = frequencies >= max(2, np.sort(frequencies)[-VOCABULARY:].min(initial=len(documents)))
    names = ["", *numbering]
    named = {
        f"{names[term >> 32]} {names[term & 0xFFFFFFFF]}".lstrip(): frequency
        for term, frequency in zip(every[common].tolist(), frequencies[common].tolist(), strict=True)
    }
    return {
        term: named[term]
        for term in sorted(sorted(named, key=lambda term: (-named[term], term))[:VOCABULARY])
    }
