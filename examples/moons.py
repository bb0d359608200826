"""A data set from outside the package."""

import numpy as np
from sklearn.datasets import make_moons

from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.store import Store


class Moons(Domain):
    """Two interleaved half circles, turned about their centre."""

    class_names = ("upper", "lower")

    def __init__(self, degrees: float) -> None:
        self.name = f"moons_{degrees}"
        self.degrees = degrees

    def train(self, store: Store) -> Rows:
        return self._draw(seed=0)

    def test(self, store: Store) -> Rows:
        return self._draw(seed=1)

    def _draw(self, seed: int) -> Rows:
        points, labels = make_moons(400, noise=0.08, random_state=seed + 2 * round(self.degrees % 360))
        cosine, sine = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        return Rows((points - [0.5, 0.25]) @ np.array([[cosine, sine], [-sine, cosine]]), labels)
