"""What the report of an `adapt` run shows beside its result. All of it is plain values."""

from dataclasses import dataclass, field

from shiftlab.assessment.intervals import Figures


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
class Leaning:
    """Each is 1 for the input on which that model leans most."""

    name: str
    before: float
    after: float


@dataclass(frozen=True)
class Curve:
    """The mean prediction, if every row had each of an input's values in turn."""

    name: str
    ticks: list[str]
    places: list[float] | None
    """For a number: where each value lies between the lowest and the highest."""
    lines: dict[str, list[float]]
    """By the class."""


@dataclass(frozen=True)
class Cut:
    """Flagging the riskiest rows."""

    threshold: float
    flagged: int
    expected: float
    """The events among them, by the model's own probabilities."""
    precision: float
    recall: float
    measured: Figures


@dataclass(frozen=True)
class Flagging:
    expected_curve: list[tuple[float, float]]
    measured_curve: list[tuple[float, float]]
    """Recall and precision, as the threshold falls."""
    own: Cut
    thresholds: list[Cut]
    top: list[Cut]


@dataclass(frozen=True)
class Site:
    name: str
    rows: int
    flagged: int
    labels: int
    expected: Figures
    measured: Figures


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
    leanings: list[Leaning] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    flagging: Flagging | None = None
    sites: list[Site] = field(default_factory=list)
    against_truth: list[list[float]] = field(default_factory=list)
    """For a quantity: some labelled rows' true value, prediction, low end and high end."""
