"""Which inputs have moved, and whether a move looks like a fault."""

from dataclasses import dataclass
from typing import Any

from shiftlab.data.profile import Profile

LONE_MOVE, STILL, FAR_MOVE = 0.3, 0.1, 1.0
"""Weighted moves. The world moves several inputs at once, and a faulty sensor moves one."""


@dataclass(frozen=True)
class MovedColumn:
    name: str
    move: float
    chance: float
    leaning: float
    weighted_move: float
    from_source: float | None
    unknown_move: float
    """The weighted move, as far as it also leads away from the source's rows, if the model knows those."""
    words: str


def moved_columns(profile: Profile, baseline: dict[str, Any], private: bool) -> list[MovedColumn]:
    """The largest weighted move first."""
    moves, found = profile.moves_from(baseline["target"]), []
    from_source = profile.moves_from(baseline["source"]) if "source" in baseline else None
    for at, (span, own, leaning) in enumerate(zip(profile.spans, moves, baseline["leanings"], strict=True)):
        weighted = unknown = leaning * max(0, own.size - own.chance)
        if from_source is not None and baseline.get("knows_source"):
            unknown = min(weighted, leaning * max(0, from_source[at].size - from_source[at].chance))
        found.append(
            MovedColumn(
                span.name,
                move=round(own.size, 4),
                chance=round(own.chance, 4),
                leaning=round(leaning, 4),
                weighted_move=round(weighted, 4),
                from_source=None if from_source is None else round(from_source[at].size, 4),
                unknown_move=round(unknown, 4),
                words="" if private else own.words,
            )
        )
    return sorted(found, key=lambda each: (-each.weighted_move, -each.leaning * each.move))


def broken_columns(columns: list[MovedColumn]) -> list[MovedColumn]:
    """A faulty input can make a model surer, so its probabilities would not show the harm."""
    first, *others = columns
    if (
        others
        and first.weighted_move > LONE_MOVE
        and others[0].weighted_move < STILL * max(1, first.weighted_move)
    ):
        return [first]
    return [each for each in columns if each.unknown_move > FAR_MOVE]
