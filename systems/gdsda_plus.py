"""GDSDA's inputs and linear student, with soft labels that the student itself refines."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from shiftlab.datamodules.contract import Batch
from shiftlab.datamodules.ranges import require_count, require_number, require_positive
from shiftlab.models.distillation import balance, hard_labels, lead_over_chance
from shiftlab.models.layers import Center, UnitLength
from shiftlab.models.lssvm import LeastSquaresSVM
from shiftlab.models.networks import EncoderFactory
from shiftlab.systems.student import LinearStudent


class GDSDAPlus(LinearStudent):
    """Labelled rows keep their label. The others get the teachers' opinion, mixed in each round with the
    student's leave-one-out prediction, which a row's own label cannot confirm, and balanced over the classes.
    """

    prior: Tensor
    teacher_weights: Tensor

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        teacher_count: int,
        features: EncoderFactory,
        cost: float,
        temperature: float,
        rounds: int,
        student_weight: float,
        labeled_share: float,
        prior: Sequence[float] | None,
        prior_strength: float,
    ) -> None:
        super().__init__(input_shape, class_count, features, cost)
        require_positive("temperature", temperature)
        require_count("rounds", rounds)
        require_number("student_weight", student_weight)
        require_number("labeled_share", labeled_share)
        require_number("prior_strength", prior_strength, 0, 1)
        prior = [1.0] * class_count if prior is None else prior
        if not isinstance(prior, list | tuple) or len(prior) != class_count:
            raise ValueError(
                f"prior is {prior!r}; choose null, or a list with a share for each of {class_count} classes"
            )
        for share in prior:
            require_positive("A share of the prior", share)
        self.center = Center(self.linear.in_features)
        self.temperature = temperature
        self.rounds = rounds
        self.student_weight = student_weight
        self.labeled_share = labeled_share
        self.prior_strength = prior_strength
        self.register_buffer("prior", torch.tensor(prior, dtype=torch.float64) / sum(prior))
        self.register_buffer(
            "teacher_weights", torch.ones(teacher_count, dtype=torch.float64) / teacher_count
        )

    def training_step(self, batch: Batch) -> None:
        inputs, labels, teacher_scores = batch["target"]
        assert teacher_scores is not None
        features = self.featurize(inputs)
        self.center.mean.copy_(features.mean(0))
        features -= self.center.mean
        nn.functional.normalize(features, dim=1, out=features)

        labeled = labels >= 0
        class_count = len(self.prior)
        trust = lead_over_chance(teacher_scores, labels).square()
        self.teacher_weights = trust / trust.sum()
        # However many unlabelled rows there are, they must not drown the few labels.
        labeled_weight = max(1.0, self.labeled_share * int((~labeled).sum()) / max(1, int(labeled.sum())))
        svm = LeastSquaresSVM(features, self.cost, torch.where(labeled, labeled_weight, 1.0))
        taught = (
            torch.einsum("m,nmk->nk", self.teacher_weights, teacher_scores[~labeled].double())
            / self.temperature
        )

        # Labels are centred too, because the student has no bias.
        targets = hard_labels(labels, class_count) - 1 / class_count
        for round_number in range(self.rounds + 1 if len(taught) else 0):
            opinion = taught
            if round_number:
                left_out = svm.leave_one_out(targets)
                opinion = taught + self.student_weight * left_out[~labeled] / left_out.std().clamp_min(1e-12)
            targets[~labeled] = balance(opinion, self.prior, self.prior_strength) - 1 / class_count
        self.left_out = svm.leave_one_out(targets)
        self.linear.weight.copy_(svm.fit(targets).T)

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.features, self.center, UnitLength(), self.linear)

    def details(self, teacher_names: Sequence[str]) -> dict[str, Any]:
        weights = zip(teacher_names, self.teacher_weights.tolist(), strict=True)
        return {"teachers": [{"name": name, "lambda": weight} for name, weight in weights]}
