"""Generalised distillation with an SVM student (Ao, Li and Ling, AAAI 2017)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from shiftlab.data.errors import require_count, require_positive
from shiftlab.datamodules.contract import Batch
from shiftlab.models.distillation import imitation_parameters, label_sets, lead_over_chance
from shiftlab.models.inference import chunk_rows, evaluating
from shiftlab.models.lssvm import LeastSquaresSVM
from shiftlab.models.networks import EncoderFactory
from shiftlab.systems.student import LinearStudent

SMALLEST_SHARE_OF_LEAD = 0.25


class GDSDA(LinearStudent):
    """Algorithm 1: the student imitates a mixture of the hard labels and each teacher's soft labels.

    The student is a least-squares SVM, which one epoch solves. It needs a few labelled target rows.

    Args:
        input_shape: Of one row.
        class_count: The number of classes.
        features: A module that the student reads its rows through, and does not train. Its output is scaled
            to unit length. By default, the student reads the inputs themselves. A config names a factory.
        teachers: Trained modules from inputs to class logits.
        teacher_count: In their place, the number of teachers whose logits the DataModule brings.
        cost: The SVM's C.
        temperature: Softens the teachers' labels. It is multiplied by their number.
        multi_source_temperature: In place of that product, for several teachers.
        iterations: Of Algorithm 2, which finds the mixture.
        screen_teachers: Whether a teacher that only guesses on the labelled rows is left out.

    Example:
        >>> system = GDSDA(input_shape=[4], class_count=3, teachers=[nn.Linear(4, 3)])
        >>> system(torch.zeros(2, 4)).shape
        torch.Size([2, 3])
    """

    imitation: Tensor
    kept: Tensor

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        features: nn.Module | EncoderFactory | None = None,
        teachers: Sequence[nn.Module] = (),
        teacher_count: int = 0,
        cost: float = 0.5,
        temperature: float = 20,
        multi_source_temperature: float | None = None,
        iterations: int = 50,
        screen_teachers: bool = True,
    ) -> None:
        super().__init__(input_shape, class_count, nn.Identity() if features is None else features, cost)
        if not (teacher_count := len(teachers) or teacher_count):
            raise ValueError("GDSDA needs a teacher: a trained module from inputs to class logits")
        self.teachers = nn.ModuleList(teachers)
        require_positive("temperature", temperature)
        if multi_source_temperature is not None:
            require_positive("multi_source_temperature", multi_source_temperature)
        require_count("iterations", iterations, 1)
        self.single_source_temperature = temperature
        self.multi_source_temperature = multi_source_temperature
        self.iterations = iterations
        self.screen_teachers = screen_teachers
        self.register_buffer("imitation", torch.zeros(1 + teacher_count, dtype=torch.float64))
        self.register_buffer("kept", torch.ones(teacher_count, dtype=torch.bool))

    @property
    def temperature(self) -> float:
        count = int(self.kept.sum())
        if count > 1 and self.multi_source_temperature is not None:
            return self.multi_source_temperature
        # Algorithm 2 shrinks the hard labels' weight with each added teacher; softer labels make up for that.
        return self.single_source_temperature * count

    def training_step(self, batch: Batch) -> None:
        inputs, labels, teacher_scores = batch["target"]
        if not (labels >= 0).any():
            raise ValueError("GDSDA needs a few labelled target rows; give the DataModule some as `labeled`")
        if teacher_scores is None:
            teacher_scores = self._taught(inputs)
        if self.screen_teachers:
            # Algorithm 2 gives a guessing teacher as much weight as a good one.
            lead = lead_over_chance(teacher_scores, labels)
            self.kept = lead >= SMALLEST_SHARE_OF_LEAD * lead.max()
        svm = LeastSquaresSVM(self.featurize(inputs), self.cost)
        sets = label_sets(labels, teacher_scores[:, self.kept], self.temperature)
        left_out = svm.leave_one_out(sets.flatten(1)).reshape(sets.shape)  # Eq. 11
        imitation = imitation_parameters(left_out, sets[:, 0], self.iterations)
        self.imitation[0], self.imitation[1:][self.kept] = imitation[0], imitation[1:]
        self.left_out = torch.einsum("m,nmk->nk", imitation, left_out)
        self.linear.weight.copy_(svm.fit(torch.einsum("m,nmk->nk", imitation, sets)).T)

    def _taught(self, inputs: Tensor) -> Tensor:
        with evaluating(self.teachers):
            chunks = inputs.split(chunk_rows(inputs.shape[1:]))
            return torch.stack([torch.cat(list(map(each, chunks))) for each in self.teachers], 1).float()

    def details(self, teacher_names: Sequence[str]) -> dict[str, Any]:
        return describe_mixture(self.imitation, self.temperature, teacher_names)


def describe_mixture(imitation: Tensor, temperature: float, teacher_names: Sequence[str]) -> dict[str, Any]:
    hard, *soft = imitation.tolist()
    teachers = [{"name": name, "lambda": weight} for name, weight in zip(teacher_names, soft, strict=True)]
    return {"temperature": temperature, "lambda_hard": hard, "teachers": teachers}
