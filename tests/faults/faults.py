"""A callback that makes a run fail, die or wait. It is a diagnostic, so it leaves the run's hash alone."""

import os
import signal
import time
from pathlib import Path

from lightning import Callback


class Fault(Callback):
    def __init__(self, action, step, seed, log):
        self.action, self.step, self.seed, self.path = action, step, seed, log

    def on_train_batch_end(self, trainer, system, outputs, batch, index):
        seed, step = trainer.datamodule.seed, trainer.current_epoch
        if index:
            return
        if self.path:
            with Path(self.path).open("a") as file:
                file.write(f"{seed} {step} {os.getpid()} {os.environ.get('CUDA_VISIBLE_DEVICES')}\n")
        if (step, seed) != (self.step, self.seed):
            return
        if self.action == "raise":
            raise RuntimeError("a planted fault")
        if self.action == "wait":
            while not Path(f"{self.path}.go").exists():
                time.sleep(0.05)
        elif self.action:
            os.kill(os.getpid(), getattr(signal, self.action))
