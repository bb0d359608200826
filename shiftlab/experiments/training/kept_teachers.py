"""Teachers that stay a part of their student. One that cannot be stored takes part by its scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from shiftlab.data.rows import Block, Rows, with_scores
from shiftlab.datamodules.splitting.split import Split
from shiftlab.experiments.training.teachers import Teacher
from shiftlab.models.stored.voting import Pick


def with_outside_scores(split: Split, teachers: Sequence[Teacher]) -> tuple[Split, list[Teacher]]:
    """The scores of teachers that have no network join each row. Every teacher is then a network of it."""
    if not (outside := [each for each in teachers if each.network is None]):
        return split, list(teachers)
    if split.target_file.inputs.ndim > 2 and len(outside) < len(teachers):
        raise ValueError(
            "A network of images cannot teach beside another model; give its predictions as a file of scores"
        )
    truth, tests = split.truth, [each.test_scores for each in outside if each.test_scores is not None]
    if truth.held_out is not None or (len(truth.test) and len(tests) < len(outside)):
        raise ValueError("A file of scores covers only the target's own rows, so no other rows can be tested")

    def joined(rows: Rows, scores: Sequence[Tensor]) -> Rows:
        return replace(rows, inputs=with_scores(rows.inputs, [each.numpy() for each in scores]))

    whole = joined(split.target_file, [each.target_scores for each in outside])
    class_count, end = outside[0].target_scores.shape[1], whole.inputs.shape[1]
    width = end - class_count * len(outside)
    training = replace(
        split.training,
        target=replace(split.training.target, inputs=whole.take(split.target_positions).inputs),
        described=(*split.training.blocks, Block("scores", end - width)),
    )
    test = joined(truth.test, tests) if len(truth.test) else truth.test
    split = replace(
        split,
        training=training,
        truth=replace(truth, test=test),
        target_file=whole,
        scored_by=[each.title for each in outside],
    )
    if fed := [each for each in teachers if each.takes_scores]:
        # It has learnt from those scores already, so they only feed it.
        return split, fed
    starts = iter(np.arange(width, end, class_count).tolist())

    def network(teacher: Teacher) -> nn.Module:
        if teacher.network is not None:
            return nn.Sequential(Pick([[0, width]]), teacher.network)
        return Pick([[start := next(starts), start + class_count]])

    return split, [replace(each, network=network(each)) for each in teachers]
