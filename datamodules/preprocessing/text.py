"""Text as weighted word counts, or as a pretrained network's embeddings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import Block, DataError, Inputs
from shiftlab.datamodules.store import Store
from shiftlab.datamodules.tables.table import listed

VOCABULARY = 5000


@dataclass(frozen=True)
class TfIdf(Step):
    kind = "tfidf"
    columns: list[str]
    vocabulary: list[str]
    idf: list[float]

    @classmethod
    def fit(cls, raws: Sequence[Raw], columns: list[str]) -> Self:
        documents = [text for raw in raws for text in texts(raw, columns)]
        counter = _word_counter(binary=True, min_df=2)
        try:
            frequencies = np.asarray(counter.fit_transform(documents).sum(0), np.float64).ravel()
        except ValueError as error:
            raise DataError(f"No word occurs in two rows of '{columns[0]}' in {raws[0].path}") from error
        kept = np.sort(np.argsort(-frequencies, kind="stable")[:VOCABULARY])
        idf = np.log((1 + len(documents)) / (1 + frequencies[kept])) + 1
        return cls(
            columns, counter.get_feature_names_out()[kept].tolist(), (idf / idf.mean()).round(6).tolist()
        )

    def apply(self, raw: Raw, embed: Embed) -> Inputs:
        """Counts times idf. The network takes the logarithm."""
        counts = sparse.csr_array(
            _word_counter(vocabulary=self.vocabulary).transform(texts(raw, self.columns))
        )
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

    @classmethod
    def fit(cls, name: str, columns: list[str], whole_texts: bool) -> Self:
        """The E5 models were trained with a prompt, which their files do not state."""
        is_e5 = re.search(r"(^|[/-])e5-", name) is not None and "instruct" not in name
        return cls(name, columns, "query: " if is_e5 and whole_texts else "", whole_texts)

    def apply(self, raw: Raw, embed: Embed) -> np.ndarray:
        return np.concatenate(list(embed(self.to_json(), texts(raw, self.columns), len(raw))))

    def apply_cached(self, raw: Raw, embed: Embed, store: Store) -> np.ndarray:
        key = [texts(raw, self.columns), self.to_json()]
        return store.cached("own", key, lambda: {"inputs": self.apply(raw, embed)})["inputs"]

    def needed_columns(self) -> list[str]:
        return self.columns

    def blocks(self, width: int) -> tuple[Block, ...]:
        return (Block("embedding", width),)

    def describe(self) -> str:
        return f"the text of {listed(self.columns)}, as the embeddings of {self.name}"


def texts(raw: Raw, columns: Sequence[str]) -> list[str]:
    table = raw.require_table()
    parts = (table.text(table.require(name)).str.normalize("NFC") for name in columns)
    return [" ".join(" ".join(cells).split()) for cells in zip(*parts, strict=True)]


def _word_counter(**options: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(ngram_range=(1, 2), token_pattern=r"(?u)\b\w+\b", dtype=np.float32, **options)
