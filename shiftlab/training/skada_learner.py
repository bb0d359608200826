"""Any estimator of the library skada as a method."""

import numpy as np

from shiftlab.datamodules.rows import UNLABELED, Rows, concatenate
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.specs.instantiate import instantiate
from shiftlab.specs.run import MethodSpec
from shiftlab.training.learner import Fitted, Task
from shiftlab.training.scikit_learner import fit_estimator, input_layers, seeded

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
        return fit_estimator(
            seeded(instantiate(self.method.node["estimator"]), task.seed),
            input_layers(data.blocks, coded=False),
            concatenate([data.source, target]),
            task.class_count,
            sample_domain=np.repeat([SOURCE, TARGET], [len(data.source), len(target)]),
        )
