"""GDSDA's inputs and linear student, with soft labels that the student itself refines."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from shiftlab.data.errors import require_count, require_number, require_positive
from shiftlab.datamodules.contract import Batch
from shiftlab.models.distillation import balance, hard_labels, lead_over_chance
from shiftlab.models.layers import Center, UnitLength
from shiftlab.models.lssvm import LeastSquaresSVM
from shiftlab.models.networks import EncoderFactory, build_encoder
from shiftlab.systems.student import LinearStudent

NEARLY_EVEN = 1.3


class GDSDAPlus(LinearStudent):
    """Labelled rows keep their label. The others get the teachers' opinion, mixed in each round with the
    student's leave-one-out prediction, which a row's own label cannot confirm, and balanced over the classes.

    `prior="estimated"` takes the classes' shares from the teachers. `lift` adds so many random features,
    since a linear student cannot separate many classes in a table's few columns.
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
        prior: Sequence[float] | str | None,
        prior_strength: float,
        lift: int = 0,
    ) -> None:
        require_count("lift", lift)
        self.estimates_prior = prior == "estimated"
        features = partial(_lifted, features, lift) if lift else features
        super().__init__(input_shape, class_count, features, cost, bias=self.estimates_prior)
        require_positive("temperature", temperature)
        require_count("rounds", rounds)
        require_number("student_weight", student_weight)
        require_number("labeled_share", labeled_share)
        require_number("prior_strength", prior_strength, 0, 1)
        prior = [1.0] * class_count if prior is None or self.estimates_prior else prior
        if not isinstance(prior, list | tuple) or len(prior) != class_count:
            raise ValueError(
                f"prior is {prior!r}; choose null, estimated, or a list with "
                f"a share for each of {class_count} classes"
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

        if self.estimates_prior and len(taught):
            self.prior = _likely_prior(taught)

        # Labels are centred too, because the SVM has no bias of its own.
        mean = self.prior if self.estimates_prior else 1 / class_count
        targets = hard_labels(labels, class_count) - mean
        for round_number in range(self.rounds + 1 if len(taught) else 0):
            opinion = taught
            if round_number:
                left_out = svm.leave_one_out(targets)
                opinion = taught + self.student_weight * left_out[~labeled] / left_out.std().clamp_min(1e-12)
            targets[~labeled] = balance(opinion, self.prior, self.prior_strength) - mean
        self.left_out = svm.leave_one_out(targets)
        self.linear.weight.copy_(svm.fit(targets).T)
        if self.estimates_prior:
            self.left_out += mean
            self.linear.bias.copy_(self.prior)

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.features, self.center, UnitLength(), self.linear)

    def details(self, teacher_names: Sequence[str]) -> dict[str, Any]:
        weights = zip(teacher_names, self.teacher_weights.tolist(), strict=True)
        return {"teachers": [{"name": name, "lambda": weight} for name, weight in weights]}


def _likely_prior(taught: Tensor) -> Tensor:
    """The teachers' own shares. Classes that are close to an even share are taken to have equal ones."""
    counts = taught.argmax(1).bincount(minlength=taught.shape[1])
    near = (counts * len(counts) / len(taught)).log().abs() < math.log(NEARLY_EVEN)
    shares = taught.softmax(1).mean(0).clamp_min(1e-12)
    return torch.where(near, shares[near].mean(), shares)


def _lifted(features: EncoderFactory, count: int, input_shape: Sequence[int]) -> nn.Module:
    before, width = build_encoder(features, input_shape)
    random = nn.Linear(width, count).requires_grad_(False)
    nn.init.normal_(random.weight)
    nn.init.normal_(random.bias, std=0.5)
    return nn.Sequential(before, random, nn.ReLU())
