"""Text as weighted word counts, or as a pretrained network's embeddings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import regex
from scipy import sparse

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Raw
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.rows import Block, Inputs
from shiftlab.datamodules.store import Store, folder_checksum
from shiftlab.datamodules.tables.table import listed
from shiftlab.datamodules.tables.words import WORD
from shiftlab.models.sentences import embed_texts

VOCABULARY = 5000


@dataclass(frozen=True)
class TfIdf(Step):
    kind = "tfidf"
    columns: list[str]
    vocabulary: list[str]
    idf: list[float]
    word_pattern: str
    """What counts as a word, for the library `regex`."""

    @classmethod
    def fit(cls, raws: Sequence[Raw], columns: list[str]) -> Self:
        documents = [text for raw in raws for text in texts(raw, columns)]
        counter = _counter(WORD.pattern, binary=True, min_df=2)
        try:
            frequencies = np.asarray(counter.fit_transform(documents).sum(0), float)[0]
        except ValueError as error:
            raise InputError(f"No word occurs in two rows of '{columns[0]}' in {raws[0].path}") from error
        # Its own `max_features` breaks ties in a way that differs between machines.
        kept = np.sort(np.argsort(-frequencies, kind="stable")[:VOCABULARY])
        idf = np.log((1 + len(documents)) / (1 + frequencies[kept])) + 1
        terms = counter.get_feature_names_out()[kept].tolist()
        return cls(columns, terms, (idf / idf.mean()).round(6).tolist(), WORD.pattern)

    def apply(self, raw: Raw) -> Inputs:
        """Counts times idf. The network takes the logarithm."""
        counter = _counter(self.word_pattern, vocabulary=self.vocabulary)
        counts = sparse.csr_array(counter.transform(texts(raw, self.columns)))
        counts.data *= np.array(self.idf, np.float32)[counts.indices]
        return counts

    def knows_a_word_of(self, documents: Iterable[str]) -> list[bool]:
        known, split = set(self.vocabulary), regex.compile(self.word_pattern).findall
        return [not known.isdisjoint(split(text.lower())) for text in documents]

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
    most_parts: int | None = None
    """Of a long text. The model reads as much of each part as it can."""
    checksum: str | None = None
    """Of a model that is a folder."""

    @classmethod
    def fit(cls, name: str, columns: list[str]) -> Self:
        """The E5 models were trained with a prompt, which their files do not state."""
        is_e5 = re.search(r"(^|[/-])e5-", name) is not None and "instruct" not in name
        return cls(name, columns, "query: " if is_e5 else "", checksum=folder_checksum(Path(name)))

    def apply(self, raw: Raw) -> np.ndarray:
        if self.checksum is not None and folder_checksum(Path(self.name)) not in (self.checksum, None):
            raise InputError(f"The text model in {self.name} has changed since the training; train again")
        return embed_texts(self.name, texts(raw, self.columns), self.prompt, self.most_parts)

    def apply_cached(self, raw: Raw, store: Store) -> np.ndarray:
        key = [texts(raw, self.columns), self.to_json()]
        return store.cached("own", key, lambda: {"inputs": self.apply(raw)})["inputs"]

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


def _counter(word_pattern: str, **options: Any) -> Any:
    """Of words, and pairs of words."""
    from sklearn.feature_extraction.text import CountVectorizer

    split = regex.compile(word_pattern).findall
    return CountVectorizer(
        ngram_range=(1, 2), tokenizer=split, token_pattern=None, dtype=np.float32, **options
    )
