"""The members that learn a table's source.

Each is trained once for each fold, and is the mean of those copies. So every row also has a prediction from
models that never saw it, which shows how sure a member may be, and how much say it deserves.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import minimize_scalar
from sklearn import clone
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController, threadpool_limits

from shiftlab.committee.problem import FOLDS
from shiftlab.committee.stages import Chain, Linear, Mean, Member, Shift, Stage, Temper, applied
from shiftlab.data.rows import Rows, deal_folds, for_scikit_learn, redrawn, spread
from shiftlab.data.target import SMALLEST_PROBABILITY, TINY, Target, normalized, softmax

Members = Sequence[tuple[str, Any]]

JUDGED_ROWS = 5000
EARNED = 0.7
"""This part of the vote goes by merit on the source, and the rest equally."""
SHARPENING = 0.5
"""A member is made surer only this far, since on unfamiliar rows a sure one outvotes others where it errs."""
MOST_TREE_ROWS, MOST_LEAF_NUMBERS = 20_000, 10_000_000
"""These keep a saved forest within about 20 MB."""
MOST_BOOSTED_CELLS = 1500
"""Classes times columns. Beyond them, boosting takes longer than all the others, and adds nothing."""
LINE_ITERATIONS = 300
BOOSTING = {
    "max_leaf_nodes": 8,
    "l2_regularization": 1,
    "max_features": 0.5,
    "max_bins": 63,
    "early_stopping": False,
}


def usual_members(source: Rows, class_count: int, trees: int) -> Members:
    """Each is small, and is regularised by the table's size, since nothing in the target can tune it."""
    rows, width = source.inputs.shape
    used = min(rows, MOST_TREE_ROWS)
    leaf = max(2, used * trees * class_count // MOST_LEAF_NUMBERS)
    forest = ExtraTreesClassifier(max(1, trees // FOLDS), min_samples_leaf=leaf, max_depth=24)
    if used < rows:
        forest.set_params(bootstrap=True, max_samples=used / rows)
    network = MLPClassifier(**network_settings(rows))
    boosted = HistGradientBoostingClassifier(max_iter=min(60, 1 + 240 // class_count), **BOOSTING)
    members = [("logistic regression", logistic()), ("extra trees", forest), ("neural network", network)]
    if class_count * width <= MOST_BOOSTED_CELLS:
        members.append(("boosted trees", boosted))
    return members


def network_settings(rows: int) -> dict[str, Any]:
    passes = int(np.clip(60_000 // rows, 2, 100))
    return {
        "hidden_layer_sizes": (64,),
        "alpha": 11 / rows**0.5,
        "learning_rate_init": 0.007,
        "max_iter": passes,
        "tol": 0,
    }


def logistic(cost: float = 1.0) -> Any:
    return LogisticRegression(C=cost, max_iter=LINE_ITERATIONS)


@dataclass(frozen=True)
class Panel:
    members: Members
    label: Target
    seed: int
    n_jobs: int | None
    copies: dict[str, list[Stage]]
    """Each member's, by the fold that they did not see."""
    powers: dict[str, float]
    """A member's probabilities are raised to its power."""
    says: np.ndarray
    class_weights: np.ndarray | None
    """The mean weight of each class's rows in the source, if those have weights."""
    accuracy: float = 1.0
    skill: float = 0.0
    """1 if unseen source rows are predicted with certainty, and 0 if no better than by the class shares."""

    @classmethod
    def of(cls, members: Members, source: Rows, label: Target, seed: int, n_jobs: int | None) -> Self:
        powers, folds = {name: 1.0 for name, _ in members}, source_folds(source)
        says = normalized(np.ones(len(members)))
        panel = cls(members, label, seed, n_jobs, {}, powers, says, _class_weights(source, label.count))
        panel = panel.trained_on(source, folds)
        judged = np.flatnonzero(folds >= 0)
        judged = judged[spread(len(judged), JUDGED_ROWS)]
        return panel._judged_on(source.take(judged), folds[judged]) if len(judged) else panel

    def trained_on(self, rows: Rows, folds: np.ndarray) -> Self:
        fit, rows = partial(fitted, class_count=self.label.count), self._as_drawn(rows)
        return replace(self, copies=trained_copies(self.members, rows, folds, fit, self.seed, self.n_jobs))

    def _as_drawn(self, rows: Rows) -> Rows:
        """A class whose rows all weigh little would hardly be learnt, so that part is put back afterwards."""
        if self.class_weights is None:
            return rows
        return replace(rows, weights=rows.importance / self.class_weights[rows.labels])

    @property
    def _offset(self) -> np.ndarray:
        return np.zeros(self.label.count) if self.class_weights is None else np.log(self.class_weights)

    @property
    def estimators(self) -> dict[str, list[Any]]:
        return {
            name: [each.estimator for each in copies if isinstance(each, Member)]
            for name, copies in self.copies.items()
        }

    def model(self, fold: int | None = None) -> Mean:
        """With a `fold`, only the copies that did not see it vote."""
        voters = []
        for name, copies in self.copies.items():
            chosen = copies if fold is None else [copies[fold]]
            mean = Mean(chosen, normalized(np.ones(len(chosen))), self.label.count)
            voters.append(Chain([mean, Temper(self.powers[name]), Shift(self._offset)]))
        return Mean(voters, self.says, self.label.count)

    def _judged_on(self, rows: Rows, folds: np.ndarray) -> Self:
        scores = {name: out_of_fold(copies, rows, folds) for name, copies in self.copies.items()}
        fitting = {
            name: fitting_power(each, self._as_drawn(rows), self.label) for name, each in scores.items()
        }
        calibrated = np.stack([softmax(fitting[name] * each + self._offset) for name, each in scores.items()])
        merits = _best_mixture(calibrated[:, np.arange(len(rows)), rows.labels].T, rows.importance)
        says = EARNED * merits + (1 - EARNED) * self.says
        powers = {name: min(power, power**SHARPENING) for name, power in fitting.items()}
        found = np.tensordot(
            says, [softmax(powers[name] * each + self._offset) for name, each in scores.items()], 1
        )
        guessed = np.broadcast_to(
            np.average(np.eye(self.label.count)[rows.labels], 0, rows.weights), found.shape
        )
        loss, loss_of_guessing = (
            self.label.loss(each, rows.labels, rows.weights) for each in (found, guessed)
        )
        return replace(
            self,
            powers=powers,
            says=says,
            accuracy=float(np.average(found.argmax(1) == rows.labels, weights=rows.weights)),
            skill=1 - loss / max(loss_of_guessing, TINY),
        )


@dataclass(frozen=True)
class CrossValidated:
    """The mean of a logistic regression for each fold, with what the rows that they held out show."""

    model: Linear
    power: float = 1.0
    accuracy: float = 1.0

    @classmethod
    def of(cls, rows: Rows, label: Target, cost: float) -> Self:
        folds = source_folds(rows)
        lines = [
            fitted_line(rows.take(np.flatnonzero(folds != fold)), label.count, cost) for fold in range(FOLDS)
        ]
        model = Linear(np.mean([each.weight for each in lines], 0), np.mean([each.bias for each in lines], 0))
        if not len(judged := rows.take(np.flatnonzero(folds >= 0))):
            return cls(model)
        scores = out_of_fold(lines, judged, folds[folds >= 0])
        accuracy = float(np.average(scores.argmax(1) == judged.labels, weights=judged.weights))
        return cls(model, fitting_power(scores, judged, label), accuracy)

    def calibrated(self, rows: np.ndarray) -> np.ndarray:
        return self.power * self.model(rows)


def fitted(estimator: Any, rows: Rows, class_count: int) -> Stage:
    if len(seen := np.unique(rows.labels)) == 1:
        return _always(seen, rows.inputs.shape[1], class_count)
    rows, options = weighing(estimator, rows)
    # Some libraries take only classes that are numbered without a gap.
    seen, labels = np.unique(rows.labels, return_inverse=True)
    return Member(estimator.fit(for_scikit_learn(rows.inputs), labels, **options), seen, class_count)


def weighing(estimator: Any, rows: Rows) -> tuple[Rows, dict[str, np.ndarray]]:
    """The rows, and the options of `fit`. One that takes no weights gets rows that are drawn by them."""
    if rows.weights is None:
        return rows, {}
    if has_fit_parameter(estimator, "sample_weight"):
        return rows, {"sample_weight": rows.weights}
    return rows.take(redrawn(rows.weights)), {}


def trained_copies(
    members: Members,
    rows: Rows,
    folds: np.ndarray,
    fit: Callable[[Any, Rows], Stage],
    seed: int,
    n_jobs: int | None,
) -> dict[str, list[Stage]]:
    """Each member's, by the fold that they did not see. scikit-learn's trees let threads run side by side."""
    pools = ThreadpoolController()

    def copy(estimator: Any, fold: int) -> Stage:
        with pools.limit(limits=1, user_api="openmp"):  # its limit holds for one thread alone
            return fit(
                seeded(clone(estimator), FOLDS * seed + fold), rows.take(np.flatnonzero(folds != fold))
            )

    jobs = [delayed(copy)(estimator, fold) for _, estimator in members for fold in range(FOLDS)]
    with pools.limit(limits=1, user_api="blas"), warnings.catch_warnings():
        _ignore_short_training()
        models = iter(Parallel(n_jobs, require="sharedmem")(jobs))
    return {name: [next(models) for _ in range(FOLDS)] for name, _ in members}


def fitted_line(rows: Rows, class_count: int, cost: float = 1.0) -> Linear:
    """A logistic regression, with a score for every class, also those that the rows lack."""
    # NumPy and SciPy each have a pool of threads, and in this solver the two wait for each other.
    with threadpool_limits(1, "blas"), warnings.catch_warnings():
        _ignore_short_training()
        member = fitted(logistic(cost), rows, class_count)
    if not isinstance(member, Member):
        assert isinstance(member, Linear)
        return member
    weight, bias = member.estimator.coef_, member.estimator.intercept_
    if len(member.seen) == 2:  # scikit-learn keeps only the difference of the two
        weight, bias = np.concatenate([-weight, weight]) / 2, np.concatenate([-bias, bias]) / 2
    line = _always(member.seen, weight.shape[1], class_count)
    line.weight[member.seen], line.bias[member.seen] = weight, bias
    return line


def seeded(estimator: Any, seed: int) -> Any:
    unset = [
        key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unset, seed % 2**31))


def source_folds(rows: Rows) -> np.ndarray:
    """A class with fewer rows than there are folds cannot spare any, so its rows get -1."""
    folds = deal_folds(rows.labels, FOLDS, rows.groups)
    return np.where(np.bincount(rows.labels)[rows.labels] < FOLDS, -1, folds)


def out_of_fold(models: Sequence[Stage], rows: Rows, folds: np.ndarray) -> np.ndarray:
    """Each row's scores, from the model of its fold."""
    parts = [applied(models[fold], rows.inputs[np.flatnonzero(folds == fold)]) for fold in np.unique(folds)]
    return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]


def fitting_power(scores: np.ndarray, rows: Rows, label: Target) -> float:
    """The factor under which held-out scores fit their labels best. Few rows keep it near 1."""
    # A forest gives some classes no probability at all, and one such miss would settle the matter.
    scores = np.log(softmax(scores) + 1 / (len(rows) * label.count))

    def cost(log_power: float) -> float:
        loss = label.loss(softmax(np.exp(log_power) * scores), rows.labels, rows.weights)
        return len(rows) * loss + 2 * log_power**2

    return float(np.exp(minimize_scalar(cost, bounds=(-3, 1.4)).x))


def _class_weights(rows: Rows, count: int) -> np.ndarray | None:
    if rows.weights is None:
        return None
    totals, sizes = (np.bincount(rows.labels, each, count) for each in (rows.weights, rows.weights > 0))
    return np.divide(totals, sizes, out=np.ones(count), where=sizes > 0)


def _best_mixture(chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Stacking, by EM. `chances` (rows, members) holds the probabilities that the rows' true classes got."""
    says = normalized(np.ones(chances.shape[1]))
    for _ in range(30):
        says = np.average(normalized((chances + 1e-3) * says), 0, weights)
    return says


def _always(classes: np.ndarray, width: int, class_count: int) -> Linear:
    """A model that knows only that the other classes do not occur."""
    bias = np.where(np.isin(np.arange(class_count), classes), 0, np.log(SMALLEST_PROBABILITY))
    return Linear(np.zeros((class_count, width)), bias)


def _ignore_short_training() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.filterwarnings("ignore", "The number of unique classes")
