"""Exact resumes without saving a random state."""

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer


class Reseed(Callback):
    """Starts each step's dropout and noise from the DataModule's seed, the step and the rank."""

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        seed = getattr(getattr(trainer, "datamodule", None), "seed", None)
        if seed is not None:
            # A last entry of 0 changes nothing, so the first rank draws what a single device does.
            entropy = [seed, trainer.current_epoch, trainer.global_rank]
            torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
