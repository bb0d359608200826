"""Inputs held on the device in their compact type, and taken by index. Mapped files stay on disk."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from shiftlab.data.errors import require_room
from shiftlab.data.rows import Inputs, RowSource


class DeviceRows:
    def __init__(self, inputs: Inputs, device: torch.device, sparse_batches: bool = False) -> None:
        self.sparse_batches = sparse_batches
        self.shape = inputs.shape
        self.device = device
        self.starts: Tensor | None = None
        self.mapped = inputs if isinstance(inputs, RowSource) else None
        if self.mapped is not None:
            return
        if sparse.issparse(inputs):
            inputs.sum_duplicates()
            self.starts = torch.as_tensor(inputs.indptr, dtype=torch.int64, device=device)
            self.columns = torch.as_tensor(inputs.indices, device=device)
            inputs = inputs.data
        self.values = torch.as_tensor(np.require(inputs, requirements=["C", "W"]), device=device)

    def __getitem__(self, rows: Tensor) -> Tensor:
        """All the rows in order come without a copy."""
        if self.mapped is not None:
            return torch.as_tensor(self.mapped[rows.cpu().numpy()], device=self.device)
        rows = rows.to(self.device)
        if self.starts is None:
            whole = len(rows) == len(self.values) and torch.equal(
                rows, torch.arange(len(rows), device=self.device)
            )
            return self.values if whole else self.values.index_select(0, rows)
        starts = self.starts[rows]
        lengths = self.starts[rows + 1] - starts
        owners = torch.repeat_interleave(lengths)
        entries = (
            torch.arange(len(owners), device=self.device) + (starts - lengths.cumsum(0) + lengths)[owners]
        )
        batch = torch.sparse_coo_tensor(
            torch.stack([owners, self.columns[entries].long()]),
            self.values[entries],
            (len(rows), self.shape[1]),
            is_coalesced=True,
            check_invariants=False,
        )
        if self.sparse_batches:
            return batch
        require_room(*batch.shape)
        return batch.to_dense()
