"""All that a run says of its model's worth. The summary, the page and result.json are views of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from shiftlab.data.errors import Finding

if TYPE_CHECKING:
    from shiftlab.assessment.predictions import RowByRow

NO_LABELS, TRAINING_LABELS, RANDOM_LABELS = "no labels", "training labels", "random labels"


class Range(NamedTuple):
    accuracy: float
    low: float
    high: float

    def span(self, decimals: int = 0) -> str:
        """Give it the decimals of the accuracy beside it, which could otherwise seem to lie outside."""
        return f"{self.low:.{decimals}%} to {self.high:.{decimals}%}"


class Figure(NamedTuple):
    """A measure's value, with a range that should hold the truth nine times in ten."""

    value: float
    low: float
    high: float
    rows: float = 0
    """The labelled rows behind it, counted as far as they are independent."""

    @property
    def range(self) -> Range:
        return Range(*self[:3])


Figures = dict[str, Figure]


def as_json(figures: Figures) -> dict[str, dict[str, float]]:
    return {name: figure._asdict() for name, figure in figures.items()}


def from_json(entries: dict[str, dict[str, float]] | None) -> Figures:
    return {name: Figure(**entry) for name, entry in (entries or {}).items()}


class Change(NamedTuple):
    """Adapting moved so many rows from one class to another."""

    before: str
    after: str
    rows: int


class Commonest(NamedTuple):
    """The target's commonest class, and the accuracy of always naming it."""

    name: str
    accuracy: float


@dataclass(frozen=True)
class EventsSeen:
    """An event on the labelled rows. A figure is None if those rows cannot give it."""

    events: int
    precision: float | None
    recall: float | None
    auc: float | None
    average_precision: float | None
    log_loss: float | None


@dataclass(frozen=True)
class Event:
    """The positive class, and what the model's own probabilities lead one to expect."""

    name: str
    threshold: float
    flagged: int
    expected: float
    precision: float | None
    recall: float | None
    measured: EventsSeen | None


class Trial(NamedTuple):
    """One of the source's domains as the target of the others. The figures are accuracies on it."""

    domain: str
    rows: int
    accuracy: float
    estimate: Range
    """Made without its labels."""
    unadapted: float
    """Of the logistic regression."""
    members_unadapted: float | None
    """Of the method's own models, if they can do without adapting."""
    measured: Figures
    expected: Figures
    """Every measure under the model's rule: by the domain's labels, and as it was estimated without them."""
    auc_gain: float | None

    @property
    def gain(self) -> float:
        return self.accuracy - self.unadapted

    def to_result(self) -> dict[str, Any]:
        figures = {"measured": as_json(self.measured), "expected": as_json(self.expected)}
        return self._asdict() | figures | {"estimate": self.estimate._asdict(), "gain": self.gain}

    @classmethod
    def from_result(cls, entry: dict[str, Any]) -> "Trial":
        figures = {name: from_json(entry.get(name)) for name in ("measured", "expected")}
        values = entry | figures | {"estimate": Range(**entry["estimate"])}
        return cls(*map(values.get, cls._fields))


class Backtest(NamedTuple):
    trials: list[Trial]
    domains: int
    """All that the source has."""

    def numbered(self) -> "Backtest":
        """Without the domains' names."""
        trials = [trial._replace(domain=str(number)) for number, trial in enumerate(self.trials, 1)]
        return self._replace(trials=trials)


@dataclass(frozen=True)
class Assessment:
    """docs/formats.md describes each field."""

    class_names: list[str]
    rows: int
    estimate: Range
    without_labels: Range
    gain: Range | None
    changes: list[Change]
    source_shares: list[float] | None
    """None where a model was adapted. That model then stands for "not adapted"."""
    predicted_shares: list[float]
    balanced_accuracy: float | None
    basis: str
    labels: int
    beyond_knowing: bool
    source_accuracy: float | None
    harm: bool
    shift: str | None
    changed: int
    unadapted_shares: list[float]
    probabilities: bool
    commonest: Commonest | None
    rule: str | None
    """Why the predictions are not always the likeliest classes."""
    event: Event | None
    unfamiliar: float | None = None
    """The share of the rows that together look like no known class."""
    current: dict[str, Any] | None = None
    """Against the model in use: the share of rows `differing`, the `verdict`, and its `tables`."""
    backtest: Backtest | None = None
    findings: Sequence[Finding] = ()
    """The gravest first."""
    never_predicted: Sequence[str] | None = None
    expected: Figures = field(default_factory=dict)
    measured: Figures = field(default_factory=dict)
    """Every measure: as it is estimated without labels, and on the labelled rows that can carry it."""
    labels_cover: str | None = None
    auc_gain: Figure | None = None
    """Over not adapting, if there is a positive class."""
    by_row: "RowByRow | None" = field(default=None, compare=False, repr=False)

    @property
    def has_source(self) -> bool:
        return self.source_shares is not None

    def to_result(self) -> dict[str, Any]:
        test = self.backtest
        return {
            **({"backtest": [each.to_result() for each in test.trials]} if test else {}),
            "estimate": self.estimate._asdict(),
            "class_shares": {"predicted": self.predicted_shares, "source": self.source_shares},
            "warnings": [each.text for each in self.findings],
            "assessment": {name: getattr(self, name) for name in PLAIN}
            | {
                "without_labels": self.without_labels._asdict(),
                "gain": self.gain and self.gain._asdict(),
                "commonest": self.commonest and self.commonest._asdict(),
                "event": self.event and asdict(self.event),
                "expected": as_json(self.expected),
                "measured": as_json(self.measured),
                "auc_gain": self.auc_gain and self.auc_gain._asdict(),
                "backtest": test and {"domains": test.domains, "adapted_share": 1.0},
                "changes": [
                    {"from": before, "to": after, "rows": rows} for before, after, rows in self.changes
                ],
            },
        }

    @classmethod
    def from_result(cls, result: dict[str, Any]) -> Self:
        found, shares = result["assessment"], result["class_shares"]
        commonest, event, test = map(found.get, ("commonest", "event", "backtest"))
        return cls(
            class_names=result["class_names"],
            rows=result["rows"]["target"],
            estimate=Range(**result["estimate"]),
            without_labels=Range(**found["without_labels"]),
            gain=found["gain"] and Range(**found["gain"]),
            changes=[Change(each["from"], each["to"], each["rows"]) for each in found["changes"]],
            source_shares=shares["source"],
            predicted_shares=shares["predicted"],
            balanced_accuracy=result["metrics"].get("target_test_macro_accuracy"),
            commonest=commonest and Commonest(**commonest),
            event=event
            and Event(**event | {"measured": event["measured"] and EventsSeen(**event["measured"])}),
            backtest=test and Backtest(list(map(Trial.from_result, result["backtest"])), test["domains"]),
            expected=from_json(found.get("expected")),
            measured=from_json(found.get("measured")),
            auc_gain=found.get("auc_gain") and Figure(**found["auc_gain"]),
            findings=list(map(Finding, result["warnings"])),
            **{name: found.get(name) for name in PLAIN},
        )


PLAIN = (
    *("basis", "labels", "beyond_knowing", "source_accuracy", "harm", "shift", "changed"),
    *("unadapted_shares", "probabilities", "rule", "unfamiliar", "current", "never_predicted"),
    "labels_cover",
)
