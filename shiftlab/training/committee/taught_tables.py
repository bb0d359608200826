"""A table's committee with some target labels. Four models vote, as far as labels that they had not seen bear
them out: the committee as it was, two students of it, and its members trained again with the labels."""

from dataclasses import replace

import numpy as np
from torch import nn

from shiftlab.datamodules.rows import Rows, deal_folds
from shiftlab.models import inference
from shiftlab.models.calibration import DOUBT
from shiftlab.models.decision import softmax
from shiftlab.models.from_scikit_learn import linear
from shiftlab.models.shares import is_sample, normalized, row_weights
from shiftlab.models.voting import SideBySide
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.departure import FITTED
from shiftlab.training.committee.members import Verdict, probabilities, voting
from shiftlab.training.committee.panel import FOLDS, source_folds, unseen
from shiftlab.training.committee.student import FREEDOMS, SURPRISE, TRUST, Lesson
from shiftlab.training.committee.tables import TableCommittee
from shiftlab.training.committee.views import MEASURED_ROWS
from shiftlab.training.learner import HeldOut

ODDS = {
    "the committee without labels": 0.5,
    "a close student of it": 1.0,
    "a free student of it": 0.05,
    "the members, trained with the labels": 1.0,
}
SHARP_ODDS = 5
"""The last one gains these if the classes are sharply apart, since a label then speaks for its neighbours."""
VIEW_FLOOR = 0.1
"""With labels to judge them, no view is ruled out beforehand."""


def taught(committee: TableCommittee, untaught: Verdict, source: Rows, target: Rows) -> Verdict:
    known, task = target.take(np.flatnonzero(target.labels >= 0)), committee.panel.task
    floor = float(np.log(DOUBT / task.class_count))
    teacher = nn.Sequential(untaught.network, nn.LogSoftmax(1), nn.Threshold(floor, floor))
    logs = inference.scores(teacher, known.inputs).double().numpy()
    everyones = probabilities(teacher, target.inputs[:MEASURED_ROWS])
    shares, sampled = everyones.mean(0), is_sample(known.labels, softmax(logs), everyones)
    if task.goal.shares is not None:
        shares = task.goal.shares
    elif sampled:
        shares = few.likely_shares(shares, known.labels)
    shares = normalized(shares + 0.05 / task.class_count)

    spreads = np.ones(target.inputs.shape[1])
    spreads[committee.numbers.columns] = target.inputs[:, committee.numbers.columns].std(0).clip(0.05)
    length = np.sqrt((target.inputs / spreads).var(0).sum()).clip(1)
    lesson = Lesson(logs, known.inputs, known.labels, target.inputs.mean(0), spreads * length, sampled)
    students, left_out = zip(*map(lesson.student, FREEDOMS), strict=True)
    retrained, folds = _retrained(committee, source, known, shares)
    networks = [retrained.network(fold) for fold in range(FOLDS)]
    held = np.stack([softmax(logs), *left_out, unseen(networks, known.inputs, folds)], 1)

    counts = np.ones(len(known)) if sampled else row_weights(known.labels, shares)
    fit = counts @ np.log(held[np.arange(len(known)), :, known.labels] + SURPRISE)
    odds = np.array(list(ODDS.values()))
    odds[-1] += SHARP_ODDS * committee.shift.sharpness(FITTED)
    says = normalized(odds * np.exp(TRUST * (fit - fit.max())))

    itself = linear(np.eye(task.class_count, task.class_count + known.inputs.shape[1]), 0)
    corrected = nn.Sequential(
        SideBySide([teacher, nn.Identity()]),
        *voting([itself, *students], normalized(says[:-1]), task.class_count),
    )
    vote = voting([corrected, retrained.network()], np.array([1 - says[-1], says[-1]]), task.class_count)
    return replace(
        untaught,
        network=nn.Sequential(*vote),
        members=dict(zip(ODDS, says.tolist(), strict=True)),
        held_out=HeldOut(np.flatnonzero(target.labels >= 0), np.log(says @ held + 1e-7), sampled),
    )


def _retrained(
    committee: TableCommittee, source: Rows, known: Rows, shares: np.ndarray
) -> tuple[TableCommittee, np.ndarray]:
    """With each labelled row's fold. The rows first weigh the voters, and then train them."""
    panel, view_count = committee.panel, len(committee.views)
    start = np.outer(normalized(committee.weights.sum(1) + VIEW_FLOOR), panel.says)
    weights = few.reweighted(start.ravel(), committee.votes(known.inputs), known.labels, shares)
    weights, folds = weights.reshape(start.shape), deal_folds(known.labels, FOLDS)
    # Each labelled row is learnt as every view shows it.
    viewed = inference.scores(committee.viewing(), known.inputs).numpy()
    heft = row_weights(known.labels, shares) * few.label_weight(len(known), len(source))
    panel = panel.retrained(
        Rows(
            np.concatenate([source.inputs, viewed]), np.append(source.labels, known.labels.repeat(view_count))
        ),
        np.append(source_folds(source.labels), folds.repeat(view_count)),
        np.append(np.ones(len(source)), np.outer(heft, weights.sum(1))),
    )
    return replace(committee, panel=panel, weights=weights).pruned(), folds
