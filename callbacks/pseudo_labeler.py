"""ATDA's relabelling between outer steps."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from lightning import Callback, Trainer
from torch import Tensor

from shiftlab.callbacks.access import target_pool
from shiftlab.datamodules.contract import progress
from shiftlab.datamodules.ranges import require_count
from shiftlab.datamodules.rows import UNLABELED
from shiftlab.models.inference import CHUNK_ROWS, evaluating


class PseudoLabeler(Callback):
    """Draws candidates afresh after each step, and keeps as pseudo-labels those that the system accepts.

    A `selector` decides in the system's place, from the labellers' scores of all the candidates together.
    A row whose label the scenario grants then keeps that label.
    """

    def __init__(
        self,
        first_candidates: int,
        most_candidates: int,
        growth_steps: int,
        never_shrink: bool,
        selector: Callable[[Tensor, Tensor, Tensor, float], Tensor] | None = None,
    ) -> None:
        require_count("first_candidates", first_candidates, 1)
        require_count("most_candidates", most_candidates, 1)
        require_count("growth_steps", growth_steps, 1)
        self.first_candidates = first_candidates
        self.most_candidates = most_candidates
        self.growth_steps = growth_steps
        self.never_shrink = never_shrink
        self.selector = selector

    def candidate_count(self, step: int, target_count: int) -> int:
        """N_init after pre-training, then k / 20 * n (Algorithm 1), up to the cap and to n."""
        count = step * target_count // self.growth_steps
        if step == 0 or self.never_shrink:
            count = max(count, self.first_candidates)
        return max(1, min(count, self.most_candidates, target_count))

    def on_train_epoch_end(self, trainer: Trainer, system: Any) -> None:
        pool, step = target_pool(trainer), trainer.current_epoch
        count = self.candidate_count(step, pool.target_count)
        rows = torch.from_numpy(
            np.random.default_rng([pool.seed, step]).permutation(pool.target_count)[:count]
        )
        with evaluating(system), trainer.precision_plugin.forward_context():
            labels = self._label(trainer, system, rows)
        accepted = labels != UNLABELED
        pool.set_pseudo_labels(rows[accepted], labels[accepted])
        system.log_dict({"candidate_count": float(count), "pseudo_label_count": float(accepted.sum())})

    def _label(self, trainer: Trainer, system: Any, rows: Tensor) -> Tensor:
        pool: Any = target_pool(trainer)
        chunks = map(pool.target_inputs, rows.split(CHUNK_ROWS))
        if self.selector is None:
            labels = torch.empty_like(rows)  # filled in place, as in inference.apply
            for chunk, place in zip(chunks, labels.split(CHUNK_ROWS), strict=True):
                place.copy_(system.pseudo_label(chunk))
            return labels
        heads = [system.heads(chunk) for chunk in chunks]
        first, second = (torch.cat([each[name] for each in heads]).cpu() for name in ("f1", "f2"))
        labels = self.selector(first, second, pool.source_shares(first.shape[1]), progress(trainer, 0))
        granted = pool.granted_labels[rows]
        return torch.where(granted == UNLABELED, labels, granted)
