"""Exact resumes without saving a random state."""

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer


class Reseed(Callback):
    """Starts each step's dropout and noise from (seed, step)."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        torch.manual_seed(
            int(np.random.SeedSequence([self.seed, trainer.current_epoch]).generate_state(1)[0])
        )
