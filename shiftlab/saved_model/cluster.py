"""Predicting on a Dask cluster. This process reads and writes, so workers need not see the table's file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shiftlab.data.errors import as_option, spelling
from shiftlab.data.profile.cells import Cells
from shiftlab.data.profile.faults import Review
from shiftlab.data.raw import Raw
from shiftlab.models.libraries import importing
from shiftlab.saved_model.model import Part, SavedModel
from shiftlab.saved_model.prediction_table import prediction_tables

PARTS_A_THREAD = 2
"""One is worked on while the next one travels."""


class Predicted(NamedTuple):
    tables: list[pd.DataFrame]
    columns: dict[str, Cells]
    notes: list[str]


def tables_from_cluster(
    address: str,
    model: SavedModel,
    parts: Iterable[Part],
    reasons: int | None,
    heed: Callable[[Review], None],
) -> Iterator[pd.DataFrame]:
    """What `prediction_tables` gives, in the same order. `heed` gets what is amiss, at the end."""
    profile, notes = model.profile(), list[str]()
    for each in _results(address, model, parts, reasons):
        yield from each.tables
        profile.add_columns(each.columns)
        notes += each.notes
    heed(model.review(profile, notes))


def _results(
    address: str, model: SavedModel, parts: Iterable[Part], reasons: int | None
) -> Iterator[Predicted]:
    with importing("Predicting on a cluster", "dask"):
        import dask
        from distributed import Client

    # Unlike scattered data, a task's arguments stay with the scheduler, which can so repeat a lost task.
    with (
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}),
        Client(address) as client,
    ):
        if not (threads := sum(client.nthreads().values())):
            raise ValueError(f"The Dask scheduler at {address} has no workers; start some with `dask worker`")
        held, waiting = client.submit(_itself, model, pure=False), deque[Any]()
        for part in parts:
            waiting.append(client.submit(_predicted, held, part.raw, part.logits, reasons, pure=False))
            if len(waiting) > PARTS_A_THREAD * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _itself(model: SavedModel) -> SavedModel:
    return model


def _predicted(model: SavedModel, raw: Raw, logits: list[np.ndarray], reasons: int | None) -> Predicted:
    with spelling(as_option), model.reading_on("auto"):
        tables = list(prediction_tables(model, model.prepared(Part(raw, logits)), reasons))
        return Predicted(tables, dict(model.profile().add_cells(raw).columns), raw.all_notes())
