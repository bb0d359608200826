"""What every method's training looks like from outside: a learner is fitted, and gives a predictor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from torch import nn

from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Inputs
from shiftlab.data.target import Target
from shiftlab.datamodules.held_out import HeldOutRows
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.specs.trainer import TrainerSpec
from shiftlab.experiments.training.goal import Goal
from shiftlab.models.predictor import Predictor

if TYPE_CHECKING:
    from shiftlab.committee.problem import HeldOut

Curves = list[dict[str, float]]


@dataclass(frozen=True)
class Journal:
    """Where a run's fit keeps its checkpoint and curves. Other fits have none, and write no file."""

    folder: RunFolder
    diagnostics: Callable[[], list[Any]]
    """Makes the Lightning callbacks that may see the truth."""
    on_curves: Callable[[Curves], None]
    progress_title: str | None
    held_out: HeldOutRows | None = None
    """For a Trainer's validation."""
    wandb_run: Any = None


@dataclass(frozen=True)
class Task:
    """What a learner is told besides the rows."""

    label: Target
    seed: int
    device: str = "cpu"
    precision: Any = "32-true"
    teachers: Sequence[tuple[str, nn.Module | None]] = ()
    """Each one's name, and its network if that takes the rows as they are."""
    journal: Journal | None = None
    goal: Goal = field(default_factory=Goal)
    trainer: TrainerSpec = field(default_factory=TrainerSpec)


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    details: dict[str, Any] = field(default_factory=dict)
    """Plain values that the fit found, for result.json."""
    warnings: list[str] = field(default_factory=list)
    curves: Curves = field(default_factory=list)
    earlier_seconds: float = 0.0
    """Spent before the fit was resumed."""
    selection: str | None = None
    """How the model was chosen, if it is not the last of its schedule."""
    system: Any = None
    """The LightningModule, if there is one."""
    is_calibrated: bool = False
    """Its probabilities are already the learner's best belief about the target's rows."""
    is_rescaled: bool = True
    """Unless it is, it takes rows like the source's as it would take the source's."""
    source_accuracy: float | None = None
    held_out: "HeldOut | None" = None
    """Both come from parts of it that had not learnt those rows."""
    unadapted: Callable[[Inputs], np.ndarray] | None = None
    """The scores of its best model that ignores the target, for a backtest."""


class Learner(Protocol):
    """A method's `learner` names one. Its constructor may ask for `method`, the MethodSpec."""

    def fit(self, data: TrainingData, task: Task) -> Fitted: ...


def build_learner(method: MethodSpec) -> Learner:
    return instantiate(method.learner, method=method)
