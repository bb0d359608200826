"""The main figures at the top of a page."""

from typing import NamedTuple

from shiftlab.assessment.intervals import Figure, Figures
from shiftlab.data.measures import MEASURES

MOST_TILES = 3


class Tile(NamedTuple):
    name: str
    figure: Figure
    is_measured: bool
    before: Figure | None


def tiles(estimated: Figures, measured: Figures, before: Figures) -> list[Tile]:
    """With a positive class, accuracy says little."""
    figures = estimated | measured
    names = [name for name in MEASURES if name in figures and name != "log_loss"]
    if "recall" in figures or "precision" in figures:
        names = [name for name in names if name != "accuracy"]
    return [Tile(name, figures[name], name in measured, before.get(name)) for name in names[:MOST_TILES]]
