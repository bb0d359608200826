"""The members that learn a table's source.

Each is trained once for each fold, and is the mean of those models. So every row also has a prediction from
models that never saw it, which shows how sure a member may be.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from torch import nn

from shiftlab.datamodules.rows import Rows, deal_folds, spread
from shiftlab.models.calibration import fitting_power, log_loss
from shiftlab.models.shares import TINY, class_shares, normalized
from shiftlab.models.voting import Sharpen, holding
from shiftlab.training.committee.members import forest, logistic, probabilities, trained, voting
from shiftlab.training.learner import Task

FOLDS, MEASURED_ROWS = 3, 5000
SAYS = {"logistic regression": 3, "extra trees": 2, "neural network": 2, "boosted trees": 1}
EARNED, MIXING_ROUNDS = 0.4, 100
"""This part of the vote goes by merit on the source. More would favour members that fit only the source."""
MOST_BOOSTED_CLASSES, MOST_BOOSTED_COLUMNS = 12, 120
"""Beyond these, boosting takes longer than all the others, and adds nothing."""


@dataclass(frozen=True)
class Panel:
    models: dict[str, list[nn.Module]]
    """Each member's, by the fold that they did not see."""
    powers: dict[str, float]
    """A member's probabilities are raised to its power, which is halfway to calibrating them on the source.

    On unfamiliar rows, a member that was sharpened in full outvotes the others where it errs."""
    says: np.ndarray
    trees: int
    task: Task
    skill: float = 0.0
    """1 if unseen source rows are predicted with certainty, and 0 if no better than by the class shares."""
    confidence: float = 0.0
    """The mean probability of the likeliest class, on unseen source rows."""

    @classmethod
    def of(cls, source: Rows, trees: int, task: Task) -> Self:
        folds = source_folds(source.labels)
        models, measured = _trained(source, folds, None, trees, task), np.flatnonzero(folds >= 0)
        says = normalized(np.array([SAYS[name] for name in models]))
        if not len(measured):
            return cls(models, dict.fromkeys(models, 1.0), says, trees, task)
        sample = measured[spread(len(measured), MEASURED_ROWS)]
        inputs, labels, folds = source.inputs[sample], source.labels[sample], folds[sample]
        powers, chances = {}, []
        for name, each in models.items():
            power = fitting_power(found := unseen(each, inputs, folds), labels)
            powers[name] = power**0.5
            chances.append(normalized(found**power)[np.arange(len(labels)), labels])
        says += EARNED * (_best_mixture(np.stack(chances, 1), says) - says)
        panel = cls(models, powers, says, trees, task)
        found = unseen([panel.network(fold) for fold in range(FOLDS)], inputs, folds)
        constant = -np.log(class_shares(labels, task.class_count)[labels]).mean()
        return replace(
            panel,
            skill=float(1 - log_loss(found, labels) / max(constant, TINY)),
            confidence=float(found.max(1).mean()),
        )

    def retrained(self, rows: Rows, folds: np.ndarray, weights: np.ndarray) -> Self:
        return replace(self, models=_trained(rows, folds, weights, self.trees, self.task))

    def members(self, fold: int | None = None) -> list[nn.Module]:
        """With a `fold`, only the models that did not see it."""
        members: list[nn.Module] = []
        for name, models in self.models.items():
            models = models if fold is None else [models[fold]]
            mean = voting(models, np.full(len(models), 1 / len(models)), self.task.class_count)
            members.append(nn.Sequential(*mean, holding(Sharpen(), factor=[self.powers[name]])))
        return members

    def network(self, fold: int | None = None) -> nn.Module:
        return nn.Sequential(*voting(self.members(fold), self.says, self.task.class_count))


def source_folds(labels: np.ndarray) -> np.ndarray:
    """A class with fewer rows than there are folds cannot spare any, so its rows get -1."""
    return np.where(np.bincount(labels)[labels] < FOLDS, -1, deal_folds(labels, FOLDS))


def unseen(networks: Sequence[nn.Module], inputs: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each row's probabilities, from the network of its fold."""
    parts = [probabilities(networks[fold], inputs[folds == fold]) for fold in np.unique(folds)]
    return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]


def _best_mixture(chances: np.ndarray, says: np.ndarray) -> np.ndarray:
    """Stacking, by EM. `chances` (rows, members) holds the probabilities that the rows' true classes got."""
    for _ in range(MIXING_ROUNDS):
        says = normalized((chances + 1e-3) * says).mean(0)
    return says


def _trained(
    rows: Rows, folds: np.ndarray, weights: np.ndarray | None, trees: int, task: Task
) -> dict[str, list[nn.Module]]:
    found: dict[str, list[nn.Module]] = {}
    for fold in range(FOLDS):
        kept = folds != fold
        seed = (FOLDS * task.seed + fold) % 2**32
        estimators = _estimators(
            int(kept.sum()), rows.inputs.shape[1], -(-trees // FOLDS), task.class_count, seed
        )
        networks = trained(
            list(estimators.values()),
            rows.inputs[kept],
            rows.labels[kept],
            None if weights is None else weights[kept],
            task.class_count,
        )
        for name, network in zip(estimators, networks, strict=True):
            found.setdefault(name, []).append(network)
    return found


def _estimators(rows: int, width: int, trees: int, class_count: int, seed: int) -> dict[str, Any]:
    """Each is small and regularised by the table's size, since nothing in the target can tune it."""
    network = MLPClassifier(
        (64,),
        alpha=9 / rows**0.5,
        batch_size=min(rows, 128),
        learning_rate_init=0.005,
        max_iter=int(np.clip(40_000 // rows, 2, 100)),
        tol=0,
        random_state=seed,
    )
    boosted = HistGradientBoostingClassifier(
        learning_rate=0.1 if class_count <= 4 else 0.2,
        max_iter=min(60, 240 // class_count),
        max_leaf_nodes=8,
        min_samples_leaf=int(np.clip(rows // 35, 2, 20)),
        l2_regularization=1,
        max_features=float(np.clip(10 / width, 0.3, 1)),
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    extra = forest(ExtraTreesClassifier, trees, rows, class_count, seed)
    extra.set_params(max_features=0.3 if width < 60 else "sqrt")
    boosts = class_count <= MOST_BOOSTED_CLASSES and width <= MOST_BOOSTED_COLUMNS
    return dict(zip(SAYS, [logistic(), extra, network, *[boosted] * boosts], strict=False))
