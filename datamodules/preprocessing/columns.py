"""A table's numbers and categories."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from shiftlab.datamodules.labels import class_key
from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import Block
from shiftlab.datamodules.tables.roles import Roles
from shiftlab.datamodules.tables.table import MISSING, Table, listed

MOST_CATEGORIES = 200


@dataclass(frozen=True)
class Columns(Step):
    """Standardised numbers with the mean for a gap, then a flag for each gap, then one-hot categories."""

    kind = "columns"
    numeric: list[dict[str, Any]]
    categorical: list[dict[str, Any]]

    @classmethod
    def fit(cls, raws: Sequence[Raw], roles: Roles, flag_every_gap: bool = False) -> Self:
        """Without `flag_every_gap`, only the columns that have a gap in these files get a flag."""
        tables = [raw.require_table() for raw in raws]
        numeric, categorical = [], []
        for name in roles.numeric:
            values = np.concatenate([table.numbers(table.require(name)) for table in tables])
            mean, scale = float(np.nanmean(values)), float(np.nanstd(values))
            scale = scale if scale > 1e-12 * abs(mean) else 1.0
            flagged = flag_every_gap or bool(np.isnan(values).any())
            numeric.append({"name": name, "mean": mean, "scale": scale, "flag_missing": flagged})
        for name in roles.categorical:
            counts = pd.concat([categories(table, name) for table in tables]).value_counts().sort_index()
            categorical.append({"name": name, "values": sorted(counts.nlargest(MOST_CATEGORIES).index)})
        return cls(numeric, categorical)

    def apply(self, raw: Raw, embed: Embed) -> np.ndarray:
        table = raw.require_table()
        rows = np.zeros((len(table), sum(block.width for block in self.blocks(0))), np.float32)
        position = len(self.numeric)
        for index, column in enumerate(self.numeric):
            values = table.numbers(table.require(column["name"]))
            rows[:, index] = np.nan_to_num((values - column["mean"]) / column["scale"])
            if column["flag_missing"]:
                rows[:, position] = np.isnan(values)
                position += 1
        for column in self.categorical:
            codes = pd.Index(column["values"]).get_indexer(categories(table, column["name"]))
            rows[codes >= 0, position + codes[codes >= 0]] = 1
            position += len(column["values"])
        return rows

    def needed_columns(self) -> list[str]:
        return [column["name"] for column in (*self.numeric, *self.categorical)]

    def blocks(self, width: int) -> tuple[Block, ...]:
        flagged = tuple(index for index, column in enumerate(self.numeric) if column["flag_missing"])
        categories = (Block("category", len(column["values"])) for column in self.categorical)
        return (Block("numbers", len(self.numeric)), Block("gaps", len(flagged), flagged), *categories)

    def describe(self) -> str:
        kinds = {"numeric": self.numeric, "categorical": self.categorical}
        return "; ".join(
            f"{kind} columns {listed([column['name'] for column in columns])}"
            for kind, columns in kinds.items()
            if columns
        )


def categories(table: Table, name: str) -> pd.Series:
    """Whatever their case; every way of writing "missing" is one category."""
    cells = table.text(table.require(name))
    keys = {cell: class_key(unicodedata.normalize("NFKC", cell)).casefold() for cell in cells.unique()}
    return cells.map(
        {cell: "" if key in MISSING and key not in ("na", "none") else key for cell, key in keys.items()}
    )
