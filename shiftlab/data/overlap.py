"""Rows of the target that are also rows of the source, and so say nothing of a model's worth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import pdtrc

from shiftlab.data.formats.image_lists import pictures_of
from shiftlab.data.images.survey import picture_checksum
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Inputs, Rows, dense, spread
from shiftlab.data.steps import Step
from shiftlab.data.steps.images import ImageStep
from shiftlab.data.steps.text import Sentences, TfIdf, texts

PIECE_CELLS = 5_000_000
SAMPLE_ROWS, SAMPLE_COLUMNS = 2000, 200
FEWEST_MATCHES = 5
DECIMALS = 4
"""Of prepared numbers, which are about 1 in size. Another file format may round them in another way."""


def also_in_source(rows: Rows, source: Rows) -> np.ndarray:
    """Whether each row is one of the source's. None is, if chance explains the matches.

    Rows of a few coarse columns coincide all the time. The source shows how often: by Good and Turing's
    estimate, a new row meets one of its single rows as often as its own rows come in pairs.
    """
    own, known = _keys(rows), pd.Series(_keys(source)).value_counts()
    counts = known.reindex(own, fill_value=0).to_numpy()
    if not (matches := int((counts == 1).sum())):
        return np.zeros(len(rows), bool)
    chance = max(2 * (known == 2).sum() / len(source), min(1, len(source) * _coincidence(source)))
    # A shifted target may crowd where the source's rows are dense, hence the factor.
    is_chance = pdtrc(matches - 1, min(3 * chance, (1 + chance) / 2) * len(rows)) > 0.001
    # A source with real duplicates looks coarse, but chance would also give many matches of half a row.
    if is_chance and source.digests is None and (known == 1).sum() > len(source) / 2:
        is_chance = (
            matches < FEWEST_MATCHES
            or _half_matches(rows.take(np.flatnonzero(counts == 0)), source) > matches / 5
        )
    return (counts > 0) & (not is_chance)


def _half_matches(rows: Rows, source: Rows) -> int:
    """How many rows agree with one of the source's in every second column."""
    halves = [np.arange(start, source.inputs.shape[1], 2) for start in range(min(2, source.inputs.shape[1]))]
    if not len(rows) or len(halves) < 2:
        return len(source)
    return max(
        np.isin(_digests(rows.inputs[:, half]), _digests(source.inputs[:, half])).sum() for half in halves
    )


def with_digests(rows: Rows, step: Step, raws: Sequence[Raw]) -> Rows:
    """Texts and images count by their content: a network's numbers for them vary with their batch."""

    def of(part: Step, raw: Raw) -> np.ndarray:
        if isinstance(part, ImageStep):
            return pd.util.hash_array(
                np.array(list(map(picture_checksum, pictures_of(raw, part.column))), object)
            )
        if isinstance(part, TfIdf | Sentences):
            return pd.util.hash_array(np.array(texts(raw, part.columns), object))
        return _digests(part.apply(raw))

    parts = step.parts
    if not any(isinstance(part, ImageStep | TfIdf | Sentences) for part in parts):
        return rows
    return replace(
        rows, digests=np.concatenate([np.sum([of(part, raw) for part in parts], 0) for raw in raws])
    )


def _keys(rows: Rows) -> np.ndarray:
    return _digests(rows.inputs) if rows.digests is None else rows.digests


def _digests(inputs: Inputs) -> np.ndarray:
    count, width = inputs.shape
    weights = 2 * np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) + 1
    step = count if sparse.issparse(inputs) else max(1, PIECE_CELLS // width)
    pieces = (inputs[at : at + step].astype(np.float64) * 10**DECIMALS for at in range(0, count, step))
    # These sums wrap around, and so are exact.
    return np.concatenate([piece.astype(np.int64).astype(np.uint64) @ weights for piece in pieces])


def _coincidence(source: Rows) -> float:
    """How likely two rows would be equal, if their columns had nothing to do with each other."""
    if source.digests is not None or sparse.issparse(source.inputs):
        return 0.0
    sample = dense(source.inputs[np.sort(spread(len(source), SAMPLE_ROWS))])
    count = len(sample)
    pairs = [
        (np.square(np.unique(column, return_counts=True)[1]).sum() - count + 1) / count**2
        for column in sample.T[:SAMPLE_COLUMNS]
    ]
    return float(np.prod(pairs))
