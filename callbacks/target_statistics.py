"""Batch normalisation on the target's statistics."""

import torch
from lightning import LightningModule, Trainer
from torch.nn.modules.batchnorm import _BatchNorm

from shiftlab.callbacks.access import target_pool
from shiftlab.callbacks.after_step import AfterStep
from shiftlab.data.errors import require_count
from shiftlab.data.rows import spread
from shiftlab.datamodules.contract import HasHeads
from shiftlab.models.inference import chunk_rows, evaluating

CHUNK_ROWS = 500


class TargetStatistics(AfterStep):
    """After each step, sets the normalisation statistics from a fixed sample of unlabelled target rows.

    The authors' code labels and tests with each target batch's own statistics. Fixing them has the same
    effect, and a row's prediction does not depend on its neighbours. `rows=0` keeps the running statistics.
    With `depth`, only so many first layers are set: later ones would take uneven classes for a shift.
    """

    needs_target = True

    def __init__(self, rows: int = 2000, depth: int | None = None) -> None:
        require_count("statistics_rows", rows)
        if depth is not None:
            require_count("statistics_depth", depth)
        self.rows = rows
        self.depth = depth

    def after_step(self, trainer: Trainer, system: LightningModule) -> None:
        pool = target_pool(trainer)
        sample = torch.from_numpy(spread(pool.target_count, self.rows))
        layers = [layer for layer in system.modules() if isinstance(layer, _BatchNorm)]
        momenta = {layer: layer.momentum for layer in layers[: self.depth]}
        if len(sample) < 2 or not momenta:
            return
        forward = system.heads if isinstance(system, HasHeads) else system.predictor()  # type: ignore[operator]
        size = chunk_rows(pool.target_inputs(sample[:1]).shape[1:], CHUNK_ROWS)
        with evaluating(system), trainer.precision_plugin.forward_context():
            for layer in momenta:
                layer.reset_running_stats()
                layer.momentum = None  # a plain mean over the chunks
                layer.train()
            for inputs in pool.target_batches(sample.tensor_split(-(-len(sample) // size))):
                forward(inputs)
        for layer, momentum in momenta.items():
            layer.momentum = momentum
