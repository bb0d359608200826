"""`method=committee` and `method=student`: the committee and its corrector, as a run's learners."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from shiftlab.committee.classifier import CommitteeClassifier
from shiftlab.committee.corrector import Teacher, correct
from shiftlab.committee.problem import MEASURED_ROWS, Fit, Problem, agreement
from shiftlab.committee.stages import Mean, Stage, applied
from shiftlab.data.rows import kind_of_rows
from shiftlab.data.target import normalized
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training.learner import Fitted, Task, build_learner
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.saved_model.conversion import Network, as_network

AS_GIVEN, RESCALED = "as given", "matched under its class shares"
COUNTS_SAYS = {"atda_plus": 0.7, "logistic regression": 0.3}


class CommitteeLearner:
    """Small images and word counts also need a network, which is the method's `member`."""

    def __init__(self, method: MethodSpec, trees: int, target_rows: int) -> None:
        self.member = method.node["member"]
        self.committee = CommitteeClassifier(trees=trees, target_rows=target_rows)
        self.committee.require_sound_settings()

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        if len(data.input_shape) > 1:
            return replace(self._network(data, task), details={"members": {"atda_plus": 1.0}})
        fit = (
            self.committee.set_params(n_jobs=torch.get_num_threads()).fit_encoded(problem_of(data, task)).fit_
        )
        if kind_of_rows(data.blocks) == "counts":
            return self._beside_a_network(fit, data, task)
        details: dict[str, Any] = {"members": _rounded(fit.says), "agreement": round(fit.agreement, 4)}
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
        if not len(data.target.known):
            says = normalized(np.ones(len(networks)))
            model = networks[0] if len(networks) == 1 else Mean(networks, says, task.label.count)
            details = {"members": _rounded(dict(zip(names, says.tolist(), strict=True)))}
            return Fitted(NetworkPredictor(as_network(model)), details, is_calibrated=True)
        teachers = dict(zip(names, map(Teacher, networks), strict=True))
        found = correct(teachers, data.target, data.blocks, task.label)
        predictor = NetworkPredictor(as_network(found.model))
        return Fitted(
            predictor, {"members": _rounded(found.says)}, is_calibrated=True, held_out=found.held_out
        )


def problem_of(data: TrainingData, task: Task) -> Problem:
    assert data.source is not None
    return Problem(data.source, data.target, data.blocks, task.label, task.goal.shares, task.seed)


def _rounded(says: dict[str, float]) -> dict[str, float]:
    return {name: round(say, 4) for name, say in says.items()}
