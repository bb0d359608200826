"""What a learner leaves behind."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from torch import nn

from shiftlab.models import inference
from shiftlab.models.description import runs_as_graph
from shiftlab.models.stored_network import StoredNetwork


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

    @cached_property
    def stored(self) -> StoredNetwork:
        return StoredNetwork.of(self.network)

    def scores(self, inputs: Any) -> np.ndarray:
        """Exactly as the saved model will give them."""
        if runs_as_graph(self.network):
            return self.stored.scores(inputs, self.device)
        return inference.scores(self.network, inputs, self.device).numpy()
