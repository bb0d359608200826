"""`assess`: from what a fitted model says of the target's rows to an `Assessment`."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from shiftlab.assessment import estimate
from shiftlab.assessment.background import Background
from shiftlab.assessment.backtest import informed
from shiftlab.assessment.events import event_of
from shiftlab.assessment.figures import ALL_ROWS, doubted, gain, measured, most_rows
from shiftlab.assessment.intervals import Figure, Figures, Range, paired_gain, updated
from shiftlab.assessment.predictions import Checked, Predictions, RowByRow
from shiftlab.assessment.quantities import assess_quantity
from shiftlab.assessment.record import (
    NO_LABELS,
    RANDOM_LABELS,
    TRAINING_LABELS,
    Assessment,
    Backtest,
    Change,
    Commonest,
)
from shiftlab.committee.problem import HeldOut
from shiftlab.committee.stages import applied
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import Rows, independent_rows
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
    have_calibrated: bool = False
    """Whether they have set how sure the model is."""


def assess(
    model: Candidate,
    background: Background,
    unseen: UnseenRows | None = None,
    backtest: Backtest | None = None,
    strangers: tuple[np.ndarray, float] | None = None,
) -> Assessment:
    """`strangers` are the positions of some rows that look like no known class, and their share."""
    label, source = model.label, background.source
    scored = replace(background.target, inputs=model.scores)
    everyone = scored.sample(most_rows(label))
    checked = _checked(model, background, unseen, everyone)
    if isinstance(label, Quantity):
        is_tested = unseen is not None and not unseen.have_calibrated
        return assess_quantity(label, scored, checked, background, backtest, is_tested)
    found = Predictions.of(model.scores, label.decision, scored.weights)
    # A model in use has a rule like the new one's, and the unadapted line has none.
    unadapted = background.unadapted_classes(background.target.inputs, label if source is None else None)
    shift = None if source is None else background.kind_of_shift(_likely_shares(model, found))
    positions, unfamiliar = strangers or (np.zeros(0, int), 0.0)

    guess, beyond_knowing = _guess(model, background, found, unadapted, shift)
    guess = informed(estimate.with_strangers(guess, unfamiliar, background.kind), backtest)
    # Labels of the flagged rows alone say nothing of the whole.
    fair = checked if checked is not None and checked.measured.covers == ALL_ROWS else None
    balanced_accuracy = gained = auc_gain = None
    if fair is not None and fair.random:
        accuracy, basis = fair.measured.figures["accuracy"].range, RANDOM_LABELS
        balanced_accuracy = label.scorecard(
            fair.found.classes, fair.labels, fair.rows.weights
        ).balanced_accuracy
    else:
        accuracy = _under_rule(blended(guess, fair, found.shares), found)
        basis = NO_LABELS if fair is None else TRAINING_LABELS
    if fair is not None:
        gained = _gain_in_accuracy(fair, label)
        auc_gain = None if label.positive is None else gain(label, fair.rows, fair.unadapted, "auc")
    change = gained if label.positive is None else auc_gain and auc_gain.range
    expected = _expected(label, everyone, backtest) | {"accuracy": Figure(*_under_rule(guess, found))}
    return Assessment(
        class_names=label.names,
        rows=len(found.classes),
        estimate=accuracy,
        without_labels=_under_rule(guess, found),
        basis=basis,
        labels=0 if checked is None else len(checked.labels),
        beyond_knowing=beyond_knowing and fair is None,
        balanced_accuracy=balanced_accuracy,
        source_accuracy=None if source is None else _source_accuracy(model, background),
        gain=gained,
        # Only labels can show harm. Without them, a large change is more often a large gain.
        harm=change is not None and change.high < 0 and change.accuracy <= -NOTABLE_HARM,
        shift=shift,
        changed=int((found.classes != unadapted).sum()),
        changes=_changes(unadapted, found.classes, label),
        source_shares=None if source is None else label.shares(source.labels, source.weights).tolist(),
        predicted_shares=label.shares(found.classes, scored.weights).tolist(),
        unadapted_shares=label.shares(unadapted, scored.weights).tolist(),
        never_predicted=_never_predicted(found, background, label),
        probabilities=model.has_probabilities,
        commonest=_commonest(model, found, fair),
        rule=label.decision.reason,
        event=event_of(label, found, expected, checked),
        unfamiliar=unfamiliar,
        backtest=backtest,
        expected=expected,
        measured={} if checked is None else checked.measured.figures,
        labels_cover=None if checked is None else checked.measured.covers,
        auc_gain=auc_gain,
        by_row=RowByRow(scored, unadapted, checked, positions, background, label),
    )


def blended(guess: Range, checked: Checked | None, shares: np.ndarray) -> Range:
    """The likeliest classes' accuracy. Labels that are no random sample count as the `shares` say."""
    if checked is None:
        return guess
    weights, right = checked.rows.importance, checked.found.likeliest == checked.labels
    if not checked.is_sample:
        weights = weights * row_weights(checked.labels, shares + 0.01)
    count = independent_rows(right, weights, checked.rows.groups)
    return updated(guess, float(np.average(right, weights=weights)), count)


def _expected(label: Target, everyone: Rows, backtest: Backtest | None) -> Figures:
    found = doubted(label, everyone)
    for name in found.keys() & {"recall", "precision", "auc"}:
        found[name] = Figure(*informed(found[name].range, backtest, name))
    return found


def _gain_in_accuracy(checked: Checked, label: Target) -> Range:
    """Of the likeliest classes, since a rule may give up accuracy on purpose."""
    right, before = (
        each == checked.labels for each in (checked.found.likeliest, checked.unadapted.argmax(1))
    )
    return paired_gain(right, before, checked.rows.importance, checked.rows.groups)


def _guess(
    model: Candidate, background: Background, found: Predictions, unadapted: np.ndarray, shift: str | None
) -> tuple[Range, bool]:
    """With whether it is too unsure to go by."""
    rows, typical = background.sample.rows, background.target.take(background.sample.rows).mean
    if background.source is None:
        return estimate.without_source(typical(found.highest[rows])), True
    source_accuracy = _source_accuracy(model, background)
    if not background.fresh.any():  # the model has learnt these very rows
        accuracy = source_accuracy
    elif model.is_calibrated:
        accuracy = typical(found.highest[rows])
    else:
        accuracy = _support(background, found.likeliest[rows])
    # In a table, a large change is more often a large gain than a mistake.
    may_guess = shift == "inputs" and background.kind != "table" and len(unadapted) >= FEWEST_ROWS
    guessed = estimate.guessed_share(found.likeliest, unadapted) if may_guess else 0.0
    guess = estimate.with_source(accuracy, source_accuracy, background.source_count, guessed)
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


def _checked(
    model: Candidate, background: Background, unseen: UnseenRows | None, everyone: Rows
) -> Checked | None:
    """If no other labels can check the model, those that it learnt do, by its held-out scores."""
    if (labelled := unseen or held_out_rows(model, background)) is None:
        return None
    rows, label = replace(labelled.rows, inputs=labelled.scores), model.label
    return Checked(
        rows,
        label,
        applied(background.unadapted, labelled.rows.inputs),
        measured(label, rows.sample(5 * most_rows(label)), everyone),
        labelled.positions,
        random=unseen is not None,
        is_sample=unseen is not None or (model.held_out is not None and model.held_out.is_sample),
    )


def held_out_rows(model: Candidate, background: Background) -> UnseenRows | None:
    if (held := model.held_out) is None or len(held.positions) < FEWEST_LABELS:
        return None
    return UnseenRows(background.target.take(held.positions), held.scores, held.positions)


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
        shares = model.label.shares(checked.labels, checked.rows.weights)
    else:
        shares = found.shares if model.has_probabilities else model.label.shares(found.classes)
    return Commonest(model.label.names[shares.argmax()], float(shares.max()))
