"""What the report of an `adapt` run shows beside its result. All of it is plain values."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ColumnShift:
    name: str
    distance: float
    """The share of the rows that would have to change for the two distributions to match."""
    source: list[float]
    target: list[float]
    """The share of the rows in each bin, or with each value."""
    ticks: list[str]
    """Each category's name; for numbers, the two ends of the axis."""
    numeric: bool
    missing: tuple[float, float]


@dataclass(frozen=True)
class Word:
    text: str
    source: float
    target: float
    """The share of the texts that hold it."""


@dataclass(frozen=True)
class Gallery:
    """One class's images in each domain, as data URLs. The target's go by their predictions."""

    name: str
    source: list[str]
    target: list[str]


@dataclass(frozen=True)
class Example:
    row: str
    prediction: str
    probability: float
    unadapted: str
    cells: list[tuple[str, str]]
    image: str | None


@dataclass(frozen=True)
class Point:
    """On a map whose sides run from 0 to 1. A source row has its label both before and after."""

    x: float
    y: float
    before: int
    after: int


@dataclass(frozen=True)
class Bin:
    confidence: float
    accuracy: float
    rows: int


@dataclass(frozen=True)
class Exhibits:
    task: str
    private: bool
    columns: list[ColumnShift]
    column_count: int
    command: str | None = None
    source_points: list[Point] = field(default_factory=list)
    target_points: list[Point] = field(default_factory=list)
    words: list[list[Word]] = field(default_factory=list)
    """Those that mark the source, and those that mark the target."""
    galleries: list[Gallery] = field(default_factory=list)
    changed: list[Example] = field(default_factory=list)
    least_sure: list[Example] = field(default_factory=list)
    unfamiliar: list[Example] = field(default_factory=list)
    confusion: list[list[int]] | None = None
    calibration: list[Bin] = field(default_factory=list)
