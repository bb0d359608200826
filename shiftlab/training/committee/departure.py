"""How far a table's committee departs from the unadapted model, given what the rows show.

benchmarks/committee_constants.py chooses the constants, and scores them with each table left out in turn.
"""

from dataclasses import dataclass

import numpy as np

from shiftlab.models.shares import normalized

AS_GIVEN, OWN_SCALE, MATCHED = "as given", "on the target's own scale", "matched under its class shares"
INSIDE, RAMP = 0.03, 0.1
"""Up to the first distance a target has not moved; with the second added, it surely has."""
SKILL_RAMP, CONFIDENCE_RAMP = 0.3, 0.04
LANDING_POWER = 12
"""Only a view that mends nearly all of the distance is left with any of it under this power."""
SPARE_ROWS = 20


@dataclass(frozen=True)
class Constants:
    sharp_skill: float = 0.5
    """From this skill on, the classes begin to count as sharply apart."""
    sharp_odds: float = 1.4
    """The rescaled views' odds against the rows as given, if they make sharp classes surer."""
    mending_odds: float = 3.0
    """Their further odds, if they bring a distant target right among the source's rows."""
    lean: float = 0.35
    """How much of the change in the predicted shares is followed further, if the classes overlap."""


FITTED = Constants()


@dataclass(frozen=True)
class Shift:
    skill: float
    """The members' on the source."""
    distances: dict[str, float]
    """Under each view: how much farther the target's rows lie from the source's than those do, as a log."""
    confidences: list[float]
    """Under each view: how much surer the members are of the target's rows than of the source's."""
    beyond_shares: float
    """From 0 to 1: how much of the move of the means no change of class shares could explain."""

    def sharpness(self, constants: Constants) -> float:
        return float(np.clip((self.skill - constants.sharp_skill) / SKILL_RAMP, 0, 1))

    def view_weights(self, constants: Constants = FITTED) -> np.ndarray:
        """A target that lies among the source's rows needs no rescaling, however its means differ."""
        (before, *after), (sure, *surer) = self.distances.values(), self.confidences
        sharp, beyond = self.sharpness(constants), self.beyond_shares
        moved = np.clip((max(before, -sure) - INSIDE) / RAMP, 0, 1)
        gained = np.clip((np.array(surer) - sure) / CONFIDENCE_RAMP, 0, 1)
        mended = np.clip(1 - np.array(after) / max(before, INSIDE), 0, 1)
        # A move that other shares could explain counts only if the view lands sharp classes on the source's,
        # and then mostly for the view that allows for such shares.
        landed = (
            sharp
            * mended**LANDING_POWER
            * [beyond if name == OWN_SCALE else 1 for name in self.distances][1:]
        )
        odds = constants.sharp_odds * sharp * beyond * gained
        odds += constants.mending_odds * np.maximum(mended**2 * beyond * np.clip(before, 0, 1), landed)
        return normalized(np.append(1, moved * odds / max(1, len(odds))))

    def share_factors(
        self, votes: np.ndarray, source_shares: np.ndarray, constants: Constants = FITTED
    ) -> np.ndarray:
        """Where classes overlap, predictions show only a part of a change of shares.

        This is a damped first step of Saerens et al.'s (2002) re-estimation. More steps follow the errors.
        """
        found = (votes.sum(0) + SPARE_ROWS * source_shares) / (len(votes) + SPARE_ROWS)
        power = constants.lean * (1 - self.sharpness(constants))
        return ((found + 0.01) / (source_shares + 0.01)) ** power
