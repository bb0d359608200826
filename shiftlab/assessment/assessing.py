"""`assess`: from what a fitted model says of the target's rows to an `Assessment`."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from shiftlab.assessment import estimate
from shiftlab.assessment.background import Background
from shiftlab.assessment.backtest import informed
from shiftlab.assessment.events import expected_event, measured_event
from shiftlab.assessment.intervals import exact_interval, gain, updated
from shiftlab.assessment.predictions import Checked, Predictions, RowByRow
from shiftlab.assessment.record import (
    NO_LABELS,
    RANDOM_LABELS,
    TRAINING_LABELS,
    Assessment,
    Backtest,
    Change,
    Commonest,
    Event,
    Range,
)
from shiftlab.committee.problem import HeldOut
from shiftlab.data.rows import Rows
from shiftlab.data.target import Target, row_weights, softmax

SHOWN_CHANGES, FEWEST_LABELS, FEWEST_ROWS = 8, 6, 20
NOTABLE_HARM = 0.02
EXPECTED_ROWS = 5
"""A class is missed if it is never predicted, where the source's shares would give it so many rows."""


@dataclass(frozen=True)
class Candidate:
    """A fitted model, by what it says."""

    scores: np.ndarray
    """For the target's rows."""
    label: Target
    """With the model's rule."""
    has_probabilities: bool = True
    is_calibrated: bool = False
    """Its probabilities are its best belief about the target's rows, as a committee's are."""
    source_accuracy: float | None = None
    """From its own held-out rows."""
    held_out: HeldOut | None = None
    """Labelled target rows that it has learnt."""


@dataclass(frozen=True)
class UnseenRows:
    """Labelled rows that were drawn at random, and that the model has not learnt."""

    rows: Rows
    scores: np.ndarray
    positions: np.ndarray | None
    """In the target's file, if they lie there."""


def assess(
    model: Candidate,
    background: Background,
    unseen: UnseenRows | None = None,
    backtest: Backtest | None = None,
    strangers: tuple[np.ndarray, float] | None = None,
) -> Assessment:
    """`strangers` are the positions of some rows that look like no known class, and their share."""
    label, source = model.label, background.source
    found, checked = Predictions.of(model.scores, label.decision), _checked(model, background, unseen)
    # A model in use has a rule like the new one's, and the unadapted line has none.
    unadapted = background.unadapted_classes(background.target.inputs, label if source is None else None)
    shift = None if source is None else background.kind_of_shift(_likely_shares(model, found))
    positions, unfamiliar = strangers or (np.zeros(0, int), 0.0)

    guess, beyond_knowing = _guess(model, background, found, unadapted, shift)
    guess = informed(estimate.with_strangers(guess, unfamiliar, background.kind), backtest)
    if checked is not None and checked.random:
        accuracy, basis = exact_interval(checked.right), RANDOM_LABELS
    else:
        accuracy = _under_rule(blended(guess, checked, found.shares), found)
        basis = NO_LABELS if checked is None else TRAINING_LABELS
    gained = balanced_accuracy = None
    if checked is not None:
        # Of the likeliest classes, since a rule may give up accuracy on purpose.
        gained = gain(checked.found.likeliest == checked.labels, checked.unadapted == checked.labels)
    if checked is not None and checked.random:
        balanced_accuracy = label.scorecard(checked.found.classes, checked.labels).balanced_accuracy
    return Assessment(
        class_names=label.names,
        rows=len(found.classes),
        estimate=accuracy,
        without_labels=_under_rule(guess, found),
        basis=basis,
        labels=0 if checked is None else len(checked.labels),
        beyond_knowing=beyond_knowing and checked is None,
        balanced_accuracy=balanced_accuracy,
        source_accuracy=None if source is None else _source_accuracy(model, background),
        gain=gained,
        # Only labels can show harm. Without them, a large change is more often a large gain.
        harm=gained is not None and gained.high < 0 and gained.accuracy <= -NOTABLE_HARM,
        shift=shift,
        changed=int((found.classes != unadapted).sum()),
        changes=_changes(unadapted, found.classes, label),
        source_shares=None if source is None else label.shares(source.labels).tolist(),
        predicted_shares=label.shares(found.classes).tolist(),
        unadapted_shares=label.shares(unadapted).tolist(),
        never_predicted=_never_predicted(found, background, label),
        probabilities=model.has_probabilities,
        commonest=_commonest(model, found, checked),
        rule=label.decision.reason,
        event=_event(label, found, checked),
        unfamiliar=unfamiliar,
        backtest=backtest,
        by_row=RowByRow(found, unadapted, checked, positions, background.sample, label),
    )


def blended(guess: Range, checked: Checked | None, shares: np.ndarray) -> Range:
    """The likeliest classes' accuracy. Labels that are no random sample count as the `shares` say."""
    if checked is None:
        return guess
    weights = (
        np.ones(len(checked.labels)) if checked.is_sample else row_weights(checked.labels, shares + 0.01)
    )
    right = float(np.average(checked.found.likeliest == checked.labels, weights=weights))
    return updated(guess, right, weights.sum() ** 2 / np.square(weights).sum())


def _guess(
    model: Candidate, background: Background, found: Predictions, unadapted: np.ndarray, shift: str | None
) -> tuple[Range, bool]:
    """With whether it is too unsure to go by."""
    rows = background.sample.rows
    if background.source is None:
        return estimate.without_source(float(found.highest[rows].mean())), True
    source_accuracy = _source_accuracy(model, background)
    if not background.fresh.any():  # the model has learnt these very rows
        accuracy = source_accuracy
    elif model.is_calibrated:
        accuracy = float(found.highest[rows].mean())
    else:
        accuracy = _support(background, found.likeliest[rows])
    # In a table, a large change is more often a large gain than a mistake.
    may_guess = shift == "inputs" and background.kind != "table" and len(unadapted) >= FEWEST_ROWS
    guessed = estimate.guessed_share(found.likeliest, unadapted) if may_guess else 0.0
    guess = estimate.with_source(accuracy, source_accuracy, len(background.source), guessed)
    return guess, guessed > 0 or (may_guess and background.kind == "pixels")


def _support(background: Background, predicted: np.ndarray) -> float:
    """A line's mean probability for these classes: on the rows as they are, or moved onto the source."""
    assert background.sample.source is not None
    target, source = background.sample.target, background.sample.source.inputs
    views = target, target - target.mean(0) + source.mean(0)
    found = (softmax(background.line.calibrated(view)) for view in views)
    return max(float(each[np.arange(len(each)), predicted].mean()) for each in found)


def _source_accuracy(model: Candidate, background: Background) -> float:
    return background.line.accuracy if model.source_accuracy is None else model.source_accuracy


def _checked(model: Candidate, background: Background, unseen: UnseenRows | None) -> Checked | None:
    """If no other labels can check the model, those that it learnt do, by its held-out scores."""
    decision, held = model.label.decision, model.held_out
    if unseen is not None:
        unadapted = background.unadapted_classes(unseen.rows.inputs)
        return Checked(
            unseen.rows.labels, Predictions.of(unseen.scores, decision), unadapted, unseen.positions
        )
    if held is None or len(held.positions) < FEWEST_LABELS:
        return None
    rows = background.target.take(held.positions)
    found, unadapted = Predictions.of(held.scores, decision), background.unadapted_classes(rows.inputs)
    return Checked(rows.labels, found, unadapted, held.positions, random=False, is_sample=held.is_sample)


def _likely_shares(model: Candidate, found: Predictions) -> np.ndarray:
    return found.shares if model.is_calibrated else model.label.shares(found.likeliest)


def _under_rule(likeliest: Range, found: Predictions) -> Range:
    return Range(*(max(0.0, each - found.cost_of_rule) for each in likeliest))


def _changes(before: np.ndarray, after: np.ndarray, label: Target) -> list[Change]:
    changed = before != after
    moves = Counter(zip(before[changed].tolist(), after[changed].tolist(), strict=True))
    commonest = sorted(moves, key=lambda move: (-moves[move], move))[:SHOWN_CHANGES]
    return [Change(label.names[old], label.names[new], moves[old, new]) for old, new in commonest]


def _never_predicted(found: Predictions, background: Background, label: Target) -> list[str]:
    if background.source is None:
        return []
    expected = label.shares(background.source.labels) * len(found.classes)
    # A class that the user has ruled out has no probability at all.
    missed = (label.shares(found.classes) == 0) & (expected >= EXPECTED_ROWS) & (found.shares > 0)
    return [label.names[at] for at in np.flatnonzero(missed)]


def _commonest(model: Candidate, found: Predictions, checked: Checked | None) -> Commonest:
    if checked is not None and checked.random:
        shares = model.label.shares(checked.labels)
    else:
        shares = found.shares if model.has_probabilities else model.label.shares(found.classes)
    return Commonest(model.label.names[shares.argmax()], float(shares.max()))


def _event(label: Target, found: Predictions, checked: Checked | None) -> Event | None:
    if label.positive is None:
        return None
    measured = None if checked is None else measured_event(label, checked.found, checked.labels)
    return expected_event(label, found, measured)
