"""Relabelling the target between steps."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from lightning import Trainer
from torch import Tensor

from shiftlab.callbacks.access import over_target, target_pool
from shiftlab.callbacks.after_step import AfterStep, log_step
from shiftlab.data.errors import require_count
from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.contract import progress
from shiftlab.models.inference import evaluating
from shiftlab.models.selection import centroid_labels


class PseudoLabeler(AfterStep):
    """Draws candidates afresh after each step, and keeps as pseudo-labels those that the system accepts.

    A `selector` decides in the system's place, from the labellers' scores of all the candidates together.
    A row whose label the scenario grants then keeps that label. A teacher, if there is one, gives the
    first labels, and the later ones together with the labellers. No class shares are then assumed.
    """

    needs_target = True

    def __init__(
        self,
        first_candidates: int = 5000,
        most_candidates: int = 40_000,
        growth_steps: int = 20,
        never_shrink: bool = True,
        selector: Callable[..., Tensor] | None = None,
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

    def after_step(self, trainer: Trainer, system: Any) -> None:
        pool, step = target_pool(trainer), trainer.current_epoch
        count = self.candidate_count(step, pool.target_count)
        rows = torch.from_numpy(
            np.random.default_rng([pool.seed, step]).permutation(pool.target_count)[:count]
        )
        with evaluating(system), trainer.precision_plugin.forward_context():
            labels = self._label(trainer, system, rows)
        accepted = labels != UNLABELED
        pool.set_pseudo_labels(rows[accepted], labels[accepted])
        log_step(system, {"candidate_count": float(count), "pseudo_label_count": float(accepted.sum())})

    def _label(self, trainer: Trainer, system: Any, rows: Tensor) -> Tensor:
        pool: Any = target_pool(trainer)
        if self.selector is None:
            return over_target(trainer, system.pseudo_label, rows)

        def labelers(inputs: Tensor) -> Tensor:
            heads = system.heads(inputs)
            return torch.stack([heads["f1"], heads["f2"]], 1)

        if pool.teacher_scores is not None:
            told = pool.teacher_scores[:, 0].cpu()[rows]
            own = (
                over_target(trainer, labelers, rows).float().log_softmax(2).mean(1)
                if trainer.current_epoch
                else 0
            )
            labels = (told + own).argmax(1)
        else:
            features = (
                over_target(trainer, system.encode, rows) if getattr(self.selector, "reach", 0) else None
            )
            if features is None:
                scores = over_target(trainer, labelers, rows)
            else:
                scores = torch.stack([head(features.to(system.device)) for head in system.labelers], 1).cpu()
            shares = pool.source_shares(scores.shape[2])
            labels = self.selector(*scores.unbind(1), shares, progress(trainer, 0), features)
        granted = pool.granted_labels[rows]
        return torch.where(granted == UNLABELED, labels, granted)


class CentroidLabeler(PseudoLabeler):
    """SHOT's labels, for up to `rows` target rows. The system has an `encoder` and a `head`."""

    def __init__(self, rows: int = 40_000) -> None:
        super().__init__(rows, rows, 1, never_shrink=True)
        self.rows = rows

    def _label(self, trainer: Trainer, system: Any, rows: Tensor) -> Tensor:
        features = over_target(trainer, system.encoder, rows)
        probabilities = system.head(features.to(system.device)).float().softmax(1).cpu()
        with torch.autocast("cpu", enabled=False):
            return centroid_labels(features.float(), probabilities)
