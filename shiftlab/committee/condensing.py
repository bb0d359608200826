"""Texts, images and many-valued categories as a few columns of class scores, for the table's committee.

The source's scores come from models that did not see the row, so the committee learns how far to trust them.
"""

from dataclasses import replace

import numpy as np

from shiftlab.committee.embeddings import fit_embeddings
from shiftlab.committee.members import fitted_line, out_of_fold
from shiftlab.committee.problem import FOLDS, Problem
from shiftlab.committee.regressors import ridge
from shiftlab.committee.stages import Beside, Chain, Linear, Stage, Take, applied
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import UNLABELED, Block, Rows, columns_of, deal_folds, dense
from shiftlab.data.target import TINY

MOST_SOURCE_ROWS = 100_000
WIDE_CATEGORY = 30
DENSE_COST, SPARSE_COST = 16.0, 0.3
"""The first is for rows of unit length."""


def condensed(problem: Problem) -> tuple[Stage, Problem]:
    """The stage from a whole row to a condensed one, and the problem in such rows."""
    source, has_wide_categories = problem.source.sample(MOST_SOURCE_ROWS), problem.has_wide_categories
    kept, blocks, scattered, rich = list[int](), list[Block](), list[int](), []
    for block, own in zip(problem.blocks, columns_of(problem.blocks), strict=True):
        if has_wide_categories and block.kind == "category" and block.width > WIDE_CATEGORY:
            scattered.extend(own)
        elif block.is_rich:
            rich.append((block, own))
        else:
            blocks.append(replace(block, flags_for=tuple(map(kept.index, block.flags_for))))
            kept.extend(own)
    if scattered:
        rich.append((Block("category", len(scattered)), np.array(scattered)))

    stages: list[Stage] = [Take(np.array(kept))] if kept else []
    columns = [applied(stage, source.inputs) for stage in stages]
    for block, own in rich:
        first, second = (replace(each, inputs=each.inputs[:, own]) for each in (source, problem.target))
        scorer, scores = _scorer(replace(problem, source=first, target=second, blocks=(block,)))
        stages.append(Chain([Take(own), scorer]))
        columns.append(scores)
        blocks.append(Block("numbers", scores.shape[1]))
    front = Beside(stages)
    source = replace(source, inputs=np.concatenate(columns, 1, dtype=np.float32))
    target = replace(problem.target, inputs=applied(front, problem.target.inputs).astype(np.float32))
    return front, replace(problem, source=source, target=target, blocks=tuple(blocks))


def _scorer(problem: Problem) -> tuple[Stage, np.ndarray]:
    """A stage that gives a row's scores, and the source's scores. Two classes need only one."""
    if isinstance(problem.label, Quantity):
        return _predictor(problem.source, problem.label)
    source, count, kind = problem.source, problem.label.count, problem.blocks[0].kind
    cost, center = SPARSE_COST, np.zeros(source.inputs.shape[1], np.float32)
    if kind in ("embedding", "pixels"):
        center = dense(source.inputs).mean(0)
        source = replace(source, inputs=dense(source.inputs) - center)
        cost = DENSE_COST / max(float(np.square(source.inputs).sum(1).mean()), TINY)
    folds = deal_folds(source.labels, FOLDS, source.groups)
    lines = [
        fitted_line(source.take(np.flatnonzero(folds != fold)), count, cost) for fold in np.unique(folds)
    ]
    weight = np.mean([line.weight for line in lines], 0)
    bias = np.mean([line.bias for line in lines], 0) - weight @ center

    # Scores count against their row's mean, and on one scale for all classes.
    contrast = np.array([[-1.0, 1.0]]) if count == 2 else np.eye(count) - 1 / count
    held = out_of_fold(lines, source, folds)
    contrast = contrast / _spread(held @ contrast.T)
    shift = -(held @ contrast.T).mean(0)
    scores, plain = held @ contrast.T + shift, Linear(contrast @ weight, contrast @ bias + shift)
    if kind != "embedding":
        return plain, scores

    # Half of the score comes from the embeddings' own committee, which has adapted to the target.
    hidden = replace(
        problem.target, inputs=dense(problem.target.inputs), labels=np.full(len(problem.target), UNLABELED)
    )
    source = replace(source, inputs=dense(problem.source.inputs))
    committee = fit_embeddings(replace(problem, source=source, target=hidden)).model
    contrast = contrast / _spread(applied(committee, hidden.inputs) @ contrast.T)
    both = Beside([plain, Chain([committee, Linear(contrast, shift)])])
    return Chain([both, Linear(np.tile(np.eye(len(shift)), 2) / 2, np.zeros(len(shift)))]), scores


def _predictor(source: Rows, label: Quantity) -> tuple[Stage, np.ndarray]:
    """For a quantity, the one score is a line's prediction, standardised."""
    values = label.numbers(source.labels)
    values, folds = (values - values.mean()) / (values.std() or 1), deal_folds(values, FOLDS, source.groups)
    lines = [
        ridge(source.inputs[rows], values[rows], source.importance[rows])
        for rows in (np.flatnonzero(folds != fold) for fold in np.unique(folds))
    ]
    mean = Linear(np.mean([line.weight for line in lines], 0), np.mean([line.bias for line in lines], 0))
    return mean, out_of_fold(lines, source, folds)


def _spread(scores: np.ndarray) -> float:
    return float(np.sqrt(scores.var(0).mean() + TINY))
