"""Text as weighted word counts, or as a pretrained network's embeddings."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
import regex
from scipy import sparse

from shiftlab.data.cache import Cache, digest, folder_checksum
from shiftlab.data.cells.rich import WORD
from shiftlab.data.errors import InputError
from shiftlab.data.raw import Raw
from shiftlab.data.row_cache import cached_rows
from shiftlab.data.rows import Inputs, spread, take
from shiftlab.data.steps import Step
from shiftlab.data.steps.pretrained import Pretrained
from shiftlab.data.table import listed
from shiftlab.models.pretrained.hub import JOINED_LENGTH, model_names
from shiftlab.models.pretrained.sentences import SentenceReader, revision_of
from shiftlab.progress import ProgressBar

VOCABULARY, SAMPLE_TEXTS = 5000, 1000
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_MODEL = f"intfloat/e5-small-v2+{MULTILINGUAL_MODEL}"
FEWEST_ENGLISH_FILLERS = 0.2
"""English prose is 35 to 55% words such as `the` and `of`, and other languages share under 15% of them."""
LETTERS_A_TOKEN, PIECE_LETTERS = 4, 100_000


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
class Sentences(Pretrained):
    kind = "sentences"
    columns: list[str]
    prompts: list[str]
    most_tokens: int | None = None
    most_parts: int | None = None
    """Of a long text. The model reads as much of each part as it can."""
    may_narrow: bool = False
    """Whether it computes in bfloat16 where the hardware has that."""

    @classmethod
    def fit(cls, name: str, columns: list[str], most_tokens: int) -> Self:
        """The E5 models were trained with a prompt, which their files do not state."""
        are_e5 = (re.search(r"(^|[/-])e5-", each) and "instruct" not in each for each in model_names(name))
        return cls(
            name, columns, ["query: " if each else "" for each in are_e5], most_tokens, may_narrow=True
        )

    def facts(self) -> list[tuple[str | None, int]]:
        widths = [reader(["a"]).shape[1] for reader in self._readers()]
        revisions = (folder_checksum(Path(each)) or revision_of(each) for each in model_names(self.name))
        return list(zip(revisions, widths, strict=True))

    def embed_phrases(self, phrases: Sequence[str]) -> np.ndarray:
        return _side_by_side(self._readers(), phrases)

    def apply(self, raw: Raw) -> np.ndarray:
        documents, order = _longest_first(texts(raw, self.columns))
        return np.concatenate(list(self._pieces(documents)))[order]

    def apply_cached(self, raw: Raw, cache: Cache) -> Inputs:
        return self._cached(texts(raw, self.columns), cache)

    def fill_cache(self, raws: Sequence[Raw], cache: Cache) -> None:
        self._cached([text for raw in raws for text in texts(raw, self.columns)], cache)

    def needed_columns(self) -> list[str]:
        return self.columns

    def describe(self) -> str:
        limit = f" (at most {self.most_tokens:,} tokens of each)" if self.most_tokens else ""
        return f"the text of {listed(self.columns)}{limit}, as the embeddings of {self.shown_name}"

    def _cached(self, documents: list[str], cache: Cache) -> Inputs:
        documents, order = _longest_first(documents)
        folder = cache.cache_dir / "text_rows" / digest(list(map(asdict, self._readers())))
        keys = [hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest() for text in documents]
        rows = cached_rows(folder, keys, lambda missing: self._pieces([documents[each] for each in missing]))
        return take(rows, order)

    def _pieces(self, documents: list[str]) -> Iterator[np.ndarray]:
        """The first is small, so that the time of the whole is soon known."""
        readers, most = self._readers(), LETTERS_A_TOKEN * (self.most_tokens or 10**9)
        work = np.cumsum([min(len(text), most) + 4 * LETTERS_A_TOKEN for text in documents])
        ends = np.searchsorted(work, range(PIECE_LETTERS // 8, work[-1], PIECE_LETTERS)) + 1
        with ProgressBar(f"Reading {len(documents):,} texts", work[-1]) as progress:
            for start, end in pairwise(np.unique([0, *ends, len(documents)])):
                yield _side_by_side(readers, documents[start:end])
                progress.reach(work[end - 1])

    def _readers(self) -> list[SentenceReader]:
        from shiftlab.models.precision import reads_in_bfloat16  # planning a run need not wait for torch

        names, is_narrow = model_names(self.name), self.may_narrow and reads_in_bfloat16()
        for name, revision in zip(names, self.revisions, strict=False):
            if revision is not None and folder_checksum(Path(name)) not in (revision, None):
                raise InputError(f"The text model in {name} has changed since the training; train again")
        return [
            SentenceReader(name, revision, prompt, self.most_tokens, self.most_parts, is_narrow)
            for name, revision, prompt in zip_longest(names, self.revisions, self.prompts)
        ]


def text_step(
    seen: Sequence[Raw], training: Sequence[Raw], columns: list[str], model: str, tokens: int
) -> Step:
    if model == "tfidf":
        return TfIdf.fit(seen, columns)
    return Sentences.fit(chosen_text_model(model, training, columns), columns, tokens)


def chosen_text_model(model: str, training: Sequence[Raw], columns: list[str]) -> str:
    if model != "auto":
        return model
    samples = (texts(raw.take(spread(len(raw), SAMPLE_TEXTS)), columns) for raw in training)
    return ENGLISH_MODEL if all(map(is_english, samples)) else MULTILINGUAL_MODEL


def is_english(documents: Sequence[str]) -> bool:
    """Also false if more than a tenth of the texts are mostly in another script."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    sample = [text.lower() for text in documents]
    words = [word for text in sample for word in re.findall(r"[^\W\d_]+", text)]
    letters = ([each.isascii() for each in text if each.isalpha()] for text in sample)
    foreign = sum(2 * sum(each) < len(each) for each in letters)
    fillers = sum(word in ENGLISH_STOP_WORDS for word in words)
    return fillers >= FEWEST_ENGLISH_FILLERS * len(words) and foreign <= len(sample) / 10


def _side_by_side(readers: list[SentenceReader], documents: Sequence[str]) -> np.ndarray:
    parts = [reader(documents) for reader in readers]
    if len(parts) > 1:
        parts = [
            JOINED_LENGTH * each / np.linalg.norm(each, axis=1, keepdims=True).clip(1e-12) for each in parts
        ]
    return np.concatenate(parts, 1)


def _longest_first(documents: list[str]) -> tuple[list[str], np.ndarray]:
    """With each one's new place. Texts of like length share a batch, which then needs little padding."""
    order = np.argsort([-len(text) for text in documents], kind="stable")
    return [documents[each] for each in order], np.argsort(order)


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
