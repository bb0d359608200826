"""A fitted committee as torch layers of plain arrays, which outlive scikit-learn's version."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from torch import nn

from shiftlab.committee import stages
from shiftlab.committee.stages import Stage
from shiftlab.data.rows import Inputs
from shiftlab.models.layers import LogCounts, UnitLength
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.models.stored.from_scikit_learn import as_layers, linear
from shiftlab.models.stored.tabular import AllClasses, Exponential
from shiftlab.models.stored.voting import Members, Offset, Sharpen, SideBySide, Views, Vote, holding, picking


@dataclass(frozen=True, eq=False)
class Network:
    """A stage that is a network already, such as a saved model that labels are to correct."""

    module: nn.Module

    def __call__(self, rows: Inputs) -> np.ndarray:
        return self._predictor.scores(rows).astype(float)

    @cached_property
    def _predictor(self) -> NetworkPredictor:
        return NetworkPredictor(self.module)


def as_network(stage: Stage) -> nn.Module:
    match stage:
        case Network(module):
            return module
        case stages.Chain(parts):
            return nn.Sequential(*map(as_network, parts))
        case stages.Beside(parts):
            return SideBySide(map(as_network, parts))
        case stages.Take(columns):
            return picking(columns)
        case stages.Linear(weight, bias):
            return linear(weight, bias)
        case stages.Shift(offsets):
            return holding(Offset(len(offsets)), offset=offsets)
        case stages.Temper(factor):
            return holding(Sharpen(), factor=[factor])
        case stages.Normalize():
            return UnitLength()
        case stages.Dampen():
            return LogCounts()
        case stages.Floor(least):
            return nn.Sequential(nn.LogSoftmax(1), nn.Threshold(least, least))
        case stages.Member(estimator, seen, class_count):
            return nn.Sequential(*_layers(estimator), AllClasses(seen.tolist(), class_count))
        case stages.Regression(estimator):
            return (
                as_network(estimator.stage_)
                if hasattr(estimator, "stage_")
                else nn.Sequential(*_layers(estimator))
            )
        case stages.AtLeast(least):
            return nn.Threshold(least, least)
        case stages.Exponential(most):
            return Exponential(most)
        case stages.Mean(models, weights, class_count):
            return nn.Sequential(Members(map(as_network, models)), _vote(weights, class_count))
        case stages.Rescale(scale, shift, gaps):
            return holding(Views(1, len(scale), gaps), scale=scale[None], shift=shift[None])
        case stages.BothWays(model, stages.Rescale(scale, shift, gaps), weight):
            scales, shifts = np.stack([np.ones(len(scale)), scale]), np.stack([np.zeros(len(shift)), shift])
            views = holding(Views(2, len(scale), gaps), scale=scales, shift=shifts)
            vote = _vote(np.array([1 - weight, weight]), model.class_count)
            return nn.Sequential(views, Members([as_network(model)]), vote)
    raise TypeError(f"{type(stage).__name__} is no stage of a committee")


def _layers(estimator: Any) -> list[nn.Module]:
    if (layers := as_layers(estimator)) is None:
        raise ValueError(f"{type(estimator).__name__} cannot be stored as plain arrays")
    return layers


def _vote(weights: np.ndarray, class_count: int) -> nn.Module:
    return holding(Vote(len(weights), class_count), weights=weights)
