"""`follow_target`: the source is moved towards the target before a network trains on both.

A network that normalises with the target's statistics takes a change of class shares for a shift. Here the
shares are estimated first, in the committee's way, and only what they do not explain is treated as a shift.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from shiftlab.datamodules.rows import Block, Rows, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models.shares import class_shares, normalized, row_weights
from shiftlab.training.committee.embeddings import MOST_SOURCE_ROWS
from shiftlab.training.committee.learner import sample_of
from shiftlab.training.committee.panel import Panel
from shiftlab.training.committee.space import Space
from shiftlab.training.committee.views import Numbers, View, find_views
from shiftlab.training.learner import Task

TARGET_ROWS, TREES = 5000, 30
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
    hidden = replace(data.target, labels=np.full(len(data.target), -1))
    target = sample_of(data.target if uses_labels else hidden, TARGET_ROWS)
    if kinds == {"embedding"}:
        return replace(data, source=_redrawn(data.source, target, data.blocks, task))
    return replace(data, source=_moved(data.source, target, Numbers.of(data.blocks), task))


def _redrawn(source: Rows, target: Rows, blocks: tuple[Block, ...], task: Task) -> Rows:
    """The source with the target's class shares, so that the two domains' statistics can be matched."""
    shares = task.goal.shares
    if shares is None:
        block = blocks[0] if len(blocks) == 1 else Block("embedding", target.inputs.shape[1])
        space = Space(
            source.take(spread(len(source), MOST_SOURCE_ROWS)), target, block, task.class_count, None
        )
        shares = class_shares(space.votes(target.labels)[:, -1].argmax(1), task.class_count)
    own = class_shares(source.labels, task.class_count)
    if task.goal.shares is None:
        shares = normalized(np.where((shares * TOLERANCE > own) & (shares < own * TOLERANCE), own, shares))
        if np.abs(shares - own).sum() / 2 < CLEAR_CHANGE:
            return source
    shares = np.maximum(shares, SMALLEST_SHARE_OF_OWN * own)
    # Systematic resampling, which leaves out as few rows as it can.
    order = np.argsort(source.labels, kind="stable")
    reached = row_weights(source.labels, shares)[order].cumsum()
    return source.take(order[np.searchsorted(reached, np.arange(0.25, reached[-1], 0.5))])


def _moved(source: Rows, target: Rows, numbers: Numbers, task: Task) -> Rows:
    """The source on the target's scale, as far as the committee's views would go."""
    sample = source.take(spread(len(source), MOST_SOURCE_ROWS))
    views, found = find_views(numbers, sample, target.inputs, Panel.of(sample, TREES, task))
    scale, shift = np.tensordot(
        found.view_weights(), [(each.scale, each.shift) for each in views.values()], 1
    )
    return replace(source, inputs=numbers.seen_through(View(1 / scale, -shift / scale), source.inputs))
