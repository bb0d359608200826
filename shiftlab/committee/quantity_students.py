"""A few labels correct models of a quantity, as the corrector's students do for classes.

Each student is a ridge regression of the teachers' errors. The labels that it had not learnt decide its say,
and then how wide the ranges must be (conformal prediction).
"""

import math

import numpy as np
from sklearn.linear_model import Ridge

from shiftlab.committee.corrector import Correction, Teacher, Teaching
from shiftlab.committee.problem import HeldOut
from shiftlab.committee.stages import AtLeast, Chain, Linear, Stage
from shiftlab.data.quantity import LEVEL, Quantity, is_never_negative
from shiftlab.data.rows import Block, Rows, deal_folds
from shiftlab.data.target import softmax

STUDENTS = {"a close student": (0.5, 0.3, 0.3), "a free student": (3, 1.5, 2)}
"""The priors of an offset, of the teachers' weights and of a line of the row, in deviations of the noise."""
FOLDS, TRUST = 20, 0.5
"""So many labels are left out one at a time. The power of a voter's likelihood in its weight."""
PADDING = 0.3
"""This part of the teacher's mean reach is added to each row's, which a floor may have cut to nothing."""


def correct_quantity(
    teachers: dict[str, Teacher],
    target: Rows,
    blocks: tuple[Block, ...],
    label: Quantity,
    has_floor: bool | None = None,
) -> Correction:
    teaching = Teaching.of(teachers, target, blocks, label)
    known, rows, everyones = teaching.known, teaching.rows, teaching.everyones
    values, weights = label.numbers(known.labels), known.importance / known.importance.mean()
    columns, width = teaching.places[:, 0], rows.shape[1]
    mean = np.isin(np.arange(width), columns) / len(columns)
    errors, folds = values - rows @ mean, deal_folds(values, FOLDS, known.groups)

    lines, left_out = [Linear(np.zeros((1, width)), np.zeros(1))], [errors]
    for freedom in STUDENTS.values():
        features = _features(teaching, mean, *freedom)
        design, missed = features(rows), errors.copy()
        for fold in np.unique(folds) if len(known) > 1 else ():
            out = folds == fold
            missed[out] -= design[out] @ _ridge(design[~out], errors[~out], weights[~out])
        theta = _ridge(design, errors, weights)[None]
        lines.append(Linear(theta @ features.weight, theta @ features.bias))
        left_out.append(missed)
    squares = np.array([np.average(np.square(each), weights=weights) for each in left_out])
    says = softmax(-TRUST * len(known) / 2 * np.log(squares + 1e-12 * (values.var() or 1))[None])[0]
    weight = mean + sum(say * line.weight[0] for say, line in zip(says, lines, strict=True))
    bias, held = float(says @ [line.bias[0] for line in lines]), values - says @ left_out

    # The ranges have the first teacher's shape, and the width that holds the labels.
    reach = _reach(teaching)
    factor = conformal_factor(values - held, reach(rows), weights, label.level or LEVEL)
    ends = Linear(weight + factor * reach.weight, bias + factor * reach.bias)
    if has_floor is None:
        has_floor = is_never_negative(np.append(everyones[:, teaching.places], values))
    floor: Stage = Chain([AtLeast(0)] if has_floor else [])
    return Correction(
        Chain([teaching.front, ends, floor]),
        dict(zip([" and ".join(teachers), *STUDENTS], says.tolist(), strict=True)),
        HeldOut(teaching.positions, floor(held[:, None] + factor * reach(rows)), is_sample=True),
    )


def conformal_factor(errors: np.ndarray, reach: np.ndarray, weights: np.ndarray, level: float) -> float:
    """Under it, ranges that `reach` so far from the prediction hold that share of new rows like these."""
    needed = np.maximum(errors / reach[:, 1], errors / reach[:, 2])
    share = math.ceil((len(errors) + 1) * level) / len(errors)
    if share > 1:  # too few labels to show so rare an error
        return float(needed.max() * share)
    return float(np.quantile(needed, share, weights=weights, method="inverted_cdf"))


def widened(scores: np.ndarray, known: Rows, label: Quantity) -> Stage:
    """From a model's `scores` to ranges that hold the `known` rows, whose inputs are scores too."""
    reach, values = (
        _padded(np.array([[0, 0, 0], [-1, 1, 0], [-1, 0, 1.0]]), scores),
        label.numbers(known.labels),
    )
    factor = conformal_factor(
        values - known.inputs[:, 0], reach(known.inputs), known.importance, label.level or LEVEL
    )
    ends = Linear(np.array([1, 0, 0]) + factor * reach.weight, factor * reach.bias)
    return Chain([ends, AtLeast(0)]) if is_never_negative(np.append(scores, values)) else ends


def _features(teaching: Teaching, mean: np.ndarray, offset: float, slopes: float, line: float) -> Linear:
    """Of the front's output: a constant, the teachers' mean, each one's departure from it, and the row."""
    everyones, width = teaching.everyones, len(mean)
    teachers = np.vstack([mean, np.eye(1, width, teaching.places[-1, 0]) - mean])
    teachers = (
        slopes
        * teachers
        / ((everyones @ teachers.T).std(0) + 1e-9 * (everyones @ mean).std() + 1e-30)[:, None]
    )
    own = np.zeros((len(teaching.numbers), width))
    own[np.arange(len(own)), teaching.numbers] = line / teaching.units
    weight = np.vstack([np.zeros(width), teachers, own])
    return Linear(weight, np.append(offset, -weight[1:] @ everyones.mean(0)))


def _ridge(design: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return Ridge(fit_intercept=False).fit(design, errors, weights).coef_


def _reach(teaching: Teaching) -> Linear:
    found, low, high = (np.eye(1, teaching.rows.shape[1], column)[0] for column in teaching.places[0])
    return _padded(np.stack([0 * found, low - found, high - found]), teaching.everyones)


def _padded(weight: np.ndarray, everyones: np.ndarray) -> Linear:
    """A teacher with no ranges gets the same reach for every row."""
    padding = PADDING * float((everyones @ (weight[2] - weight[1])).mean()) / 2 or 1.0
    return Linear(weight, np.array([0, -padding, padding]))
