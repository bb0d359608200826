"""The LightningDataModule for a user's own torch Datasets."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import ConcatDataset, DataLoader, Dataset, Subset, default_collate

from shiftlab.data.errors import require_count, require_number
from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.contract import Batch, Part
from shiftlab.datamodules.pools import Drawn, Loader, Phase, PoolsDataModule

PRETRAINING_PASSES, FEWEST_ITERATIONS = 5, 20
Request = dict[str, tuple[list[int], Tensor | None]]
"""For each part of one batch: its rows, and their labels if the Dataset's own are not wanted."""


class DomainsDataModule(PoolsDataModule):
    """Feeds a shiftlab method from ordinary torch Datasets, which keep their own transforms.

    Each item is `(input, label)`, with labels numbered from 0. A target's item may be the input alone, and
    any label that it has is dropped unread. The source is read once at the start of `fit`, for its labels.

    Args:
        source: The labelled rows. It may be None for a method that has teachers instead, such as `GDSDA`.
        target: The unlabelled rows. `trainer.predict` scores these.
        test: Labelled target rows for `trainer.test`, which gives `target_test_accuracy`.
        labeled: Labelled target rows that the method may learn from, if it takes any.
        validation: Source rows for `source_validation_accuracy`, or the share of `source` to hold out.
        target_validation: Labelled target rows for `target_validation_accuracy`. `trainer.test` then reports
            their number, since whatever was chosen on them has used the target's labels.
        plain_target: The rows of `target` without its random transforms, for labelling and predicting.
        batch_size: The rows of each part of a batch, on each device.
        iterations: The batches of an epoch. By default, they make one pass over the source, and at least 20.
        pretrain_iterations: Those of the first epoch, which is five times as long by default.
        num_workers: As for a DataLoader.
        seed: Of the batches, the transforms and dropout. By default it is torch's own.

    Example:
        >>> from torch.utils.data import TensorDataset
        >>> source = TensorDataset(torch.randn(100, 4), torch.randint(3, (100,)))
        >>> datamodule = DomainsDataModule(source, TensorDataset(torch.randn(50, 4)), batch_size=16)
        >>> datamodule.setup("validate")
        >>> next(iter(datamodule.val_dataloader()))["source_validation"].inputs.shape
        torch.Size([10, 4])
    """

    def __init__(
        self,
        source: Dataset[Any] | None,
        target: Dataset[Any],
        *,
        test: Dataset[Any] | None = None,
        labeled: Dataset[Any] | None = None,
        validation: Dataset[Any] | float = 0.1,
        target_validation: Dataset[Any] | None = None,
        plain_target: Dataset[Any] | None = None,
        batch_size: int = 64,
        iterations: int | None = None,
        pretrain_iterations: int | None = None,
        num_workers: int = 0,
        seed: int | None = None,
    ) -> None:
        super().__init__(torch.initial_seed() % 2**32 if seed is None else seed)
        require_count("batch_size", batch_size, 2)
        require_count("num_workers", num_workers)
        if isinstance(validation, int | float):
            require_number("validation", validation, 0, 0.9)
        if not _length(target) or (plain_target is not None and _length(plain_target) != _length(target)):
            raise ValueError("The target needs rows, and plain_target must have the same ones")
        self.source, self.target, self.test, self.labeled = source, target, test, labeled
        self.validation, self.target_validation = validation, target_validation
        self.plain_target = target if plain_target is None else plain_target
        self.batch_size, self.num_workers = batch_size, num_workers
        self.iterations, self.pretrain_iterations = iterations, pretrain_iterations

    def setup(self, stage: str) -> None:
        if self.trainer is not None:
            self.seed = self.trainer.strategy.broadcast(self.seed)
        source, self.source_validation = self._divided_source()
        if stage != "fit":
            return
        assert self.trainer is not None
        system: Any = self.trainer.lightning_module
        self.rows = _joined(self.target, self.labeled, source)
        self.plain_rows = _joined(self.plain_target, self.labeled)
        hidden = torch.full((_length(self.target),), UNLABELED)
        self.begin_fit(
            {"target": torch.cat([hidden, self._labels(self.labeled)]), "source": self._labels(source)}
        )
        iterations = self.iterations or max(FEWEST_ITERATIONS, math.ceil(_length(source) / self.batch_size))
        first, later = (system.batch_layout(self.batch_size, is_first) for is_first in (True, False))
        if not _length(source) and any("source" in part["pools"] for part in first.values()):
            raise ValueError(f"{type(system).__name__} learns from a source, and this DataModule has none")
        if all(part["rows"] == "all" for part in first.values()):
            self.rows = self.plain_rows
            self.set_phases(Phase(first, 1), Phase(later, 1))
        else:
            pretraining = self.pretrain_iterations or PRETRAINING_PASSES * iterations
            self.set_phases(Phase(first, pretraining), Phase(later, iterations))

    @property
    def target_validation_rows(self) -> int:
        return _length(self.target_validation)

    def target_batches(self, pieces: Sequence[Tensor]) -> Iterator[Tensor]:
        requests: list[Request] = [{"target": (rows.tolist(), rows)} for rows in pieces]
        return (batch["target"].inputs.to(self.device) for batch in self._load(self.plain_rows, requests))

    def batches(self, parts: dict[str, Drawn], iterations: int) -> Iterator[Batch]:
        requests: list[Request] = [
            {name: (each.rows[index].tolist(), each.labels[index].clone()) for name, each in parts.items()}
            for index in range(iterations)
        ]
        return self._load(self.rows, requests)

    def val_dataloader(self) -> Loader:
        return self._in_order(
            {"source_validation": self.source_validation, "target_validation": self.target_validation}
        )

    def test_dataloader(self) -> Loader:
        if self.test is None:
            raise ValueError(
                "There is nothing to test on; give the DataModule labelled target rows as `test`"
            )
        return self._in_order({"target_test": self.test})

    def predict_dataloader(self) -> Loader:
        return self._in_order({"target": self.plain_target}, with_labels=False)

    def _divided_source(self) -> tuple[Dataset[Any] | None, Dataset[Any] | None]:
        """Every seed holds out the same rows, so that a resumed or reloaded run has never learnt them."""
        if not isinstance(self.validation, int | float):
            return self.source, self.validation
        if self.source is None:
            return None, None
        order = np.random.default_rng(0).permutation(_length(self.source))
        held, kept = np.split(order, [round(self.validation * len(order))])
        return Subset(self.source, sorted(kept.tolist())), Subset(self.source, sorted(held.tolist()))

    def _labels(self, dataset: Dataset[Any] | None) -> Tensor:
        found = [batch["rows"].labels for batch in self._in_order({"rows": dataset})]
        return torch.cat([torch.zeros(0, dtype=torch.int64), *found])

    def _in_order(self, sets: dict[str, Dataset[Any] | None], with_labels: bool = True) -> Loader:
        requests, start = list[Request](), 0
        for name, dataset in sets.items():
            for rows in torch.arange(start, start + _length(dataset)).split(self.batch_size):
                if len(rows):
                    requests.append(
                        {name: (rows.tolist(), None if with_labels else torch.full_like(rows, UNLABELED))}
                    )
            start += _length(dataset)
        return Loader(len(requests), lambda: self._load(_joined(*sets.values()), requests))

    def _load(self, dataset: Dataset[Any], requests: list[Request]) -> Iterator[Batch]:
        entropy = [self.seed, self.step, self.trainer.global_rank if self.trainer else 0]
        random = torch.Generator().manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        workers = self.num_workers if len(requests) > 1 else 0
        # As a generator, this starts its workers only once a batch is wanted.
        yield from DataLoader(_Requested(dataset, requests), None, num_workers=workers, generator=random)


class _Requested(Dataset[Batch]):
    """Each item is a whole batch."""

    def __init__(self, dataset: Dataset[Any], requests: list[Request]) -> None:
        self.dataset, self.requests = dataset, requests

    def __len__(self) -> int:
        return len(self.requests)

    def __getitem__(self, index: int) -> Batch:
        return {name: self._part(*request) for name, request in self.requests[index].items()}

    def _part(self, rows: list[int], labels: Tensor | None) -> Part:
        items = [self.dataset[row] for row in rows]
        items = [each if isinstance(each, tuple | list) else (each,) for each in items]
        if not isinstance(items[0][0], Tensor | np.ndarray):
            raise ValueError(
                f"A Dataset gives a {type(items[0][0]).__name__}; each item must be (input, label), "
                "with a transform that makes the input a tensor"
            )
        if labels is None and min(map(len, items)) < 2:
            raise ValueError("Each item of the source, and of any labelled rows, must be (input, label)")
        if labels is None:
            labels = torch.tensor([int(each[1]) for each in items])
        return Part(default_collate([each[0] for each in items]), labels)


def _length(dataset: Any) -> int:
    return 0 if dataset is None else len(dataset)


def _joined(*datasets: Dataset[Any] | None) -> Dataset[Any]:
    return ConcatDataset([each for each in datasets if each is not None] or [[]])  # type: ignore[list-item]
