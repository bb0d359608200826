"""The learner behind `method=student`: models that exist already, corrected by a few labels.

As in GDSDA, leave-one-out decides how far each teacher is trusted, and how far the labels are.
"""

import numpy as np
from torch import nn

from shiftlab.datamodules.rows import Block, Rows, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.calibration import DOUBT
from shiftlab.models.decision import softmax
from shiftlab.models.layers import LogCounts, UnitLength
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.models.shares import is_sample, normalized, row_weights
from shiftlab.models.voting import Pick, SideBySide
from shiftlab.training.committee.members import voting
from shiftlab.training.committee.student import FREEDOMS, SURPRISE, TRUST, Lesson
from shiftlab.training.learner import Fitted, HeldOut, Task

ODDS = {"{}": 1.0, "a close student of {}": 1.0, "a free student of {}": 0.2}
TOGETHER = "the teachers together"
MEASURED_ROWS, MOST_LABELS, MOST_CELLS = 2000, 20_000, 20_000_000


class StudentLearner:
    def fit(self, data: TrainingData, task: Task) -> Fitted:
        networks = [network for _, network in task.teachers if network is not None]
        count, class_count = len(networks), task.class_count
        names = ["the model in use", *(f"teacher {number}" for number in range(2, count + 1))]
        if not len(known := np.flatnonzero(data.target.labels >= 0)):
            network = networks[0] if count == 1 else _mean(networks, class_count)
            details = {"members": dict.fromkeys(names, round(1 / count, 4))}
            return Fitted(NetworkPredictor(network), details, is_calibrated=True)

        front = _front(networks, data, class_count)
        most = max(100, MOST_CELLS // (int(np.prod(data.input_shape)) + class_count))
        known = known[np.sort(spread(len(known), min(most, MOST_LABELS)))]
        own, everyones = (
            Rows(inference.scores(front, data.target.inputs[rows]).double().numpy(), data.target.labels[rows])
            for rows in (known, spread(len(data.target), min(most, MEASURED_ROWS)))
        )
        names += [TOGETHER] * (count > 1)
        voters, held, sampled = _voters(own, everyones.inputs, data.blocks, len(names), class_count)
        shares = softmax(everyones.inputs[:, :class_count]).mean(0) + 0.05 / class_count
        counts = np.ones(len(own)) if sampled else row_weights(own.labels, shares)
        merits = counts[:, None] * np.log(held[np.arange(len(own)), :, own.labels] + SURPRISE)
        says = _says(merits.sum(0))
        # A row's own label has no part in the weights under which it is scored.
        unseen = np.einsum("nv,nvk->nk", _says(merits.sum(0) - merits), held)
        members = [form.format(name) for name in names for form in ODDS]
        return Fitted(
            NetworkPredictor(nn.Sequential(front, *voting(voters, says, class_count))),
            {"members": dict(zip(members, says.round(4).tolist(), strict=True))},
            is_calibrated=True,
            held_out=HeldOut(known, np.log(unseen + 1e-7), sampled),
        )


def _says(merits: np.ndarray) -> np.ndarray:
    odds = np.resize(list(ODDS.values()), merits.shape[-1])
    return normalized(odds * np.exp(TRUST * (merits - merits.max(-1, keepdims=True))))


def _mean(networks: list[nn.Module], class_count: int) -> nn.Module:
    return nn.Sequential(*voting(networks, np.full(len(networks), 1 / len(networks)), class_count))


def _front(networks: list[nn.Module], data: TrainingData, class_count: int) -> nn.Module:
    """From a row to each teacher's log-probabilities, those of their mean, and the row's own numbers."""
    end = len(networks) * class_count
    logs: nn.Module = SideBySide(nn.Sequential(each, nn.LogSoftmax(1)) for each in networks)
    if len(networks) > 1:
        each: list[nn.Module] = [Pick([[at, at + class_count]]) for at in range(0, end, class_count)]
        logs = nn.Sequential(logs, SideBySide([nn.Identity(), _mean(each, class_count)]))
    blocks = [block for block in data.blocks if block.kind != "scores"]
    if len(data.input_shape) > 1:  # a line of raw pixels adds nothing to a network of them
        return logs
    kind = blocks[0].kind if len(blocks) == 1 else None
    scaling = [LogCounts()] * (kind == "counts") + [UnitLength()] * (kind in ("counts", "embedding"))
    return SideBySide([logs, nn.Sequential(Pick([[0, sum(block.width for block in blocks)]]), *scaling)])


def _voters(
    own: Rows, everyones: np.ndarray, blocks: tuple[Block, ...], teachers: int, class_count: int
) -> tuple[list[nn.Module], np.ndarray, bool]:
    """Each teacher and its students; their probabilities for each labelled row when it is left out; and
    whether those rows look random. The rows are as `_front` gives them."""
    end, floor = teachers * class_count, float(np.log(DOUBT / class_count))
    inputs, first = everyones[:, end:], slice(class_count)
    has_scale = np.repeat([each.kind == "numbers" for each in blocks], [each.width for each in blocks])
    spreads = np.where(has_scale[: inputs.shape[1]], inputs.std(0).clip(0.05), 1)
    units = spreads * max(np.sqrt((inputs / spreads).var(0).sum()), 0.05)
    sampled = is_sample(own.labels, softmax(own.inputs[:, first]), softmax(everyones[:, first]))
    voters, held = list[nn.Module](), []
    for start in range(0, end, class_count):
        teacher, logs = Pick([[start, start + class_count]]), own.inputs[:, start : start + class_count]
        lesson = Lesson(logs.clip(floor), own.inputs[:, end:], own.labels, inputs.mean(0), units, sampled)
        students, left_out = zip(*map(lesson.student, FREEDOMS), strict=True)
        seen = [nn.Sequential(teacher, nn.Threshold(floor, floor)), Pick([[end, everyones.shape[1]]])]
        voters += [teacher, *(nn.Sequential(SideBySide(seen), each) for each in students)]
        held += [softmax(logs), *left_out]
    return voters, np.stack(held, 1), sampled
