"""The LightningDataModule that holds a scenario's rows on the device."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from shiftlab.data.errors import require_count
from shiftlab.data.rows import Rows, dense
from shiftlab.datamodules.contract import Batch, Layout, Part
from shiftlab.datamodules.device_rows import DeviceRows
from shiftlab.datamodules.held_out import HeldOutRows
from shiftlab.datamodules.pools import Drawn, Loader, Phase, PoolsDataModule
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models.inference import chunk_rows


class InMemoryDataModule(PoolsDataModule):
    """Step 0 has `pretrain_iterations`, and on top of them the iterations of `pretrain_steps` later steps."""

    def __init__(
        self,
        data: TrainingData,
        seed: int,
        batches: Layout,
        iterations: int = 1,
        pretrain_batches: Layout | None = None,
        pretrain_iterations: int | None = None,
        sparse_batches: bool = False,
        pretrain_steps: int = 0,
        held_out: HeldOutRows | None = None,
    ) -> None:
        super().__init__(seed)
        self.data = data
        self.sparse_batches = sparse_batches
        self.held_out = held_out or HeldOutRows()
        first = Phase(
            pretrain_batches or batches, iterations if pretrain_iterations is None else pretrain_iterations
        )
        self.set_phases(first, Phase(batches, iterations))
        require_count("pretrain_steps", pretrain_steps)
        self.first = first._replace(iterations=first.iterations + pretrain_steps * iterations)

    def setup(self, stage: str) -> None:
        if stage != "fit":
            return
        named = {"target": self.data.target, "source": self.data.source, "oracle": self.data.oracle}
        held = {name: rows for name, rows in named.items() if rows is not None}
        self.begin_fit({name: torch.tensor(rows.labels).long() for name, rows in held.items()})
        self.inputs = DeviceRows(concatenate(list(held.values())).inputs, self.device, self.sparse_batches)
        scores = self.data.teacher_scores
        self.teacher_scores = None if scores is None else torch.as_tensor(scores, device=self.device)

    @property
    def target_validation_rows(self) -> int:
        return len(self.held_out.target_validation or ())

    def target_batches(self, pieces: Sequence[Tensor]) -> Iterator[Tensor]:
        return map(self.inputs.__getitem__, pieces)

    def batches(self, parts: dict[str, Drawn], iterations: int) -> Iterator[Batch]:
        device, scores = self.inputs.device, self.teacher_scores
        placed = {name: (each.rows.to(device), each.labels.to(device)) for name, each in parts.items()}
        for index in range(iterations):
            batch = {}
            for name, (rows, labels) in placed.items():
                taught = scores[rows[index]] if scores is not None and parts[name].is_target else None
                batch[name] = Part(self.inputs[rows[index]], labels[index], taught)
            yield batch

    def val_dataloader(self) -> Loader:
        return self._in_chunks(self._validation)

    def test_dataloader(self) -> Loader:
        if not self.held_out.test:
            raise ValueError("This scenario has no labelled test rows; for your own files, set scenario.test")
        return self._in_chunks({"target_test": self.held_out.test})

    def predict_dataloader(self) -> Loader:
        return self._in_chunks({"target": self.held_out.target or self.data.target})

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch

    @cached_property
    def _validation(self) -> dict[str, Rows]:
        return self.held_out.validation()

    def _in_chunks(self, sets: Mapping[str, Rows]) -> Loader:
        """Those of a saved model, so that the scores round alike."""
        size = chunk_rows(self.data.input_shape)
        starts = [(name, start) for name, rows in sets.items() for start in range(0, len(rows), size)]

        def batches() -> Iterator[Batch]:
            for name, start in starts:
                inputs = np.require(dense(sets[name].inputs[start : start + size]), requirements=["C", "W"])
                labels = torch.tensor(sets[name].labels[start : start + size], device=self.device).long()
                yield {name: Part(torch.as_tensor(inputs, device=self.device), labels)}

        return Loader(len(starts), batches)
