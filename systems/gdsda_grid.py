"""The GDSDA paper's brute-force baseline. It chooses on test labels, so it is an oracle."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from shiftlab.data.errors import require_count, require_positive
from shiftlab.datamodules.contract import Batch
from shiftlab.models.distillation import label_sets, simplex_grid
from shiftlab.models.lssvm import LeastSquaresSVM
from shiftlab.models.networks import EncoderFactory
from shiftlab.systems.gdsda import describe_mixture
from shiftlab.systems.student import LinearStudent


class GDSDAGrid(LinearStudent):
    """Tries every temperature with every mixture in steps of 1 / divisions, and keeps the best."""

    mixtures: Tensor
    accuracies: Tensor

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        teacher_count: int,
        features: EncoderFactory,
        cost: float,
        temperatures: Sequence[float],
        divisions: int,
    ) -> None:
        super().__init__(input_shape, class_count, features, cost)
        require_count("divisions", divisions, 1)
        self.temperatures = list(temperatures) if isinstance(temperatures, Sequence) else [temperatures]
        for temperature in self.temperatures or [0]:
            require_positive("temperature", temperature)
        self.register_buffer("mixtures", simplex_grid(1 + teacher_count, divisions))
        self.register_buffer(
            "accuracies", torch.zeros(len(self.temperatures), len(self.mixtures), dtype=torch.float64)
        )

    def training_step(self, batch: Batch) -> None:
        inputs, labels, teacher_scores = batch["target"]
        assert teacher_scores is not None
        svm = LeastSquaresSVM(self.featurize(inputs), self.cost)
        test_features = self.featurize(batch["test"].inputs).double()
        students = []
        for temperature, accuracies in zip(self.temperatures, self.accuracies, strict=True):
            # The student is linear in its labels, so one fit for each label set serves every mixture.
            sets = label_sets(labels, teacher_scores, temperature)
            students.append(torch.stack([svm.fit(each) for each in sets.unbind(1)], 2))
            scores = torch.einsum("nd,dkm->nkm", test_features, students[-1])
            for index, mixture in enumerate(self.mixtures):
                accuracies[index] = ((scores @ mixture).argmax(1) == batch["test"].labels).double().mean()
        row, column = self._best()
        self.linear.weight.copy_((students[row] @ self.mixtures[column]).T)

    def details(self, teacher_names: Sequence[str]) -> dict[str, Any]:
        row, column = self._best()
        grid = {
            "temperatures": self.temperatures,
            "lambdas": self.mixtures.tolist(),
            "test_accuracies": self.accuracies.round(decimals=5).tolist(),
        }
        return describe_mixture(self.mixtures[column], self.temperatures[row], teacher_names) | {"grid": grid}

    def _best(self) -> tuple[int, int]:
        return divmod(int(self.accuracies.argmax()), len(self.mixtures))
