"""The base of shiftlab's DataModules: which rows each part of each batch holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor

from shiftlab.data.errors import require_choice, require_count
from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.contract import Batch, Layout

POOLS = ("source", "target", "labeled", "pseudo", "oracle")
PART_SETTINGS = ("pools", "rows", "balanced", "even_pools", "optional")


@dataclass
class Loader:
    """It is no DataLoader, so Lightning puts no sampler of its own in the place of these batches."""

    length: int
    batches: Callable[[], Iterable[Batch]]

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches())


class Phase(NamedTuple):
    layout: Layout
    iterations: int


class Drawn(NamedTuple):
    """One part of every batch of a step, as (iterations, rows)."""

    rows: Tensor
    """Positions among the target's rows, then the source's, and then an oracle's."""
    labels: Tensor
    is_target: bool


class PoolsDataModule(LightningDataModule, ABC):
    """Each named part of a batch draws `rows` rows (or `all`) from the union of its `pools`.

    With `even_pools`, each pool gives as many of them, whatever its size.
    The order depends on the seed, the step and the rank alone, so a resumed run sees the same batches.
    A part is always full: it runs on into the next shuffle, so batch normalisation never meets a lone row.
    """

    first: Phase
    """Step 0, the pre-training."""
    later: Phase
    teacher_scores: Tensor | None = None

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed = seed
        self.pools: dict[str, tuple[Tensor, Tensor]] = {}
        self.pseudo_rows = self.pseudo_labels = torch.zeros(0, dtype=torch.int64)
        self.step = self.first_step = 0

    @abstractmethod
    def target_batches(self, pieces: Sequence[Tensor]) -> Iterator[Tensor]:
        """The inputs of each piece of the target's rows in turn, on the device."""

    @abstractmethod
    def batches(self, parts: dict[str, Drawn], iterations: int) -> Iterable[Batch]: ...

    def set_phases(self, first: Phase, later: Phase) -> None:
        for layout, iterations in (first, later):
            require_count("iterations", iterations, 1)
            for name, part in layout.items():
                _check_part(name, part)
        self.first, self.later = first, later

    def begin_fit(self, labels: Mapping[str, Tensor]) -> None:
        """`labels` are those of the `target`, the `source` and an `oracle`."""
        start = 0
        for name in ("target", "source", "oracle"):
            own = labels.get(name, torch.zeros(0, dtype=torch.int64))
            self.pools[name] = (torch.arange(start, start + len(own)), own)
            start += len(own)
        target_rows, granted = self.pools["target"]
        self.pools["labeled"] = (target_rows[granted != UNLABELED], granted[granted != UNLABELED])
        if self.trainer is not None:
            # Each step has its own batches, and step 0 its own length.
            self.trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]
            if not self.trainer.current_epoch:  # an earlier fit's labels are not this one's
                self.pseudo_rows = self.pseudo_labels = torch.zeros(0, dtype=torch.int64)
                self.first_step = 0

    @property
    def device(self) -> torch.device:
        return self.trainer.strategy.root_device if self.trainer else torch.device("cpu")

    @property
    def target_count(self) -> int:
        return len(self.granted_labels)

    @property
    def granted_labels(self) -> Tensor:
        return self.pools["target"][1]

    def source_shares(self, class_count: int) -> Tensor:
        labels = self.pools["source"][1]
        return labels.bincount(minlength=class_count).double() / len(labels)

    def target_inputs(self, rows: Tensor) -> Tensor:
        return next(self.target_batches([rows]))

    def set_pseudo_labels(self, rows: Tensor, labels: Tensor) -> None:
        self.pseudo_rows, self.pseudo_labels = rows.cpu(), labels.cpu()

    def train_dataloader(self) -> Loader:
        # On resuming, Lightning asks for the loader before it counts the saved epoch as done.
        return self.loader(max(self.trainer.current_epoch if self.trainer else 0, self.first_step))

    def loader(self, step: int) -> Loader:
        self.step, (layout, iterations) = step, self.later if step else self.first
        pools = {**self.pools, "pseudo": (self.pseudo_rows, self.pseudo_labels)}
        rank = [self.trainer.global_rank] if self.trainer and self.trainer.global_rank else []
        parts = {}
        for name, part in layout.items():
            chosen = [pools[pool] for pool in part["pools"]]
            rows, labels = (torch.cat(column) for column in zip(*chosen, strict=True))
            if not len(rows) or not part["rows"]:
                continue
            random = np.random.default_rng([self.seed, step, *name.encode(), *rank])
            groups = [len(each) for each, _ in chosen if len(each)] if part.get("even_pools") else [len(rows)]
            order = _grouped_order(labels.numpy(), groups, part, iterations, random)
            parts[name] = Drawn(rows[order], labels[order], not {"source", "oracle"} & set(part["pools"]))
        return Loader(iterations, lambda: self.batches(parts, iterations))

    def state_dict(self) -> dict[str, Any]:
        return {
            "rows": self.pseudo_rows,
            "labels": self.pseudo_labels,
            "step": self.step + 1,
            "seed": self.seed,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.set_pseudo_labels(state_dict["rows"], state_dict["labels"])
        self.first_step, self.seed = state_dict["step"], state_dict.get("seed", self.seed)
        self.step = self.first_step - 1


def _check_part(name: str, part: Mapping[str, Any]) -> None:
    if part["rows"] != "all":
        require_count(f"The batch size of '{name}'", part["rows"], 0 if part.get("optional") else 2)
    for key in part:
        require_choice(f"setting of the batch part '{name}'", key, PART_SETTINGS)
    for flag in ("balanced", "even_pools"):
        require_choice(flag, part.get(flag, False), (False, True))
    for pool in part["pools"]:
        require_choice("pool", pool, POOLS)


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
