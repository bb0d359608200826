"""`method=committee` and `method=student`: the committee and its corrector, as a run's learners."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from shiftlab.committee.classifier import CommitteeClassifier
from shiftlab.committee.corrector import Teacher, correct
from shiftlab.committee.problem import MEASURED_ROWS, Fit, Problem, agreement
from shiftlab.committee.quantity_students import correct_quantity
from shiftlab.committee.regressor import CommitteeRegressor
from shiftlab.committee.stages import Beside, Chain, Linear, Mean, Stage, applied
from shiftlab.data.errors import setting
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import kind_of_rows
from shiftlab.data.target import Target, normalized
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training.learner import Fitted, Task, build_learner
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.saved_model.conversion import Network, as_network

AS_GIVEN, RESCALED = "as given", "matched under its class shares"
RANGES = "ranges"
COUNTS_SAYS = {"atda_plus": 0.7, "logistic regression": 0.3}


class CommitteeLearner:
    """Small images and word counts also need a network, which is the method's `member`."""

    def __init__(self, method: MethodSpec, trees: int, target_rows: int) -> None:
        self.member = method.node["member"]
        self.committee = CommitteeClassifier(trees=trees, target_rows=target_rows)
        self.committee.require_sound_settings()

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        if isinstance(task.label, Quantity):
            return self._of_a_quantity(data, task)
        if len(data.input_shape) > 1:
            return replace(self._network(data, task), details={"members": {"atda_plus": 1.0}})
        fit = (
            self.committee.set_params(n_jobs=torch.get_num_threads()).fit_encoded(problem_of(data, task)).fit_
        )
        if kind_of_rows(data.blocks) == "counts":
            return self._beside_a_network(fit, data, task)
        details: dict[str, Any] = {"members": _rounded(fit.says), "agreement": round(fit.agreement or 0, 4)}
        if fit.rescaled is not None:
            details["views"] = _rounded({AS_GIVEN: 1 - fit.rescaled, RESCALED: fit.rescaled})
        if fit.names:
            details["names"] = round(fit.names, 4)
        return Fitted(
            NetworkPredictor(as_network(fit.model)),
            details,
            is_calibrated=True,
            is_rescaled=fit.rescaled is None or fit.rescaled > 0.5,
            source_accuracy=fit.source_accuracy,
            held_out=fit.held_out,
            unadapted=fit.unadapted,
        )

    def _of_a_quantity(self, data: TrainingData, task: Task) -> Fitted:
        if len(data.input_shape) > 1:
            raise ValueError(
                "A quantity is learnt from a pretrained network's features; "
                f"name one in {setting('backbone')}"
            )
        regressor = CommitteeRegressor(**self.committee.get_params() | {"n_jobs": torch.get_num_threads()})
        fit = regressor.fit_encoded(problem_of(data, task)).fit_
        predictor = NetworkPredictor(as_network(fit.model), RANGES)
        return Fitted(
            predictor,
            {"members": _rounded(fit.says)},
            is_calibrated=True,
            is_rescaled=False,
            held_out=fit.held_out,
        )

    def _network(self, data: TrainingData, task: Task) -> Fitted:
        return build_learner(MethodSpec.parse(self.member)).fit(data, task)

    def _beside_a_network(self, fit: Fit, data: TrainingData, task: Task) -> Fitted:
        predictor = self._network(data, replace(task, journal=None)).predictor
        assert isinstance(predictor, NetworkPredictor)
        voters: list[Stage] = [Network(predictor.network.cpu()), fit.model]
        model = Mean(voters, np.array(list(COUNTS_SAYS.values())), task.label.count)
        sample = data.target.sample(MEASURED_ROWS).inputs
        details = {
            "members": COUNTS_SAYS,
            "agreement": round(agreement([applied(each, sample) for each in voters]), 4),
        }
        return Fitted(
            NetworkPredictor(as_network(model)),
            details,
            source_accuracy=fit.source_accuracy,
            unadapted=fit.unadapted,
        )


class StudentLearner:
    """Corrects models that exist already. With no labels, it is their mean."""

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        networks = [Network(network) for _, network in task.teachers if network is not None]
        names = ["the model in use", *(f"teacher {number}" for number in range(2, len(networks) + 1))]
        label, teachers = task.label, dict(zip(names, map(Teacher, networks), strict=True))
        outputs = "logits" if label.has_classes else RANGES
        if not len(data.target.known):
            details = {"members": _rounded(dict.fromkeys(names, 1 / len(names)))}
            return Fitted(
                NetworkPredictor(as_network(_mean(networks, label)), outputs), details, is_calibrated=True
            )
        if isinstance(label, Quantity):
            found = correct_quantity(teachers, data.target, data.blocks, label)
        else:
            found = correct(teachers, data.target, data.blocks, label)
        predictor = NetworkPredictor(as_network(found.model), outputs)
        return Fitted(
            predictor, {"members": _rounded(found.says)}, is_calibrated=True, held_out=found.held_out
        )


def _mean(models: Sequence[Stage], label: Target) -> Stage:
    says = normalized(np.ones(len(models)))
    if len(models) == 1:
        return models[0]
    if label.has_classes:
        return Mean(models, says, label.count)
    return Chain([Beside(models), Linear(np.kron(says, np.eye(label.count)), np.zeros(label.count))])


def problem_of(data: TrainingData, task: Task) -> Problem:
    assert data.source is not None
    return Problem(data.source, data.target, data.blocks, task.label, task.goal.shares, task.seed)


def _rounded(says: dict[str, float]) -> dict[str, float]:
    return {name: round(say, 4) for name, say in says.items()}
