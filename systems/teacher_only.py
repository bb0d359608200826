"""The GDSDA paper's "Source": the teachers as they are."""

from collections.abc import Sequence

from lightning import LightningModule
from torch import nn

from shiftlab.datamodules.contract import Batch
from shiftlab.models.layers import Ensemble


class TeacherOnly(LightningModule):
    """Learns nothing. Several teachers vote with their mean probabilities."""

    def __init__(self, teacher_networks: Sequence[nn.Module | None]) -> None:
        super().__init__()
        networks = [network for network in teacher_networks if network is not None]
        if len(networks) < len(teacher_networks):
            raise ValueError(
                "teacher_only needs models that take the target's rows as they are, not score files; "
                "a gdsda run gives any teacher's accuracy as teacher_test_accuracy"
            )
        self.automatic_optimization = False
        self.ensemble = Ensemble(networks)

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, batch: Batch) -> None:
        return None

    def predictor(self) -> nn.Module:
        return self.ensemble
