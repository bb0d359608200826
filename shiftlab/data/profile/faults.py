"""What is amiss in a file, against the source or against what a model saw. A plain shift is no fault."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shiftlab.data.cells.categories import positions
from shiftlab.data.errors import InputError
from shiftlab.data.profile.cells import WHOLE_ROW, Cells, Summary
from shiftlab.data.profile.units import is_far, other_units
from shiftlab.data.table import listed, rounded

MISSING_GAP, FEWEST_ROWS = 0.4, 5
UNSEEN_IN_TARGET = 0.25
"""A target brings a few new categories of its own accord. A model's later inputs should bring none."""
MINOR_SHARE = 0.1
"""Of the variance that all columns together give the probabilities."""
OUTLYING_RANGES = 10
SHOWN_COLUMNS = 3
ADVICE = {
    "written units": "Convert one of the files.",
    "units": "If the units differ, convert one of the files.",
    "far": "Check the units; if they are right, adapt again with data like this.",
    "missing": "Fill the gaps, or train without such a column.",
    "unseen": "They teach the model nothing. If they are only other spellings, use those of {known}.",
    "unknown words": "Check the language and the encoding, or use a pretrained text model.",
    "outliers": "A code such as 999999 counts as empty. Any other value is taken as real.",
}
"""The gravest first."""


class Fault(NamedTuple):
    kind: str
    column: str
    size: float
    words: str
    ruins: bool = False
    """The model cannot use the column as it is."""


class Review(NamedTuple):
    ruinous: list[str]
    others: list[str]

    def enforce(self, anyway: bool, how: str) -> None:
        """For programs. `how` says what sets `anyway`."""
        if self.ruinous and not anyway:
            raise InputError(" ".join([*self.ruinous, f"To predict all the same, {how}."]))
        for text in (*self.ruinous, *self.others):
            warnings.warn(text, stacklevel=2)


@dataclass(frozen=True)
class Sides:
    """What to call the two."""

    known: str
    new: str


DOMAINS, INPUTS = Sides("the source", "the target"), Sides("the training data", "these inputs")
Gathered = Mapping[str, Cells]


def between_domains(source: Gathered, target: Gathered) -> list[Fault]:
    known, new = summaries_of(source), summaries_of(target)
    values = {name: list(column.counts) for name, column in source.items() if column.counts}
    return [
        *_units(known, new, DOMAINS),
        *_gaps(known, new, DOMAINS),
        *_gaps(new, known, Sides(DOMAINS.new, DOMAINS.known)),
        *_unseen(values, known, target, UNSEEN_IN_TARGET, DOMAINS),
        *_outliers(source, known, 2, DOMAINS.known),
        *_outliers(target, new, 2, DOMAINS.new),
    ]


def summaries_of(columns: Gathered) -> dict[str, Summary]:
    return {name: column.summary() for name, column in columns.items()}


def sparing_minor_columns(faults: list[Fault], leanings: Mapping[str, float]) -> list[Fault]:
    """A gap or an unknown category tells the model nothing, which does no harm if the column never did."""
    blank = [each for each in faults if each.kind in ("missing", "unseen") and each.column in leanings]
    lost = sum(each.size * leanings[each.column] ** 2 for each in blank)
    if lost >= MINOR_SHARE * sum(each**2 for each in leanings.values()):
        return faults
    return [each._replace(ruins=False) if each in blank else each for each in faults]


def against_seen(
    seen: Sequence[dict[str, Summary]], values: Mapping[str, list[str]], inputs: Gathered
) -> list[Fault]:
    """Inputs that are like the source, or like the target, are fine. `values` are the known categories."""
    sides, new = INPUTS, summaries_of(inputs)
    found = []
    for known in seen:
        faults = [
            *_units(known, new, sides),
            *_gaps(known, new, sides),
            *_unseen(values, known, inputs, 0, sides),
        ]
        faults += _far(known, new)
        faults += _outliers(inputs, known, OUTLYING_RANGES, sides.new)
        found.append({fault.column: fault for fault in sorted(faults, key=_rank, reverse=True)})
    last = found[-1] if found else {}
    return [fault for column, fault in last.items() if all(column in each for each in found)]


def _units(known: dict[str, Summary], new: dict[str, Summary], sides: Sides) -> Iterator[Fault]:
    found = other_units(known, new)
    for name, each in new.items():
        before = known.get(name)
        if before and before.unit and each.unit and before.unit.casefold() != each.unit.casefold():
            words = f"is in {each.unit} in {sides.new}, but in {before.unit} in {sides.known}"
            yield Fault("written units", name, 2, words, ruins=True)
        elif name in found and before and before.quantiles and each.quantiles:
            typical = f"up to {rounded(each.quantiles[-1])}, against {rounded(before.quantiles[-1])}"
            words = f"is {found[name]} in {sides.new} ({typical} in {sides.known})"
            yield Fault("units", name, 1, words, ruins=each.rows > 1)  # one row may just be extreme


def _far(known: dict[str, Summary], new: dict[str, Summary]) -> Iterator[Fault]:
    for name, each in new.items():
        if name in known and is_far(known[name], each) and each.quantiles:
            saw = " to ".join(map(rounded, known[name].bounds or ()))
            words = f"is typically {rounded(each.quantiles[2])} here, where the model saw {saw}"
            yield Fault("far", name, 1, words)


def _gaps(known: dict[str, Summary], new: dict[str, Summary], sides: Sides) -> Iterator[Fault]:
    for name in new.keys() & known.keys():
        before, now = known[name].missing, new[name].missing
        if now - before > MISSING_GAP and (new[name].rows >= FEWEST_ROWS or (now == 1 and not before)):
            against = f", against {before:.0%} of {sides.known}" if before < 0.3 else ""
            words = f"is empty in {now:.0%} of {sides.new}{against}"
            yield Fault("missing", name, now - before, words, ruins=new[name].rows >= FEWEST_ROWS)


def _unseen(
    values: Mapping[str, list[str]], known: dict[str, Summary], new: Gathered, allowed: float, sides: Sides
) -> Iterator[Fault]:
    for name, column in new.items():
        novelty = known[name].novelty if name in known else 1
        if column.texts >= FEWEST_ROWS and (share := column.unknown_texts / column.texts) > novelty + 0.5:
            yield Fault(
                "unknown words", name, share, f"has no known word in {share:.0%} of {sides.new}", True
            )
        if name in values and column.counts:
            keys = [key for key, _ in column.counts.most_common()]
            unseen = np.array(keys, object)[positions(keys, values[name]) < 0].tolist()
            share = sum(column.counts[key] for key in unseen) / column.rows
            # Where many values occur once, as with towns, new ones are to be expected.
            if share > max(allowed, min(0.9, 0.2 + 2 * novelty) if novelty > 0.005 else 0):
                part = f"{share:.0%}" if share >= 0.01 else "under 1%"
                words = f"has new values ({listed(unseen, 3)}) in {part} of {sides.new}"
                yield Fault("unseen", name, share, words, ruins=share > 0.9 and column.rows >= FEWEST_ROWS)


def _outliers(columns: Gathered, known: dict[str, Summary], ranges: float, side: str) -> Iterator[Fault]:
    """Values more than so many `ranges` beyond the known bounds."""
    for name, column in columns.items():
        low, high = (known[name].bounds if name in known else None) or (0, 0)
        middle, reach = (low + high) / 2, (ranges + 0.5) * (high - low)
        if high > low and (far := [each for each in column.extremes if abs(each[0] - middle) > reach]):
            value, place = max(far, key=lambda each: abs(each[0] - middle))
            more = " and in other rows" if len(far) > 1 else ""
            usual = f"{rounded(low)} to {rounded(high)}"
            words = f"holds {value:.12g} in {place} of {side}{more}, where {usual} is usual"
            yield Fault("outliers", name, abs(value - middle) / reach, words)


def _rank(fault: Fault) -> tuple[int, float, str]:
    return list(ADVICE).index(fault.kind), -fault.size, fault.column


def _called(column: str) -> str:
    return "the size of the features" if column == WHOLE_ROW else f"'{column}'"


def sentences(faults: list[Fault], sides: Sides) -> list[str]:
    found = []
    for kind, advice in ADVICE.items():
        if own := sorted((each for each in faults if each.kind == kind), key=_rank):
            named = [f"{_called(each.column)} {each.words}" for each in own[:SHOWN_COLUMNS]]
            others = [each.column for each in own[SHOWN_COLUMNS:]]
            if others:
                named.append(f"likewise {listed(others, 6)}")
            text = "; ".join(named)
            text = f"The column {text}" if own[0].column != WHOLE_ROW else text[0].upper() + text[1:]
            found.append(f"{text}. {advice.format(known=sides.known)}")
    return found
