"""Each measure of a model, with its range: by the model's own probabilities, or on labelled rows.

The rows here have a model's scores as their inputs. Their weights are obeyed, and a group counts as a whole.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, betaincinv, stdtrit

from shiftlab.assessment.intervals import LEVEL, Figure, Figures, Range, updated
from shiftlab.data.measures import MEASURES, Term
from shiftlab.data.rows import UNLABELED, Rows, deal_folds, independent_rows
from shiftlab.data.target import Target, softmax

BLOCKS, MOST_ROWS, MOST_CELLS = 10, 20_000, 2_000_000
TAIL = (1 - LEVEL) / 2
DOUBTED_FACTORS, DOUBTED_ODDS = (0.6, 1.2), (0.5, 2)
"""Without labels, the scores may be off by such a factor, and the event's odds by such a one."""
BY_CHANCE, FEWEST_OF_A_KIND = 0.001, 5
ALL_ROWS, FLAGGED_ROWS, EVENTS = "all rows", "flagged rows", "events"


class Measured(NamedTuple):
    figures: Figures
    covers: str = ALL_ROWS
    """What the labelled rows are a sample of."""


def most_rows(label: Target) -> int:
    """A sample of this size is enough, and fits into memory."""
    return min(MOST_ROWS, MOST_CELLS // label.count)


def expected(label: Target, rows: Rows) -> Figures:
    """By the model's own probabilities. The ranges show only what another draw of rows might give."""
    rows = replace(rows, labels=np.full(len(rows), UNLABELED))
    return jackknifed(lambda some: _means(label, some), rows)


def doubted(label: Target, rows: Rows) -> Figures:
    """The same, with ranges that allow for probabilities that are somewhat off."""
    found, scores, event = expected(label, rows), rows.inputs, label.decision.positive
    beliefs = [factor * scores for factor in DOUBTED_FACTORS]
    if event is not None:
        beliefs += [scores + np.log(odds) * (np.arange(label.count) == event) for odds in DOUBTED_ODDS]
    others = [label.terms(rows, softmax(each)) for each in beliefs]

    def widened(name: str, figure: Figure) -> Figure:
        values = [each[name].mean for each in others if name in each] + [figure.value]
        below = np.hypot(figure.value - min(values), figure.value - figure.low)
        above = np.hypot(max(values) - figure.value, figure.high - figure.value)
        return bounded(name, figure._replace(low=figure.value - below, high=figure.value + above))

    return {name: widened(name, figure) for name, figure in found.items()}


def measured(label: Target, known: Rows, everyone: Rows) -> Measured:
    """On rows that all have a label. `everyone` is a fair sample, and shows how those were picked."""
    covers, known = _as_a_sample(label, known, everyone)
    terms = label.terms(known)
    kept = {ALL_ROWS: list(terms), FLAGGED_ROWS: ["precision"], EVENTS: ["recall"]}[covers]
    return Measured({name: figure_of(name, terms[name], known) for name in kept if name in terms}, covers)


def gain(label: Target, known: Rows, other_scores: np.ndarray, name: str) -> Figure | None:
    """How much higher a measure is than another model's, on the same labelled rows."""

    def difference(rows: Rows) -> dict[str, float]:
        own, other = _means(label, rows), _means(label, replace(rows, inputs=other_scores))
        return {name: own[name] - other[name]} if name in own and name in other else {}

    return jackknifed(difference, known, is_bounded=False).get(name)


def believed(guess: Figures, seen: Figures) -> Figures:
    """Labels that bear a guess out narrow it, and labels that contradict it overrule it."""
    found = guess | seen
    for name in guess.keys() & seen.keys():
        if MEASURES[name].form != "amount":
            before = Range(guess[name].value, guess[name].low - 0.01, guess[name].high + 0.01)
            found[name] = Figure(*updated(before, seen[name].value, seen[name].rows), seen[name].rows)
    return found


def jackknifed(
    statistic: Callable[[Rows], Mapping[str, float]], rows: Rows, is_bounded: bool = True
) -> Figures:
    """Ranges from leaving out a tenth of the rows, or of their groups, in turn."""
    blocks = deal_folds(rows.labels, BLOCKS, rows.groups)
    whole, count = statistic(rows), blocks.max() + 1
    rests = (rows.importance * (blocks != block) for block in range(count))
    parts = [statistic(replace(rows, weights=weights)) for weights in rests if weights.any()]
    found = {}
    for name, value in whole.items():
        values = [part[name] for part in parts if name in part]
        margin = max(1.0, abs(value))  # fewer rows or groups than blocks say next to nothing
        if len(values) == BLOCKS:
            margin = float(stdtrit(count - 1, 1 - TAIL) * np.sqrt((count - 1) * np.var(values)))
        figure = Figure(value, value - margin, value + margin)
        found[name] = bounded(name, figure) if is_bounded else figure
    return found


def bounded(name: str, figure: Figure) -> Figure:
    least, most = (-np.inf if name == "bias" else 0), (np.inf if MEASURES[name].form == "amount" else 1)
    value, low, high = np.clip(figure[:3], least, most).tolist()
    return Figure(value, low, high, figure.rows)


def _means(label: Target, rows: Rows) -> dict[str, float]:
    return {name: term.mean for name, term in label.terms(rows).items()}


def figure_of(name: str, term: Term, rows: Rows) -> Figure:
    """A share has Clopper and Pearson's interval, for as many rows as are independent."""
    value, count = term.mean, independent_rows(term.values, term.counts, rows.groups)
    if MEASURES[name].form == "amount":
        variance = Term(np.square(term.values - value), term.counts).mean / max(count - 1, 0.1)
        margin = stdtrit(max(count - 1, 1), 1 - TAIL) * np.sqrt(variance)
        return bounded(name, Figure(value, value - margin, value + margin, count))
    count = count / 2 if name == "auc" else count  # it takes a row from each side to make a pair
    hits, misses = value * count, (1 - value) * count
    low = betaincinv(hits, misses + 1, TAIL) if hits > 1e-9 else 0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 1e-9 else 1
    return bounded(name, Figure(value, low, high, count))


def _as_a_sample(label: Target, known: Rows, everyone: Rows) -> tuple[str, Rows]:
    """Teams look into the flagged rows, and so label mostly those. Others record only the events."""
    if (event := label.decision.positive) is None:
        return ALL_ROWS, known
    flagged = label.decide(known.inputs) == event
    share = everyone.mean(label.decide(everyone.inputs) == event)
    if (known.labels == event).all() and len(known) >= FEWEST_OF_A_KIND:
        return (FLAGGED_ROWS if flagged.all() else EVENTS), known
    own, count = known.mean(flagged), round(independent_rows(flagged, known.importance, known.groups))
    if bdtrc(round(own * count) - 1, count, share) > BY_CHANCE:
        return ALL_ROWS, known
    if (~flagged).sum() < FEWEST_OF_A_KIND:
        return FLAGGED_ROWS, known
    factors = np.where(flagged, share / own, (1 - share) / (1 - own))
    return ALL_ROWS, replace(known, weights=known.importance * factors)
