"""`follow_target`: the source is moved towards the target before a network trains on both.

A network that normalises with the target's statistics takes a change of class shares for a shift. Here the
shares are estimated first, in the committee's way, and only what they do not explain is treated as a shift.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from shiftlab.committee.members import Panel, usual_members
from shiftlab.committee.problem import Problem
from shiftlab.committee.rescaling import Scales
from shiftlab.committee.space import Space
from shiftlab.committee.stages import Rescale, applied
from shiftlab.committee.tables import View
from shiftlab.data.rows import UNLABELED, Block, Rows, dense, redrawn
from shiftlab.data.target import normalized, row_weights
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.training.committee_learner import problem_of
from shiftlab.experiments.training.learner import Task

SAMPLE_ROWS, TREES = 10_000, 30
TOLERANCE, CLEAR_CHANGE = 3, 0.2
"""A model's errors alone move a class's estimated share by up to that factor, and all of them by that part.
Following such a move would repeat the errors."""
SMALLEST_SHARE_OF_OWN = 0.03
"""A class that seems absent keeps this much of its source share, in case it is only rare."""


def following(data: TrainingData, task: Task, uses_labels: bool) -> TrainingData:
    kinds = {block.kind for block in data.blocks}
    if (
        data.source is None
        or not len(data.target)
        or kinds & {"pixels", "counts"}
        or sparse.issparse(data.target.inputs)
    ):
        return data
    target = data.target if uses_labels else replace(data.target, labels=np.full(len(data.target), UNLABELED))
    source, target = (each.sample(SAMPLE_ROWS) for each in (data.source, target))
    source, target = (replace(each, inputs=dense(each.inputs)) for each in (source, target))
    problem = replace(problem_of(data, task), source=source, target=target)
    if kinds == {"embedding"}:
        blocks = data.blocks if len(data.blocks) == 1 else (Block("embedding", target.inputs.shape[1]),)
        return replace(data, source=_redrawn(data.source, replace(problem, blocks=blocks)))
    return replace(data, source=_moved(data.source, problem))


def _redrawn(source: Rows, problem: Problem) -> Rows:
    """The source with the target's class shares, so that the two domains' statistics can be matched."""
    shares, own = problem.shares, problem.label.shares(source.labels)
    if shares is None:
        shares = problem.label.shares(Space(problem).vote(problem.target.labels).argmax(1))
        shares = normalized(np.where((shares * TOLERANCE > own) & (shares < own * TOLERANCE), own, shares))
        if np.abs(shares - own).sum() / 2 < CLEAR_CHANGE:
            return source
    shares = np.maximum(shares, SMALLEST_SHARE_OF_OWN * own)
    order = np.argsort(source.labels, kind="stable")
    return source.take(order[redrawn(row_weights(source.labels, shares)[order])])


def _moved(source: Rows, problem: Problem) -> Rows:
    """The source on the target's scale, as far as the committee would go."""
    scales = Scales.of(problem.blocks, problem.source)
    if not len(scales.columns):
        return source
    members = usual_members(problem.source, problem.label.count, TREES)
    panel = Panel.of(members, problem.source, problem.label, problem.seed, None)
    view = View.of(problem, scales, panel)
    scale, shift = 1 + view.weight * (view.rescale.scale - 1), view.weight * view.rescale.shift
    return replace(source, inputs=applied(Rescale(1 / scale, -shift / scale, scales.gaps), source.inputs))
