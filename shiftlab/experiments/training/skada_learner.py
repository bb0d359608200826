"""Any estimator of the library skada as a method."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np
from sklearn import config_context

from shiftlab.committee.members import seeded
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import UNLABELED, Inputs, Rows
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training.learner import Fitted, Task
from shiftlab.experiments.training.scikit_learner import EstimatorPredictor, fit_estimator, input_layers
from shiftlab.models.predictor import Predictor

SOURCE, TARGET = 1, -1


class SkadaLearner:
    """Fits `method.estimator` to both domains' rows together, as skada wants them."""

    def __init__(self, method: MethodSpec) -> None:
        self.method = method

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        if data.source is None:
            raise ValueError(f"{self.method.name} needs a source; add that to its `uses`")
        target = data.target
        if "target_labels" not in self.method.uses:
            target = Rows(target.inputs, np.full(len(target), UNLABELED))
        with _routing():
            fitted = fit_estimator(
                seeded(instantiate(self.method.node["estimator"]), task.seed),
                input_layers(data.blocks, coded=False),
                concatenate([data.source, target]),
                task.label.count,
                sample_domain=np.repeat([SOURCE, TARGET], [len(data.source), len(target)]),
            )
        is_stored = not isinstance(fitted.predictor, EstimatorPredictor)
        return fitted if is_stored else replace(fitted, predictor=_Routed(fitted.predictor))


@dataclass(frozen=True)
class _Routed:
    predictor: Predictor

    @property
    def outputs(self) -> str:
        return self.predictor.outputs

    def scores(self, inputs: Inputs) -> np.ndarray:
        with _routing():
            return self.predictor.scores(inputs)


def _routing() -> AbstractContextManager[None]:
    """skada needs this, and importing it would leave it on for every later run of the sweep."""
    return config_context(enable_metadata_routing=True)
