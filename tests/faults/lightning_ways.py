"""A user's own Lightning code."""

from pathlib import Path

import torch
from lightning import Callback, LightningModule
from torch import nn

from shiftlab.models.networks import build_encoder, build_head


class Plain(LightningModule):
    def __init__(self, input_shape, class_count, encoder, head, optimizer):
        super().__init__()
        self.save_hyperparameters()
        network, width = build_encoder(encoder, input_shape)
        self.network = nn.Sequential(network, build_head(head, width, class_count))

    def training_step(self, batch):
        return nn.functional.cross_entropy(self.network(batch["labeled"].inputs), batch["labeled"].labels)

    def configure_optimizers(self):
        return self.hparams.optimizer(self.parameters())

    def predictor(self):
        return self.network


class Witness(Callback):
    """Writes what its rank has seen."""

    def __init__(self, folder):
        self.folder, self.sums, self.norms = Path(folder), [], []

    def on_train_batch_start(self, trainer, system, batch, index):
        self.sums.append(int(next(iter(batch.values())).inputs.sum()))
        self.norms.append(sum(float(each.detach().norm()) for each in system.parameters()))

    def on_train_end(self, trainer, system):
        pool = trainer.datamodule
        seen = {
            "weights": system.state_dict(),
            "sums": self.sums,
            "norms": self.norms,
            "pseudo": [pool.pseudo_rows, pool.pseudo_labels],
        }
        torch.save(seen, self.folder / f"rank{trainer.global_rank}.pt")
