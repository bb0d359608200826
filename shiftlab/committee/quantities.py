"""The committee for a quantity. Its model gives each row a prediction, and the two ends of a range."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shiftlab.committee.corrector import Teacher, label_weight
from shiftlab.committee.members import JUDGED_ROWS, Members, out_of_fold, trained_copies, weighing
from shiftlab.committee.problem import FOLDS, MEASURED_ROWS, Fit, Problem
from shiftlab.committee.quantity_students import correct_quantity
from shiftlab.committee.stages import AtLeast, Beside, Chain, Linear, Regression, Stage, applied
from shiftlab.data.quantity import Quantity, is_never_negative
from shiftlab.data.rows import Rows, deal_folds, for_scikit_learn, spread, stacked
from shiftlab.data.target import normalized

NARROWEST = 0.3
"""No row's usual error is taken for less than this part of the mean."""
WIDENING, MOST_MOVED = 0.25, 3
"""Ranges grow by this much for each standard deviation that the few most moved columns have moved."""


def fit_quantity(problem: Problem, members: Members, n_jobs: int | None) -> Fit:
    label = problem.label
    assert isinstance(label, Quantity)
    assert label.level is not None
    source = replace(problem.source, labels=label.numbers(problem.source.labels))
    folds = deal_folds(source.labels, FOLDS, source.groups)
    copies = trained_copies(members, source, folds, _fitted, problem.seed, n_jobs)
    judged = spread(len(source), JUDGED_ROWS)
    rows = source.take(judged)
    held = np.hstack([out_of_fold(each, rows, folds[judged]) for each in copies.values()])
    vote = Vote.of(held, rows, label.level)

    known = problem.target.take(problem.target.known)
    floor = [AtLeast(0)] if is_never_negative(np.append(source.labels, label.numbers(known.labels))) else []
    last = Chain([vote.stage(_widening(source, problem.target)), *floor])
    model = Chain([_predictions(copies), last])
    fit = Fit(
        model,
        unadapted=model,
        says=dict(zip(copies, vote.says.tolist(), strict=True)),
        estimators={name: [getattr(each, "estimator", None) for each in own] for name, own in copies.items()},
    )
    if not len(known):
        return fit

    known = replace(known, labels=label.numbers(known.labels))
    own_folds, heft = deal_folds(known.labels, FOLDS, known.groups), label_weight(len(known), len(source))
    both = Rows(
        stacked([source.inputs, known.inputs]),
        np.append(source.labels, known.labels),
        weights=np.append(source.importance, heft * known.importance),
    )
    copies = trained_copies(members, both, np.append(folds, own_folds), _fitted, problem.seed, n_jobs)
    held = last(np.hstack([out_of_fold(each, known, own_folds) for each in copies.values()]))
    teachers = {
        "the committee without labels": Teacher(model),
        "the committee with labels": Teacher(Chain([_predictions(copies), last]), held),
    }
    found = correct_quantity(teachers, problem.target, problem.blocks, label, bool(floor))
    return replace(fit, model=found.model, says=found.says, held_out=found.held_out)


@dataclass(frozen=True)
class Vote:
    """A row's usual error is a line of its prediction, plus how far the members disagree on it."""

    says: np.ndarray
    slope: float
    intercept: float
    least: float
    below: float = 1.0
    above: float = 1.0
    """The range's reach, in usual errors. They differ if the quantity is skewed."""

    @classmethod
    def of(cls, held: np.ndarray, rows: Rows, level: float) -> Self:
        """Conformal prediction: `held` has each member's predictions for rows that it had not seen."""
        tiny = 1e-6 * (rows.labels.std() or 1)
        precisions = 1 / (np.average(np.square(held - rows.labels[:, None]), 0, rows.importance) + tiny**2)
        says = normalized(precisions / precisions.max())
        found = held @ says
        errors, centered = np.abs(rows.labels - found), found - rows.mean(found)
        slope = rows.mean(centered * errors) / (rows.mean(np.square(centered)) + tiny**2)
        vote = cls(
            says, slope, rows.mean(errors) - slope * rows.mean(found), NARROWEST * rows.mean(errors) + tiny
        )
        usual = vote.stage(1)(held)[:, 2] - found
        tails = [(1 - level) / 2, (1 + level) / 2]
        low, high = np.quantile(
            (rows.labels - found) / usual, tails, weights=rows.importance, method="inverted_cdf"
        )
        return replace(vote, below=max(-low, 0), above=max(high, 0))

    def stage(self, widening: float) -> Stage:
        """From the members' predictions to the prediction and its range."""
        count = len(self.says)
        deviations, mean = np.eye(count) - self.says, Linear(self.says[None], np.zeros(1))
        # An absolute value is the sum of the positive parts of a number and of its negative.
        parts = Linear(
            np.vstack([deviations, -deviations, self.slope * self.says]),
            np.append(np.zeros(2 * count), self.intercept - self.least),
        )
        usual, reach = (
            np.concatenate([self.says, self.says, [1]]),
            widening * np.array([0, -self.below, self.above]),
        )
        ends = Linear(np.column_stack([np.ones(3), np.outer(reach, usual)]), reach * self.least)
        return Chain([Beside([mean, Chain([parts, AtLeast(0)])]), ends])


def _fitted(estimator: Any, rows: Rows) -> Stage:
    rows, options = weighing(estimator, rows)
    return Regression(estimator.fit(for_scikit_learn(rows.inputs), rows.labels, **options))


def _predictions(copies: dict[str, list[Stage]]) -> Stage:
    """A column for each member, which is the mean of its copies."""
    mean = Linear(np.full((1, FOLDS), 1 / FOLDS), np.zeros(1))
    return Beside([Chain([Beside(each), mean]) for each in copies.values()])


def _widening(source: Rows, target: Rows) -> float:
    first, second = (applied(Chain([]), each.sample(MEASURED_ROWS).inputs) for each in (source, target))
    moves = (second.mean(0) - first.mean(0)) / np.vstack([first, second]).std(0).clip(0.1)
    # Few rows differ in their means by chance.
    squares = np.square(moves) - 4 * (1 / len(first) + 1 / len(second))
    return 1 + WIDENING * float(np.sqrt(np.sort(squares)[-MOST_MOVED:].clip(0).mean()))
