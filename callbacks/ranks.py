"""One run on several devices."""

import logging
import warnings
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.strategies import DDPStrategy

from shiftlab.callbacks.access import target_pool
from shiftlab.callbacks.after_step import AfterStep
from shiftlab.datamodules.contract import TargetPool


class SameOnEveryRank(AfterStep):
    """Each rank sees other batches, and so has other statistics. After each step, the first one's hold."""

    def setup(self, trainer: Trainer, system: Any, stage: str) -> None:
        if isinstance(trainer.strategy, DDPStrategy):
            # Most methods have layers that rest in some updates. Lightning has no public way to say so here.
            trainer.strategy._ddp_kwargs["find_unused_parameters"] = True

    def after_step(self, trainer: Trainer, system: Any) -> None:
        if trainer.world_size == 1:
            return
        for value in system.state_dict().values():
            first = value.contiguous()
            torch.distributed.broadcast(first, 0)
            value.copy_(first)
        if isinstance(pool := target_pool(trainer), TargetPool):
            pool.set_pseudo_labels(*trainer.strategy.broadcast((pool.pseudo_rows, pool.pseudo_labels)))


class SpawnedRank(Callback):
    """A new process knows nothing of the run's threads, nor that Lightning's advice is unwanted."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def __setstate__(self, state: dict[str, Any]) -> None:
        # No hook comes before the rank's first messages.
        self.__dict__.update(state)
        warnings.filterwarnings("ignore", module=r"lightning\.|torch\.")
        log_only_errors()

    def setup(self, trainer: Trainer, system: Any, stage: str) -> None:
        torch.set_num_threads(max(1, self.threads // trainer.world_size))


def log_only_errors() -> None:
    """For Lightning, and for torch's starter of ranks, in this process."""
    for name in ("lightning", "lightning.pytorch", "lightning.fabric", "torch.multiprocessing.spawn"):
        logging.getLogger(name).setLevel(logging.ERROR)
