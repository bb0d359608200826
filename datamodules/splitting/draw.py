"""Which target rows are labelled, unlabelled, for validation and for testing."""

from dataclasses import dataclass

import numpy as np

from shiftlab.data.errors import InputError, require_count, require_number


@dataclass(frozen=True)
class Draw:
    """docs/scenarios.md describes each setting."""

    validation_rows: int = 0
    shots: int = 0
    labeled_rows: int = 0
    missing_classes: int = 0
    unlabeled_per_class: int | None = None
    unlabeled_share: float = 1.0
    target_rows: int | None = None
    imbalance: float = 1.0
    absent_classes: int = 0

    def __post_init__(self) -> None:
        for name in ("validation_rows", "shots", "labeled_rows", "missing_classes", "absent_classes"):
            require_count(f"scenario.{name}", getattr(self, name))
        if self.unlabeled_per_class is not None:
            require_count("scenario.unlabeled_per_class", self.unlabeled_per_class)
        if self.target_rows is not None:
            require_count("scenario.target_rows", self.target_rows, 1)
        require_number("scenario.unlabeled_share", self.unlabeled_share, 0, 1)
        require_number("scenario.imbalance", self.imbalance, 1)
        if self.shots and self.labeled_rows:
            raise ValueError("scenario.shots and scenario.labeled_rows are both set; set one of them to 0")
        if self.missing_classes and not self.labeled_rows:
            raise ValueError("scenario.missing_classes needs scenario.labeled_rows")

    @property
    def is_even(self) -> bool:
        return self.imbalance == 1 and not self.absent_classes

    def class_shares(self, class_count: int, random: np.random.Generator) -> np.ndarray:
        """The share of its rows that a class keeps: from 1 down to 1 / imbalance, or 0, in a random order."""
        if self.absent_classes >= class_count:
            raise ValueError(
                f"scenario.absent_classes is {self.absent_classes}; choose 0 to {class_count - 1}"
            )
        present = np.geomspace(1, 1 / self.imbalance, class_count - self.absent_classes)
        return random.permutation(np.pad(present, (0, self.absent_classes)))

    def labeled(self, labels: np.ndarray, class_names: list[str], random: np.random.Generator) -> np.ndarray:
        if self.labeled_rows:
            return self._uneven(labels, len(class_names), random)
        chosen = []
        for label, name in enumerate(class_names):
            rows = random.permutation(np.flatnonzero(labels == label))
            if len(rows) < self.shots:
                raise InputError(
                    f"scenario.shots is {self.shots}, but class {name} has {len(rows)} target rows"
                )
            chosen.append(rows[: self.shots])
        return np.concatenate(chosen)

    def unlabeled(
        self, labels: np.ndarray, labeled: np.ndarray, shares: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        chosen = []
        for label, share in enumerate(shares):
            rows = np.flatnonzero(labels == label)
            count = min(int(len(rows) * self.unlabeled_share), len(np.setdiff1d(rows, labeled)))
            if self.unlabeled_per_class is not None:
                count = min(count, self.unlabeled_per_class)
            chosen.append(random.permutation(np.setdiff1d(rows, labeled))[: round(count * share)])
        return random.permutation(np.concatenate(chosen))[: self.target_rows]

    def validation(self, unlabeled: np.ndarray) -> np.ndarray:
        """A smaller pool than `validation_rows` serves whole."""
        return unlabeled[: self.validation_rows]

    def held_out(
        self, unlabeled: np.ndarray, labeled: np.ndarray, groups: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """Whole groups without a labelled row, up to `validation_rows` rows and half of the pool."""
        free = random.permutation(np.setdiff1d(groups[unlabeled], groups[labeled]))
        sizes = np.bincount(groups[unlabeled], minlength=groups.max() + 1)[free]
        chosen = free[sizes.cumsum() <= min(self.validation_rows, len(unlabeled) // 2)]
        return np.sort(unlabeled[np.isin(groups[unlabeled], chosen)])

    def _uneven(self, labels: np.ndarray, class_count: int, random: np.random.Generator) -> np.ndarray:
        """Labels as they turn up in practice: some classes have ten times as many, and some have none."""
        if self.missing_classes >= class_count:
            raise ValueError(
                f"scenario.missing_classes is {self.missing_classes}; choose 0 to {class_count - 1}"
            )
        odds = np.zeros(class_count)
        odds[self.missing_classes :] = np.geomspace(1, 0.1, class_count - self.missing_classes)
        chances = random.permutation(odds)[labels]
        if self.labeled_rows > (available := np.count_nonzero(chances)):
            raise ValueError(f"scenario.labeled_rows is {self.labeled_rows}; choose 0 to {available}")
        return random.choice(len(labels), self.labeled_rows, replace=False, p=chances / chances.sum())


def thin(labels: np.ndarray, rows: np.ndarray, shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows, with each class cut down to its share."""
    by_class = [random.permutation(rows[labels[rows] == label]) for label in range(len(shares))]
    kept = [part[: round(len(part) * share)] for part, share in zip(by_class, shares, strict=True)]
    return np.sort(np.concatenate(kept))
