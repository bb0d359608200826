"""Texts, images and many-valued categories as a few columns of class scores, for the table's committee.

The source's scores come from models that did not see the row, so the committee learns how far to trust them.
"""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from torch import nn

from shiftlab.datamodules.rows import Block, Inputs, Rows, deal_folds, dense, for_scikit_learn, spread
from shiftlab.datamodules.storage.memory import require_room
from shiftlab.models import inference
from shiftlab.models.from_scikit_learn import linear
from shiftlab.models.voting import SideBySide, picking
from shiftlab.training.committee.embeddings import fit_embeddings
from shiftlab.training.committee.members import logistic, trained
from shiftlab.training.learner import Task

FOLDS, MOST_SOURCE_ROWS = 4, 100_000
MOST_ONE_HOT, WIDE_CATEGORY = 400, 30
DENSE_LENGTH, SPARSE_COST = 4.0, 0.3
RICH = ("counts", "embedding", "pixels")


@dataclass(frozen=True)
class Condensed:
    front: list[nn.Module]
    """From a whole row to a condensed one."""
    source: Rows
    target: Rows
    blocks: tuple[Block, ...]


def condensed(source: Rows, target: Rows, blocks: tuple[Block, ...], task: Task) -> Condensed:
    is_wide = sum(block.width for block in blocks if block.kind == "category") > MOST_ONE_HOT
    kept, kept_blocks, scattered, stretches = (
        list[int](),
        list[Block](),
        list[int](),
        list[tuple[Block, list[int]]](),
    )
    for start, block in zip(accumulate((each.width for each in blocks), initial=0), blocks, strict=False):
        own = list(range(start, start + block.width))
        if is_wide and block.kind == "category" and block.width > WIDE_CATEGORY:
            scattered += own
        elif block.kind in RICH:
            stretches.append((block, own))
        else:
            kept_blocks.append(replace(block, flags_for=tuple(map(kept.index, block.flags_for))))
            kept += own
    stretches += [(Block("category", len(scattered)), scattered)] * bool(scattered)
    if not stretches:
        require_room(*source.inputs.shape)
        source, target = (replace(each, inputs=dense(each.inputs)) for each in (source, target))
        return Condensed([], source, target, blocks)
    source = source.take(np.sort(spread(len(source), MOST_SOURCE_ROWS)))
    parts: list[nn.Module]
    parts, columns = ([picking(kept)], [dense(source.inputs[:, kept])]) if kept else ([], [])
    for block, own in stretches:
        first, second = (replace(each, inputs=each.inputs[:, own]) for each in (source, target))
        network, scores = _scorer(first, second, block, task)
        parts.append(nn.Sequential(picking(own), network))
        columns.append(scores)
        kept_blocks.append(Block("numbers", scores.shape[1]))
    front = SideBySide(parts)
    return Condensed(
        [front],
        replace(source, inputs=np.concatenate(columns, 1, dtype=np.float32)),
        replace(target, inputs=inference.scores(front, target.inputs).numpy()),
        tuple(kept_blocks),
    )


def _scorer(source: Rows, target: Rows, block: Block, task: Task) -> tuple[nn.Module, np.ndarray]:
    """A network that gives a row's scores, and the source's scores. Two classes need only one."""
    count, rows, cost, center = task.class_count, source.inputs, SPARSE_COST, np.zeros(source.inputs.shape[1])
    if block.kind in ("embedding", "pixels"):
        source, target = (replace(each, inputs=dense(each.inputs)) for each in (source, target))
        center = source.inputs.mean(0)
        rows = source.inputs - center
        cost = DENSE_LENGTH**2 / max(np.square(rows).sum(1).mean(), 1e-9)
    else:
        rows = for_scikit_learn(rows)

    def probe(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (network,) = trained([logistic(cost)], rows[chosen], source.labels[chosen], None, count)
        return _as_line(network, count)

    folds = deal_folds(source.labels, FOLDS)
    held, lines = np.zeros((len(source), count)), []
    for fold in np.unique(folds):
        weight, bias = probe(np.flatnonzero(folds != fold))
        held[folds == fold] = rows[np.flatnonzero(folds == fold)] @ weight.T + bias
        lines.append((weight, bias - weight @ center))
    weight, bias = (np.mean(each, 0) for each in zip(*lines, strict=True))
    # Scores count against their row's mean, and on one scale for all classes.
    contrast = np.array([[-1.0, 1.0]]) if count == 2 else np.eye(count) - 1 / count
    contrast /= max(np.sqrt((held @ contrast.T).var(0).mean()), 1e-6)
    shift = -(held @ contrast.T).mean(0)
    scores, plain = held @ contrast.T + shift, linear(contrast @ weight, contrast @ bias + shift)
    if block.kind != "embedding":
        return plain, scores
    # Half of the score comes from the embeddings' own committee, which has adapted to the target.
    student = fit_embeddings(source, target, block, task).network
    own = inference.scores(student, target.inputs).numpy() @ contrast.T
    factor = 1 / max(np.sqrt(own.var(0).mean()), 1e-6)
    adapted = nn.Sequential(student, linear(factor * contrast, shift))
    return nn.Sequential(SideBySide([plain, adapted]), linear(np.tile(np.eye(len(shift)), 2) / 2, 0)), scores


def _as_line(network: Inputs, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    """A linear member's weights and biases for every class, also those that its fold lacked."""
    line, classes = network
    weight, bias = line.weight.numpy(), line.bias.numpy()
    if len(weight) < len(classes.seen):
        weight, bias = np.concatenate([-weight, weight]) / 2, np.concatenate([-bias, bias]) / 2
    every = np.zeros((class_count, weight.shape[1])), np.full(class_count, bias.min() - 2.0)
    every[0][classes.seen], every[1][classes.seen] = weight, bias
    return every
