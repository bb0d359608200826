"""The base of the methods that fit a linear student in one step."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from shiftlab.data.errors import require_positive
from shiftlab.models.inference import evaluating
from shiftlab.models.layers import UnitLength
from shiftlab.models.lssvm import CHUNK_ROWS
from shiftlab.models.networks import EncoderFactory, build_encoder
from shiftlab.systems.one_step import OneStep


class LinearStudent(OneStep):
    """Fixed features, then a linear layer that `training_step` solves for."""

    outputs = "scores"  # an SVM's outputs are not calibrated
    left_out: Tensor
    """Leave-one-out scores of the training rows, where the method has them, for calibration."""

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        features: nn.Module | EncoderFactory,
        cost: float,
        bias: bool = False,
    ) -> None:
        super().__init__()
        require_positive("cost", cost)
        if isinstance(features, nn.Module):
            self.features: nn.Module = nn.Sequential(features, nn.Flatten(), UnitLength())
            with evaluating(features):
                width = self.features(torch.zeros(2, *input_shape)).shape[1]
        else:
            self.features, width = build_encoder(features, input_shape)
        self.linear = nn.Linear(width, class_count, bias=bias).requires_grad_(False)
        self.cost = cost

    def featurize(self, inputs: Tensor) -> Tensor:
        """In chunks and in float32, so that memory holds one copy of the features."""
        features = self.linear.weight.new_empty(len(inputs), self.linear.in_features)
        with evaluating(self.features), torch.autocast(self.device.type, enabled=False):
            for chunk, out in zip(inputs.split(CHUNK_ROWS), features.split(CHUNK_ROWS), strict=True):
                out.copy_(self.features(chunk))
        return features

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.features, self.linear)
