"""Why a row got its prediction: each input's Shapley value, by sampling (Štrumbelj and Kononenko 2014).

A usual row is turned into the given one, an input at a time, and each input is credited with the change that
it makes. So the effects add up to the row's distance from the usual rows' mean prediction. The usual rows are
made up from the model's summaries, and so are the same for every batch.
"""

from typing import Any

import numpy as np
import pandas as pd

from shiftlab.data.errors import InputError, require_count, setting
from shiftlab.data.rows import Inputs, Span, dense
from shiftlab.saved_model.model import SavedModel

USUAL_ROWS, MOST_INPUTS, PIECE_CELLS = 8, 30, 4_000_000
OTHER_INPUTS, OTHER_MODELS = "the other inputs", "the model in use"


class Explainer:
    def __init__(self, model: SavedModel) -> None:
        if model.baseline is None or len(model.input_shape) > 1 or model.outputs == "scores":
            raise InputError(
                f"{setting('reasons')} needs a model that shiftlab adapt has made, "
                "from a table and for at least ten rows"
            )
        self.model, width, random = model, model.input_shape[0], np.random.default_rng(0)
        spans, shapes = model.step.spans(width - model.score_columns), model.baseline["target"]["columns"]
        self.usual = np.zeros((USUAL_ROWS, width), np.float32)
        for span, shape in zip(spans, shapes, strict=True):
            self.usual[:, span.columns] = random.permutation(_usual_values(span, shape))
        self.usual[:, width - model.score_columns :] = model.baseline.get("usual_scores", 0)
        self.names, owners = _owners(spans, model.baseline["leanings"], width)
        # Each order is also taken backwards, which evens out what depends on it.
        turns = [random.permutation(len(self.names)) for _ in range(USUAL_ROWS // 2)]
        self.turns = np.array([*turns, *(len(self.names) - 1 - each for each in turns)])
        self.is_given = self.turns[:, None, owners] < np.arange(len(self.names) + 1)[:, None]
        """(usual rows, steps, columns): whether a column has the given row's value by then."""

    def effects(self, rows: Inputs) -> np.ndarray:
        """(rows, inputs), in the order of `names`."""
        size = max(1, PIECE_CELLS // self.is_given.size)
        return np.concatenate(
            [self._effects(dense(rows[at : at + size])) for at in range(0, rows.shape[0], size)]
        )

    def reasons(self, rows: Inputs, count: int) -> pd.DataFrame:
        """The largest effects first, whether they raise or lower."""
        require_count(setting("reasons"), count, 1)
        effects, columns = self.effects(rows), {}
        order = np.argsort(-np.abs(effects), 1, kind="stable")
        for rank, inputs in enumerate(order.T[:count], 1):
            columns[f"reason_{rank}"] = np.array(self.names, object)[inputs]
            columns[f"effect_{rank}"] = effects[np.arange(len(effects)), inputs]
        return pd.DataFrame(columns)

    def _effects(self, rows: np.ndarray) -> np.ndarray:
        label, steps = self.model.label, np.where(self.is_given, rows[:, None, None], self.usual[:, None])
        named = label.decide(self.model.row_scores(rows)).repeat(steps.shape[1] * steps.shape[2])
        outcomes = label.outcome(self.model.row_scores(steps.reshape(-1, steps.shape[-1])), named)
        changes = np.diff(outcomes.reshape(steps.shape[:3]), axis=2)
        return np.take_along_axis(changes, self.turns[None], 2).mean(1)


def _usual_values(span: Span, shape: dict[str, Any]) -> np.ndarray:
    """(usual rows, the span's width), spread evenly over what the column held."""
    quantiles = (np.arange(USUAL_ROWS) + 0.5) / USUAL_ROWS
    if span.kind == "whole":
        return np.tile(shape["mean"], (USUAL_ROWS, 1))
    if span.kind == "category":
        chosen = np.searchsorted(np.cumsum(shape["shares"]), quantiles * sum(shape["shares"]))
        return np.array([*shape["values"], -1])[chosen, None] == np.arange(span.width)
    slices = np.array(shape["slices"])
    return shape["center"] + shape["spread"] * slices[(quantiles * len(slices)).astype(int)]


def _owners(spans: list[Span], leanings: list[float], width: int) -> tuple[list[str], np.ndarray]:
    """The inputs' names, and which of them each column belongs to. Those that matter least count as one."""
    names, owners = list[str](), np.full(width, -1)
    for rank, at in enumerate(np.argsort(-np.array(leanings), kind="stable")):
        if rank <= MOST_INPUTS:
            names.append(spans[at].name if rank < MOST_INPUTS else OTHER_INPUTS)
        owners[spans[at].columns] = len(names) - 1
        if spans[at].flag is not None:
            owners[spans[at].flag] = len(names) - 1
    if (owners < 0).any():  # what is left are the scores of models that it corrects
        owners[owners < 0] = len(names)
        names.append(OTHER_MODELS)
    return names, owners
