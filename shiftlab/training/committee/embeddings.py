"""The committee for a pretrained network's features of photographs or texts."""

from functools import partial

import numpy as np
from torch import nn

from shiftlab.datamodules.rows import UNLABELED, Block, Rows, spread
from shiftlab.models import inference
from shiftlab.models.progress import ProgressBar
from shiftlab.models.shares import normalized
from shiftlab.models.voting import Sharpen, SideBySide, holding
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.members import Verdict, agreement, logistic, trained
from shiftlab.training.committee.space import Space
from shiftlab.training.learner import Task

STUDENT_COST, SOURCE_WEIGHT = 30.0, 0.05
NAMES_SCALE = 0.1
"""Of the names' scores among the student's inputs, beside a row of unit length."""
MOST_SOURCE_ROWS = 50_000
SAY_FLOOR = 0.05
"""With labels to judge them, no member is ruled out beforehand."""


def fit_embeddings(source: Rows, target: Rows, block: Block, task: Task) -> Verdict:
    """The members label the target, and one linear student learns those labels, so that new rows work."""
    source = source.take(by_content(source)[spread(len(source), MOST_SOURCE_ROWS)])
    known = np.flatnonzero(target.labels >= 0)
    with ProgressBar("Training the committee", 3) as progress:
        space = Space(source, target, block, task.class_count, task.goal.shares)
        votes = space.votes(np.full(len(target), UNLABELED))
        weights = normalized(np.array(list(space.says.values())))
        progress.reach(1)
        if len(known):
            guess = np.einsum("m,nmk->k", weights, votes) / len(votes)
            weights = few.reweighted(weights + SAY_FLOOR, votes[known], target.labels[known], guess)
            votes = space.votes(target.labels)
        progress.reach(2)
        network = _student(space, source, target, np.einsum("m,nmk->nk", weights, votes))
    members = dict(zip(space.says, weights.tolist(), strict=True))
    names = 0.0 if space.names is None else space.names.skill
    unadapted = partial(_probe, space, source)
    return Verdict(network, members, agreement(votes, weights), names=names, unadapted=unadapted)


def by_content(rows: Rows) -> np.ndarray:
    """An order of their own, or that of the files would break ties and pick samples."""
    return np.lexsort((rows.labels, inference.apply(lambda some: some[:, 0], rows.inputs, "cpu").numpy()))


def _probe(space: Space, source: Rows) -> nn.Module:
    rows = inference.scores(space.front, source.inputs).numpy()
    return nn.Sequential(
        space.front, *trained([logistic(STUDENT_COST)], rows, source.labels, None, space.class_count)
    )


def _student(space: Space, source: Rows, target: Rows, votes: np.ndarray) -> nn.Module:
    """Each target row counts for its two likeliest classes, which keeps the committee's doubt."""
    front = space.front
    if space.names is not None:
        front = SideBySide(
            [front, nn.Sequential(space.names.network, holding(Sharpen(), factor=[NAMES_SCALE]))]
        )
    first, second = (inference.scores(front, each.inputs).numpy() for each in (source, target))
    best = np.argsort(-votes, 1, kind="stable")[:, :2]
    # The source decides where the target is too small to.
    source_weight = max(SOURCE_WEIGHT, 1 - len(target) / (20 * space.class_count))
    shares = np.take_along_axis(votes**2 / (votes**2).sum(1, keepdims=True), best, 1)
    weights = np.concatenate([np.full(len(source), source_weight), *shares.T])
    rows, labels = np.concatenate([first, second, second]), np.concatenate([source.labels, *best.T])
    (student,) = trained([logistic(STUDENT_COST)], rows, labels, weights, space.class_count)
    return nn.Sequential(front, student)
