"""What a run's model is held against: simple models of the source, or else the model that was adapted."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from shiftlab.assessing.simple_models import Reference, Sample, unadapted_predictions
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.models import inference
from shiftlab.models.decision import Decision
from shiftlab.training.goal import Goal


@dataclass(frozen=True)
class Yardstick:
    sample: Sample
    unadapted: np.ndarray
    unadapted_test: np.ndarray
    """The likeliest classes of the model that is not adapted, for the target's rows and the test's."""
    scores: np.ndarray | None = None
    """For the target's rows, if that model is one in use. It then has a rule like the new one's."""

    def classes(self, decision: Decision) -> np.ndarray:
        return self.unadapted if self.scores is None else decision.classes(self.scores)


def from_source(split: Split, data: TrainingData, goal: Goal, class_count: int) -> Yardstick:
    """`data` has the whole source, whatever the goal, so that the unadapted model is always the same one."""
    seen, test = split.frozen.training if split.frozen else data, (split.frozen or split).truth.test.inputs
    reference = Reference.of(seen, class_count, split.fresh).knowing(goal.allowed, goal.shares)
    return Yardstick(reference, *unadapted_predictions(seen, class_count, seen.target.inputs, test))


def from_teacher(split: Split, data: TrainingData, teacher: nn.Module) -> Yardstick:
    scores, test = inference.scores(teacher, data.target.inputs).numpy(), split.truth.test
    tested = inference.scores(teacher, test.inputs).numpy() if len(test) else scores[:0]
    return Yardstick(Sample.without_source(data), scores.argmax(1), tested.argmax(1), scores)
