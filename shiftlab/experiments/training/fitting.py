"""From a split to the final model: the learner's, aimed at the user's goal and calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from shiftlab.assessment.record import Backtest
from shiftlab.data.quantity import Quantity
from shiftlab.data.target import Target
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.training import finetuning
from shiftlab.experiments.training.goal import moved
from shiftlab.experiments.training.learner import Fitted, Task, build_learner
from shiftlab.experiments.training.preparing import asks_committee_first, training_data
from shiftlab.experiments.training.teachers import Teacher
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.stored_network import StoredNetwork
from shiftlab.saved_model import SavedModel

if TYPE_CHECKING:
    from shiftlab.experiments.training.judging import Judge


@dataclass(frozen=True)
class Trained:
    data: TrainingData
    """As the learner had it."""
    fitted: Fitted
    uncalibrated: Predictor
    predictor: Predictor
    label: Target
    """With the model's rule."""
    judge: "Judge | None"

    @cached_property
    def unfamiliar(self) -> StoredNetwork | None:
        if self.judge is None or self.judge.familiarity is None:
            return None
        return StoredNetwork.of(self.judge.familiarity.layer)

    def model(self, scenario: Scenario) -> SavedModel | None:
        """None for a classifier that cannot be stored."""
        if not isinstance(self.predictor, NetworkPredictor):
            return None
        return SavedModel(
            self.predictor.stored,
            self.label,
            self.data.input_shape,
            scenario.target.preprocessing(),
            self.predictor.outputs,
            familiarity=self.unfamiliar,
            **scenario.remembered(),
        )


def train(
    spec: RunSpec,
    scenario: Scenario,
    split: Split,
    task: Task,
    teachers: Sequence[Teacher] = (),
    backtest: Backtest | None = None,
) -> Trained:
    learner = build_learner(spec.method)
    data, split, remarks = training_data(spec, scenario, split, task, teachers)
    fitted = learner.fit(data, task)
    fitted = replace(fitted, warnings=[*remarks, *fitted.warnings])
    if asks_committee_first(spec, data):
        fitted = replace(fitted, predictor=finetuning.reconciled(fitted.predictor, data, task.device))
    offset = task.goal.offset(fitted.predictor, data)
    if fitted.held_out is not None and offset is not None:
        fitted = replace(fitted, held_out=fitted.held_out._replace(scores=fitted.held_out.scores + offset))
    predictor = final = moved(fitted.predictor, offset)

    judge = None
    # An assessment needs source rows to go by, or the model that was adapted.
    has_source = data.source is not None or (spec.opens_source and spec.calibrate)
    if spec.assessed and (has_source or spec.method.keeps_teachers):
        from shiftlab.experiments.training.judging import Judge  # most runs need not wait for scikit-learn

        judge = Judge.of(spec, scenario, split, data, task, replace(fitted, predictor=predictor), backtest)
        final = judge.calibrated(predictor, task.goal, data) if spec.calibrate else predictor
    label = task.label.deciding_by(task.goal.decision(final, data))
    if isinstance(label, Quantity) and not (
        len(data.target.known) or len(split.truth.validation) or data.source
    ):
        # With nothing to set them by, the ranges are those that the teachers have, if any.
        levels = {getattr(each.label, "level", None) for each in teachers}
        label = replace(label, level=levels.pop() if len(levels) == 1 else None)
    return Trained(data, fitted, predictor, final, label, judge)
