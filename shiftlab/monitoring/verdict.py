"""Whether a model still holds on a batch, and why not.

benchmarks/checking.py measures how often this is right.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from shiftlab.assessment.intervals import exact_interval
from shiftlab.assessment.record import Range
from shiftlab.data.labels import class_key
from shiftlab.data.table import listed
from shiftlab.monitoring.batch import Batch

FORMAT = 1
LARGEST_MOVE = 0.3
"""Beyond chance, of a column on which the model leans fully."""
SHARE_POINTS, SHARE_FACTOR, SHARE_CHANCE = 0.1, 2.0, 3.5
NOTABLE_LOSS, NEW_CLASSES = 0.02, 0.02
FEW_ROWS, NAMED_COLUMNS = 50, 3


@dataclass(frozen=True)
class MovedColumn:
    name: str
    move: float
    chance: float
    leaning: float
    weighted_move: float
    from_source: float | None
    words: str

    @property
    def is_alarming(self) -> bool:
        return self.weighted_move > LARGEST_MOVE


@dataclass(frozen=True)
class Verdict:
    """docs/formats.md describes each field."""

    reasons: list[str]
    rows: int
    class_names: list[str]
    shares: list[float]
    shares_before: list[float]
    estimate: Range
    estimate_before: Range
    labels: int
    measured: Range | None
    columns: list[MovedColumn]
    """The largest weighted move first."""
    warnings: list[str]

    @property
    def holds(self) -> bool:
        return not self.reasons

    def to_result(self) -> dict[str, Any]:
        ranges = {name: value._asdict() for name, value in vars(self).items() if isinstance(value, Range)}
        return {"format": FORMAT, "holds": self.holds} | asdict(self) | ranges


def judged(batch: Batch, baseline: dict[str, Any], private: bool) -> Verdict:
    names, before = batch.model.class_names, Range(**baseline["estimate"])
    columns, shares = _columns(batch, baseline, private), batch.counts / batch.rows
    keys = list(map(class_key, names))
    right = np.repeat(
        [keys[found] == label for label, found in batch.outcomes], list(batch.outcomes.values())
    )
    measured = exact_interval(right) if len(right) else None
    ruinous, others = batch.review
    if private:
        ruinous = ["shiftlab predict would refuse these rows."] * bool(ruinous)
        others = ["Some warnings may quote your data, and are left out."] * bool(others)
    reasons = [
        *_of_labels(batch, measured, before, private),
        *ruinous,
        *_of_columns([each for each in columns if each.is_alarming]),
        *_of_shares(names, shares, np.array(baseline["shares"]), 1 / batch.rows + 1 / baseline["rows"]),
    ]
    few = [f"With only {batch.rows} rows, nothing but a large change would show."] * (batch.rows < FEW_ROWS)
    estimate = _likely(before, batch.confidence - baseline["confidence"], columns)
    return Verdict(
        *(reasons, batch.rows, names, shares.tolist(), baseline["shares"], estimate, before),
        *(len(right), measured, columns, [*others, *few]),
    )


def _columns(batch: Batch, baseline: dict[str, Any], private: bool) -> list[MovedColumn]:
    profile, found = batch.profile, []
    from_source = profile.moves_from(baseline["source"]) if "source" in baseline else None
    for at, (span, own) in enumerate(zip(profile.spans, profile.moves_from(baseline["target"]), strict=True)):
        leaning = baseline["leanings"][at]
        found.append(
            MovedColumn(
                span.name,
                move=round(own.size, 4),
                chance=round(own.chance, 4),
                leaning=round(leaning, 4),
                weighted_move=round(leaning * max(0, own.size - own.chance), 4),
                from_source=None if from_source is None else round(from_source[at].size, 4),
                words="" if private else own.words,
            )
        )
    return sorted(found, key=lambda each: (-each.weighted_move, -each.leaning * each.move))


def _likely(before: Range, surer: float, columns: list[MovedColumn]) -> Range:
    """It follows the model's confidence, but on moved rows a model may be surer for no good reason."""
    doubt = min(1.0, columns[0].weighted_move)
    change = surer if surer < 0 else surer * (1 - doubt)
    lost = doubt * before.accuracy * np.array([0.1, 0.35, 0])
    return Range(*(np.array(before) + change - lost).clip(0, 1).tolist())


def _of_labels(batch: Batch, measured: Range | None, before: Range, private: bool) -> list[str]:
    if measured is None:
        return []
    reasons, known = [], set(map(class_key, batch.model.class_names))
    if measured.high < before.accuracy - NOTABLE_LOSS and measured.accuracy < before.low - NOTABLE_LOSS:
        reasons.append(
            f"The model is right on {measured.accuracy:.0%} of the labelled rows, "
            f"where {before.span()} was expected."
        )
    strange = {pair: count for pair, count in batch.outcomes.items() if pair[0] not in known}
    if (count := sum(strange.values())) > max(1, NEW_CLASSES * batch.outcomes.total()):
        named = "" if private else f" ({listed(sorted({name for name, _ in strange}), 3)})"
        reasons.append(f"{count:,} rows have a label that is no class of the model{named}.")
    return reasons


def _of_columns(moved: list[MovedColumn]) -> list[str]:
    named = [f"'{each.name}'" + f" ({each.words})" * bool(each.words) for each in moved]
    return [f"Inputs that the model leans on have moved: {listed(named, NAMED_COLUMNS)}."] * bool(moved)


def _of_shares(names: list[str], now: np.ndarray, then: np.ndarray, variance: float) -> list[str]:
    # The arcsine steadies a share's variance, so that one allowance serves rare classes too.
    is_real = 2 * np.abs(np.arcsin(now**0.5) - np.arcsin(then**0.5)) > SHARE_CHANCE * variance**0.5
    gaps, least = np.abs(now - then), np.minimum(now, then)
    is_large = (gaps > SHARE_POINTS) | ((gaps > (SHARE_FACTOR - 1) * least) & (gaps > 0.002))
    if not len(changed := np.flatnonzero(is_real & is_large)):
        return []
    at = changed[(gaps / (now + then).clip(1e-9) ** 0.5)[changed].argmax()]  # of two classes, the rarer
    return [f"'{names[at]}' is predicted for {now[at]:.1%} of the rows, against {then[at]:.1%} before."]
