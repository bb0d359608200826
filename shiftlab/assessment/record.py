"""All that a run says of its model's worth. The summary, the page and result.json are views of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from shiftlab.assessment.intervals import Figure, Figures, Range, as_json, from_json
from shiftlab.data.errors import Finding

if TYPE_CHECKING:
    from shiftlab.assessment.predictions import RowByRow

NO_LABELS, TRAINING_LABELS, RANDOM_LABELS = "no labels", "training labels", "random labels"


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


class Amounts(NamedTuple):
    """Of a quantity."""

    level: float | None
    unit: str
    mean: float
    source_mean: float | None
    changed_by: float
    """How far the predictions lie from those of the model that is not adapted, on average."""
    error_change: Figure | None
    """On the labelled rows, against that model."""

    def to_result(self) -> dict[str, Any]:
        return self._asdict() | {"error_change": self.error_change and self.error_change._asdict()}

    @classmethod
    def from_result(cls, entry: dict[str, Any]) -> "Amounts":
        change = entry["error_change"]
        return cls(**entry)._replace(error_change=None if change is None else Figure(**change))


class Trial(NamedTuple):
    """One of the source's domains as the target of the others."""

    domain: str
    rows: int
    measured: Figures
    expected: Figures
    """Every measure under the model's rule: by the domain's labels, and as it was estimated without them."""
    accuracies: "Accuracies | None" = None
    """A quantity has none."""
    auc_gain: float | None = None

    def to_result(self) -> dict[str, Any]:
        figures = {"measured": as_json(self.measured), "expected": as_json(self.expected)}
        found = {"domain": self.domain, "rows": self.rows, **figures, "auc_gain": self.auc_gain}
        if (own := self.accuracies) is None:
            return found
        return found | own._asdict() | {"estimate": own.estimate._asdict(), "gain": own.gain}

    @classmethod
    def from_result(cls, entry: dict[str, Any]) -> "Trial":
        own = None
        if "accuracy" in entry:
            own = Accuracies(*(entry[name] for name in Accuracies._fields))._replace(
                estimate=Range(**entry["estimate"])
            )
        measured, expected = from_json(entry.get("measured")), from_json(entry.get("expected"))
        return cls(entry["domain"], entry["rows"], measured, expected, own, entry.get("auc_gain"))


class Accuracies(NamedTuple):
    """On a held-out domain, of the likeliest classes."""

    accuracy: float
    estimate: Range
    """Made without its labels."""
    unadapted: float
    """Of the logistic regression."""
    members_unadapted: float | None
    """Of the method's own models, if they can do without adapting."""

    @property
    def gain(self) -> float:
        return self.accuracy - self.unadapted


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
    estimate: Range | None
    without_labels: Range | None
    """Of the accuracy, or of a quantity's typical error. None if a model of a quantity has no ranges."""
    basis: str
    labels: int
    beyond_knowing: bool
    harm: bool
    shift: str | None
    amounts: Amounts | None = None
    """For a quantity, in place of the fields below that are about classes."""
    gain: Range | None = None
    changes: Sequence[Change] = ()
    source_shares: list[float] | None = None
    """None where a model was adapted. That model then stands for "not adapted"."""
    predicted_shares: list[float] = field(default_factory=list)
    unadapted_shares: list[float] = field(default_factory=list)
    balanced_accuracy: float | None = None
    source_accuracy: float | None = None
    changed: int = 0
    probabilities: bool = False
    commonest: Commonest | None = None
    rule: str | None = None
    """Why the predictions are not always the likeliest classes."""
    event: Event | None = None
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
        return self.shift is not None

    def _ends(self, found: Range | None) -> dict[str, float] | None:
        return found and dict(
            zip(("accuracy" if self.amounts is None else "error", "low", "high"), found, strict=True)
        )

    def to_result(self) -> dict[str, Any]:
        test = self.backtest
        return {
            **({"backtest": [each.to_result() for each in test.trials]} if test else {}),
            "estimate": self._ends(self.estimate),
            "class_shares": {"predicted": self.predicted_shares, "source": self.source_shares},
            "warnings": [each.text for each in self.findings],
            "assessment": {name: getattr(self, name) for name in PLAIN}
            | {
                "without_labels": self._ends(self.without_labels),
                "amounts": self.amounts and self.amounts.to_result(),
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
            estimate=result["estimate"] and Range(*result["estimate"].values()),
            without_labels=found["without_labels"] and Range(*found["without_labels"].values()),
            amounts=found.get("amounts") and Amounts.from_result(found["amounts"]),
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
