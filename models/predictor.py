"""What a learner leaves behind."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import nn

from shiftlab.models import inference


class Predictor(Protocol):
    @property
    def outputs(self) -> str:
        """`logits`, whose softmax is a probability, or `scores`, which only rank the classes."""

    def scores(self, inputs: Any) -> np.ndarray:
        """(rows, classes), for a NumPy or SciPy array of rows."""


@dataclass(frozen=True)
class NetworkPredictor:
    """The kind that can be saved and exported. Linear models and trees are networks too: plain arrays."""

    network: nn.Module
    outputs: str = "logits"
    device: str = "cpu"

    def scores(self, inputs: Any) -> np.ndarray:
        return inference.scores(self.network, inputs, self.device).numpy()
