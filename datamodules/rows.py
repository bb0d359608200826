"""What a `Domain` returns, and what a scenario does with it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from shiftlab.data.errors import InputError
from shiftlab.data.rows import Inputs, Rows, RowSource

__all__ = ["Rows", "concatenate", "require_finite"]


def concatenate(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    inputs = [part.inputs for part in parts]
    if any(isinstance(each, RowSource) for each in inputs):
        joined: Inputs = RowSource.joining(inputs)
    else:
        joined = sparse.vstack(inputs, format="csr") if sparse.issparse(inputs[0]) else np.concatenate(inputs)
    return Rows(joined, np.concatenate([part.labels for part in parts]))


def require_finite(rows: Rows, name: str) -> None:
    totals = np.asarray(rows.inputs.reshape(len(rows), -1).sum(axis=1, dtype=np.float64))
    if len(bad := np.flatnonzero(~np.isfinite(totals))):
        row = bad[0] + 1 if rows.names is None else rows.names[bad[0]]
        raise InputError(f"{name} has NaN or infinite values in {len(bad)} rows, first in row {row}")
