"""A few target labels correct models that exist already, whether or not a source stands behind them.

Small students learn corrections to these teachers. The teachers and the students then vote, each as far as
labels that it had not learnt bear it out.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from shiftlab.committee.problem import MEASURED_ROWS, Fit, HeldOut, Problem
from shiftlab.committee.stages import (
    Beside,
    Chain,
    Dampen,
    Floor,
    Mean,
    Normalize,
    Stage,
    Take,
    applied,
    probabilities,
)
from shiftlab.committee.student import Freedom, Lesson
from shiftlab.data.rows import Block, Rows, kind_of_rows, spread
from shiftlab.data.target import SMALLEST_PROBABILITY, Target, row_weights, softmax

STUDENTS = {"a close student": Freedom(0.2, 0.5, 0.5), "a free student": Freedom(1, 1, 4)}
"""The second can overrule its teachers, as it must if the classes have changed their meaning."""
TRUST, SURPRISE = 0.3, 0.02
"""The power of a voter's likelihood in its weight, and the probability below which a miss is no worse."""
DOUBT = 0.002
"""A teacher is taken to spread this much of each row's probability evenly."""
SMALLEST_SPREAD = 0.05
MOST_CELLS = 20_000_000
SHARE_OF_SOURCE, HEAVIEST_ROW = 0.15, 30
"""Within that limit, the labelled rows together weigh this part of the source."""
CHANCE = 3.5
"""In standard errors."""


class Teacher(NamedTuple):
    model: Stage
    held_out: np.ndarray | None = None
    """If it has learnt the labelled rows: their scores from copies of it that had not."""


class Correction(NamedTuple):
    model: Stage
    says: dict[str, float]
    held_out: HeldOut


def corrected(fit: Fit, retrained: Teacher, problem: Problem) -> Fit:
    """A committee with labels has two teachers: itself, and itself trained again with them."""
    if len(problem.new_classes):
        # Labels of a new class show nothing of where it ends, so they would favour naming it everywhere.
        return replace(fit, model=retrained.model)
    teachers = {"the committee without labels": Teacher(fit.model), "the committee with labels": retrained}
    found = correct(teachers, problem.target, problem.blocks, problem.label)
    return replace(fit, model=found.model, says=found.says, held_out=found.held_out)


@dataclass(frozen=True)
class Teaching:
    """What the students get. The `front` gives each teacher's scores, and then the row's own numbers."""

    front: Stage
    places: np.ndarray
    """(teachers, scores): where those stand."""
    known: Rows
    positions: np.ndarray
    """Of the known rows in the target."""
    rows: np.ndarray
    everyones: np.ndarray
    """The front's output: for the known rows, by teachers that had not learnt them; and for a sample."""
    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, teachers: dict[str, Teacher], target: Rows, blocks: tuple[Block, ...], label: Target) -> Self:
        front = Beside([*(each.model for each in teachers.values()), *_own_numbers(blocks, target)])
        places = np.arange(len(teachers) * label.count).reshape(len(teachers), -1)
        most = MOST_CELLS // (sum(block.width for block in blocks) + places.size)
        chosen = np.sort(spread(len(target.known), most))
        known = target.take(target.known[chosen])
        rows, everyones = (
            applied(front, each.inputs) for each in (known, target.sample(min(most, MEASURED_ROWS)))
        )
        for teacher, own in zip(teachers.values(), places, strict=True):
            if teacher.held_out is not None:
                rows[:, own] = teacher.held_out[chosen]
        return cls(front, places, known, target.known[chosen], rows, everyones, blocks)

    @property
    def numbers(self) -> np.ndarray:
        """Where the row's own stand."""
        return np.arange(self.places.size, self.rows.shape[1])

    @property
    def units(self) -> np.ndarray:
        """In these, the target's rows have a mean square length of 1."""
        numbers, blocks = self.everyones[:, self.numbers], self.blocks
        has_scale = np.repeat([each.kind == "numbers" for each in blocks], [each.width for each in blocks])
        spreads = np.where(has_scale[: numbers.shape[1]], numbers.std(0).clip(SMALLEST_SPREAD), 1)
        return spreads * max(np.sqrt((numbers / spreads).var(0).sum()), SMALLEST_SPREAD)


def correct(
    teachers: dict[str, Teacher], target: Rows, blocks: tuple[Block, ...], label: Target
) -> Correction:
    teaching = Teaching.of(teachers, target, blocks, label)
    known, rows, everyones, places = teaching.known, teaching.rows, teaching.everyones, teaching.places
    guessed, numbers = softmax(everyones[:, places[0]]), teaching.numbers
    sampled = is_sample(known.labels, softmax(rows[:, places[0]]), guessed)
    as_given = sampled or _bear_out(known.labels, softmax(rows[:, places[0]]))
    floored = [Chain([Take(own), Floor(float(np.log(DOUBT / label.count)))]) for own in places]
    lesson = Lesson(
        np.stack([each(rows) for each in floored]),
        rows[:, numbers],
        known.labels,
        known.importance / known.importance.mean(),
        everyones[:, numbers].mean(0),
        teaching.units,
        as_given,
        known.groups,
    )
    voters: list[Stage] = [Take(own) for own in places]
    held = [softmax(rows[:, own]) for own in places]
    for freedom in STUDENTS.values():
        student, left_out = lesson.student(freedom)
        voters.append(Chain([Beside([*floored, Take(numbers)] if len(numbers) else floored), student]))
        held.append(left_out)

    chances = np.stack([each[np.arange(len(known)), known.labels] for each in held], 1)
    merits = TRUST * _row_counts(known, as_given, guessed)[:, None] * np.log(chances + SURPRISE)
    says = softmax(merits.sum(0, keepdims=True))[0]
    # A row's own label has no part in the weights under which it is scored.
    unseen = np.einsum("nv,vnk->nk", softmax(merits.sum(0) - merits), held)
    return Correction(
        Chain([teaching.front, Mean(voters, says, label.count)]),
        dict(zip([*teachers, *STUDENTS], says.tolist(), strict=True)),
        HeldOut(teaching.positions, np.log(unseen + SMALLEST_PROBABILITY), sampled),
    )


def teaching_weights(problem: Problem, model: Stage) -> np.ndarray:
    """For the labelled rows, when they are trained on beside the source's."""
    known = problem.target.take(problem.target.known)
    guessed = probabilities(model, problem.target.sample(MEASURED_ROWS).inputs)
    own = probabilities(model, known.inputs)
    # The model has no guess at the share of a class that it does not know.
    as_given = len(problem.new_classes) > 0
    as_given = as_given or is_sample(known.labels, own, guessed) or _bear_out(known.labels, own)
    return label_weight(len(known), len(problem.source)) * _row_counts(known, as_given, guessed)


def label_weight(labels: int, other_rows: int) -> float:
    return float(np.clip(SHARE_OF_SOURCE * other_rows / max(1, labels), 1, HEAVIEST_ROW))


def is_sample(labels: np.ndarray, own: np.ndarray, everyones: np.ndarray) -> bool:
    """Whether labelled rows could be random ones, given a model's probabilities for them and for all rows.

    Rows that were picked stand out by their probabilities. About as many labels in each class are a quota,
    unless they resemble all rows clearly better as they are than under the class shares that the model sees.
    Those shares are then wrong, and weighing the labels by them would hide the model's errors.
    """
    counts = np.unique(labels, return_counts=True)[1]
    if counts.max() - np.median(counts) > 1:
        chance = CHANCE * everyones.std(0) / len(labels) ** 0.5 + 0.5 / len(labels)
        return bool((np.abs(own.mean(0) - everyones.mean(0)) <= chance).all())
    as_predicted = _misfit(own, row_weights(labels, everyones.mean(0)), everyones)
    return as_predicted > _misfit(own, np.ones(len(labels)), everyones) + CHANCE


def _bear_out(labels: np.ndarray, own: np.ndarray) -> bool:
    """Whether the classes come as often as a model expects of these very rows.

    They were then picked by their inputs, as the riskiest rows are, and that misleads no model.
    """
    counts = np.bincount(labels, minlength=own.shape[1])
    is_quota = counts.max() - np.median(counts[counts > 0]) <= 1
    return not is_quota and bool((np.abs(counts - own.sum(0)) <= 2 * np.sqrt((own * (1 - own)).sum(0))).all())


def _misfit(own: np.ndarray, weights: np.ndarray, everyones: np.ndarray) -> float:
    """In squared standard errors. Logarithms still tell classes apart where a model never names one."""
    own, everyones = np.log(own + DOUBT / 2), np.log(everyones + DOUBT / 2)
    variances = (everyones.var(0) + SURPRISE / 2) * np.square(weights).sum() / weights.sum() ** 2
    return float(((np.average(own, 0, weights) - everyones.mean(0)) ** 2 / variances).max())


def _row_counts(known: Rows, as_given: bool, guessed: np.ndarray) -> np.ndarray:
    """With a mean of 1. Rows that were picked count as the target's classes seem to."""
    counts = known.importance
    if not as_given:
        counts = counts * row_weights(known.labels, guessed.mean(0) + SURPRISE / guessed.shape[1])
    return counts / counts.mean()


def _own_numbers(blocks: tuple[Block, ...], target: Rows) -> list[Stage]:
    if target.inputs.ndim > 2:  # a line of raw pixels adds nothing to a network of them
        return []
    blocks = tuple(block for block in blocks if block.kind != "scores")
    scaling: dict[str, list[Stage]] = {"counts": [Dampen(), Normalize()], "embedding": [Normalize()]}
    whole = Take(np.arange(sum(block.width for block in blocks)))
    return [Chain([whole, *scaling.get(kind_of_rows(blocks), [])])]
