"""The GDSDA paper's "Source": the teachers as they are."""

from collections.abc import Sequence

from torch import nn

from shiftlab.datamodules.contract import Batch
from shiftlab.models.layers import Ensemble
from shiftlab.systems.one_step import OneStep


class TeacherOnly(OneStep):
    """Learns nothing. Several teachers vote with their mean probabilities."""

    def __init__(self, teacher_networks: Sequence[nn.Module | None]) -> None:
        super().__init__()
        networks = [network for network in teacher_networks if network is not None]
        if len(networks) < len(teacher_networks):
            raise ValueError(
                "teacher_only needs models that take the target's rows as they are, not score files; "
                "a gdsda run gives any teacher's accuracy as teacher_test_accuracy"
            )
        self.ensemble = Ensemble(networks)

    def training_step(self, batch: Batch) -> None:
        return None

    def predictor(self) -> nn.Module:
        return self.ensemble
