"""Undoing self-training's lean towards the target's frequent classes."""

from typing import Any

import torch
from lightning import Trainer
from torch import nn

from shiftlab.callbacks.access import is_last_step, over_target, target_pool
from shiftlab.callbacks.after_step import AfterStep
from shiftlab.data.errors import require_number
from shiftlab.data.rows import spread
from shiftlab.models.inference import evaluating

SAMPLE_ROWS = 5000
LARGEST_RATIO = 3


class ShareCorrection(AfterStep):
    """Pseudo-labels teach a rare class's rarity on top of the evidence, so its new rows go unfound.

    After the last step, each class's odds are divided by (its predicted share / its source share) to `power`.
    A target with the source's shares is left as it is.
    """

    needs_target = True

    def __init__(self, power: float) -> None:
        require_number("power", power)
        self.power = power

    def after_step(self, trainer: Trainer, system: Any) -> None:
        pool: Any = target_pool(trainer)
        predictor = system.predictor()
        last = list(predictor.modules())[-1]
        if not (
            self.power and is_last_step(trainer) and isinstance(last, nn.Linear) and last.bias is not None
        ):
            return
        sample = torch.from_numpy(spread(pool.target_count, SAMPLE_ROWS))
        with evaluating(predictor):
            predicted = over_target(trainer, lambda inputs: predictor(inputs).argmax(1), sample)
            shares = predicted.bincount(minlength=last.out_features) / len(predicted)
            ratios = shares / pool.source_shares(last.out_features)
            ratios = ratios.nan_to_num(1, 1).clamp(1 / LARGEST_RATIO, LARGEST_RATIO)
            last.bias.sub_((self.power * ratios.log()).to(last.bias))
