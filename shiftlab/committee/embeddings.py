"""The committee for a pretrained network's features of photographs or texts."""

from dataclasses import replace

import numpy as np

from shiftlab.committee.corrector import Teacher, corrected
from shiftlab.committee.members import fitted_line
from shiftlab.committee.problem import FOLDS, Fit, Problem, agreement
from shiftlab.committee.space import Space
from shiftlab.committee.stages import Beside, Chain, Stage, Temper, applied, tempered_to
from shiftlab.data.rows import UNLABELED, Rows, deal_folds
from shiftlab.data.target import SMALLEST_PROBABILITY

STUDENT_COST, SOURCE_WEIGHT, ENOUGH_ROWS_A_CLASS = 30.0, 0.05, 20
NAMES_SCALE = 0.1
"""Of the names' scores among the student's inputs, beside a row of unit length."""
MOST_SOURCE_ROWS = 50_000


def fit_embeddings(problem: Problem) -> Fit:
    """Self-training labels the target, and one linear student learns those labels, so that new rows work."""
    problem = replace(problem, source=problem.source.sample(MOST_SOURCE_ROWS))
    space, labels = Space(problem), problem.target.labels
    vote = space.vote(np.full(len(labels), UNLABELED))
    student = _student(space, vote)
    temper = tempered_to(space.likely_accuracy(vote.argmax(1)), applied(student, problem.target.inputs))
    fit = Fit(
        Chain([student, temper]),
        unadapted=None,
        says={"self-training": 1.0},
        agreement=agreement([space.first_guess(), vote]),
        source_accuracy=space.probe.accuracy,
        names=0.0 if space.names is None else space.names.skill,
    )
    if not len(known := problem.target.known):
        return fit
    folds = deal_folds(labels[known], FOLDS, problem.target.take(known).groups)
    held_out = np.zeros((len(known), problem.label.count))
    for fold in np.unique(folds):
        hidden = known[folds == fold]
        held_out[folds == fold] = space.vote(
            np.where(np.isin(np.arange(len(labels)), hidden), UNLABELED, labels)
        )[hidden]
    retrained = Teacher(_student(space, space.vote(labels)), np.log(held_out + SMALLEST_PROBABILITY))
    return corrected(fit, retrained, problem)


def _student(space: Space, vote: np.ndarray) -> Stage:
    """Each target row counts for its two likeliest classes, which keeps the doubt."""
    front, source, target = space.front, space.problem.source, space.problem.target
    if space.names is not None:
        front = Beside([front, Chain([space.names.scores, Temper(NAMES_SCALE)])])
    first, second = (applied(front, each.inputs).astype(np.float32) for each in (source, target))
    best = np.argsort(-vote, 1, kind="stable")[:, :2]
    shares = np.take_along_axis(vote**2 / (vote**2).sum(1, keepdims=True), best, 1)
    # The source decides where the target is too small to.
    source_weight = max(SOURCE_WEIGHT, 1 - len(target) / (ENOUGH_ROWS_A_CLASS * space.count))
    rows = Rows(
        np.concatenate([first, second, second]),
        np.concatenate([source.labels, *best.T]),
        weights=np.concatenate([source_weight * source.importance, *(shares.T * target.importance)]),
    )
    return Chain([front, fitted_line(rows, space.count, STUDENT_COST)])
