"""The LightningDataModule that holds its rows on the device."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor

from shiftlab.datamodules.contract import Batch, Part
from shiftlab.datamodules.device_rows import DeviceRows
from shiftlab.datamodules.ranges import require_choice, require_count
from shiftlab.datamodules.rows import UNLABELED, concatenate
from shiftlab.datamodules.splitting.split import TrainingData

POOLS = ("source", "target", "labeled", "pseudo", "oracle")
PART_SETTINGS = ("pools", "rows", "balanced", "even_pools", "optional")
Layout = Mapping[str, Mapping[str, Any]]


@dataclass
class Loader:
    length: int
    batch: Callable[[int], Batch]

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        return map(self.batch, range(self.length))


class InMemoryDataModule(LightningDataModule):
    """Each named part of a batch draws `rows` rows (or `all`) from the union of its `pools`.

    With `even_pools`, each pool gives as many of them, whatever its size.
    Step 0 has `pretrain_iterations`, and on top of them the iterations of `pretrain_steps` later steps.
    The order depends on the seed and the step alone, so a resumed run sees the same batches. A part is always
    full: it runs on into the next shuffle, so batch normalisation never meets a last batch of one row.
    """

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
    ) -> None:
        super().__init__()
        self.data = data
        self.seed = seed
        self.sparse_batches = sparse_batches
        self.later = (batches, iterations)
        self.first = (
            pretrain_batches or batches,
            iterations if pretrain_iterations is None else pretrain_iterations,
        )
        for layout, count in (self.first, self.later):
            require_count("iterations", count, 1)
            for name, part in layout.items():
                if part["rows"] != "all":
                    require_count(
                        f"The batch size of '{name}'", part["rows"], 0 if part.get("optional") else 2
                    )
                for key in part:
                    require_choice(f"setting of the batch part '{name}'", key, PART_SETTINGS)
                for flag in ("balanced", "even_pools"):
                    require_choice(flag, part.get(flag, False), (False, True))
                for pool in part["pools"]:
                    require_choice("pool", pool, POOLS)
        require_count("pretrain_steps", pretrain_steps)
        self.first = (self.first[0], self.first[1] + pretrain_steps * iterations)
        self.pseudo_rows = self.pseudo_labels = torch.zeros(0, dtype=torch.int64)
        self.first_step = 0

    def setup(self, stage: str) -> None:
        device = self.trainer.strategy.root_device if self.trainer else torch.device("cpu")
        held = {"target": self.data.target, "source": self.data.source, "oracle": self.data.oracle}
        self.pools: dict[str, tuple[Tensor, Tensor]] = {}
        start = 0
        for name, rows in held.items():
            labels = torch.zeros(0, dtype=torch.int64) if rows is None else torch.tensor(rows.labels).long()
            self.pools[name] = (torch.arange(start, start + len(labels)), labels)
            start += len(labels)
        target_rows, granted = self.pools["target"]
        self.pools["labeled"] = (target_rows[granted != UNLABELED], granted[granted != UNLABELED])
        joined = concatenate([rows for rows in held.values() if rows is not None])
        self.inputs = DeviceRows(joined.inputs, device, self.sparse_batches)
        scores = self.data.teacher_scores
        self.teacher_scores = None if scores is None else torch.as_tensor(scores, device=device)

    @property
    def target_count(self) -> int:
        return len(self.data.target)

    @property
    def granted_labels(self) -> Tensor:
        return self.pools["target"][1]

    def source_shares(self, class_count: int) -> Tensor:
        labels = self.pools["source"][1]
        return labels.bincount(minlength=class_count).double() / len(labels)

    def target_inputs(self, rows: Tensor) -> Tensor:
        return self.inputs[rows]

    def set_pseudo_labels(self, rows: Tensor, labels: Tensor) -> None:
        self.pseudo_rows, self.pseudo_labels = rows.cpu(), labels.cpu()

    def train_dataloader(self) -> Loader:
        # On resuming, Lightning asks for the loader before it counts the saved epoch as done.
        return self.loader(max(self.trainer.current_epoch if self.trainer else 0, self.first_step))

    def loader(self, step: int) -> Loader:
        layout, iterations = self.later if step else self.first
        pools = {**self.pools, "pseudo": (self.pseudo_rows, self.pseudo_labels)}
        plans = {}
        for name, part in layout.items():
            chosen = [pools[pool] for pool in part["pools"]]
            rows, labels = (torch.cat(column) for column in zip(*chosen, strict=True))
            if not len(rows) or not part["rows"]:
                continue
            random = np.random.default_rng([self.seed, step, *name.encode()])
            groups = [len(each) for each, _ in chosen if len(each)] if part.get("even_pools") else [len(rows)]
            order = _grouped_order(labels.numpy(), groups, part, iterations, random)
            taught = self.teacher_scores is not None and not {"source", "oracle"} & set(part["pools"])
            plans[name] = (rows[order].to(self.inputs.device), labels[order].to(self.inputs.device), taught)

        def batch(index: int) -> Batch:
            return {
                name: Part(
                    self.inputs[rows[index]], labels[index], self._scores(rows[index]) if taught else None
                )
                for name, (rows, labels, taught) in plans.items()
            }

        return Loader(iterations, batch)

    def _scores(self, rows: Tensor) -> Tensor:
        assert self.teacher_scores is not None
        return self.teacher_scores[rows]

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch

    def state_dict(self) -> dict[str, Any]:
        assert self.trainer is not None
        return {
            "rows": self.pseudo_rows,
            "labels": self.pseudo_labels,
            "step": self.trainer.current_epoch + 1,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.set_pseudo_labels(state_dict["rows"], state_dict["labels"])
        self.first_step = state_dict["step"]


def _grouped_order(
    labels: np.ndarray,
    groups: list[int],
    part: Mapping[str, Any],
    iterations: int,
    random: np.random.Generator,
) -> Tensor:
    """Each batch takes as many rows from each group. `groups` holds the lengths of consecutive stretches."""
    size = part["rows"] if part["rows"] == "all" else -(-part["rows"] // len(groups))
    orders = [
        start + _order(labels[start : start + length], size, iterations, part.get("balanced", False), random)
        for start, length in zip(accumulate(groups, initial=0), groups, strict=False)
    ]
    return torch.cat(orders, 1) if len(orders) > 1 else orders[0]


def _order(
    labels: np.ndarray, size: Any, iterations: int, balanced: bool, random: np.random.Generator
) -> Tensor:
    """Positions in the pool, of shape (iterations, batch size)."""
    count = len(labels)
    if size == "all":
        return torch.arange(count).expand(iterations, count)
    size = min(size, count)
    if balanced:
        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        return torch.from_numpy(
            random.choice(count, (iterations, size), p=1 / (counts[classes] * len(counts)))
        )
    shuffles = [random.permutation(count) for _ in range(-(-iterations * size // count))]
    return torch.from_numpy(np.concatenate(shuffles)[: iterations * size].reshape(iterations, size))
