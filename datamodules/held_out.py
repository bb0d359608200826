"""The rows on which a Trainer validates, tests and predicts. No training batch holds their labels."""

from collections.abc import Callable
from dataclasses import dataclass

from shiftlab.data.rows import Rows


@dataclass(frozen=True)
class HeldOutRows:
    source_validation: Callable[[], dict[str, Rows]] = dict
    """It opens them when they are first needed."""
    target_validation: Rows | None = None
    """Only if the user has handed over their labels."""
    test: Rows | None = None
    target: Rows | None = None
    """Every row of the target's file, without labels."""

    def validation(self) -> dict[str, Rows]:
        """By the names that their figures get."""
        handed_over = {"target_validation": self.target_validation} if self.target_validation else {}
        return self.source_validation() | handed_over
