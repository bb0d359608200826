"""An assessment in plain sentences."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from shiftlab.assessment.figures import EVENTS, FLAGGED_ROWS
from shiftlab.assessment.intervals import Figure, Figures, Range
from shiftlab.assessment.record import (
    RANDOM_LABELS,
    TRAINING_LABELS,
    Accuracies,
    Amounts,
    Assessment,
    Backtest,
    Event,
    Trial,
)
from shiftlab.data.measures import MEASURES
from shiftlab.data.table import listed, rounded

SHOWN_CLASSES, SHOWN_CHANGES, SHOWN_WARNINGS = 6, 2, 3
NOTABLE_CHANGE = 0.02
EVENT_MEASURES = ("recall", "precision", "auc", "log_loss")
SHIFTS = {
    "none": "the target's columns look like the source's.",
    "shares": "the class shares differ, and that explains all the difference that can be seen.",
    "inputs": "the inputs themselves differ, beyond what other class shares would explain.",
}


PARTLY_LABELLED = {
    FLAGGED_ROWS: "Only flagged rows have a label, so they say nothing of the events that are missed.",
    EVENTS: "Only events have a label, so they say nothing of the false alarms.",
}


def statements(found: Assessment) -> dict[str, str]:
    """By their headings."""
    if found.amounts is not None:
        return _of_a_quantity(found, found.amounts) | _comparisons(found)
    said = {} if found.event is None else _event(found, found.event)
    if found.shift is not None:
        said["Shift"] = SHIFTS[found.shift]
    said["Predicted"] = predicted_classes(found.class_names, found.predicted_shares, found.source_shares)
    if found.never_predicted:
        names = listed([f"'{name}'" for name in found.never_predicted], SHOWN_CLASSES)
        said["Never predicted"] = f"{names}. The target may have no such rows, or the model misses them all."
    if found.rule and not found.event:
        said["Rule"] = f"some rows do not get their likeliest class, {found.rule}."
    said["Changed"] = _changed(found)
    said["Accuracy"] = _accuracy(found) + _commonest(found)
    if found.unfamiliar:
        said["Unfamiliar"] = (
            f"about {found.unfamiliar:.0%} of the rows resemble each other but no known class, so they may "
            "be a new class. The column 'unfamiliar' marks them. To teach the class, type its name for "
            "some of them in to_label.csv."
        )
    if found.gain is not None:
        heading = "Against not adapting" if found.has_source else "Against the model in use"
        said[heading] = (
            on_accuracy(found.gain, bool(found.rule)) if found.event is None else on_auc(found.auc_gain)
        )
    elif not found.has_source and found.changed:
        said["Against the model in use"] = "which is better takes labels of target rows, as in to_label.csv."
    return said | _comparisons(found)


def _of_a_quantity(found: Assessment, amounts: Amounts) -> dict[str, str]:
    unit, before = (
        f" {amounts.unit}".rstrip(),
        "an unadapted ridge regression" if found.has_source else "the model in use",
    )
    said = (
        {}
        if found.shift is None
        else {"Shift": SHIFTS[found.shift].partition(", beyond")[0].rstrip(".") + "."}
    )
    beside = "" if amounts.source_mean is None else f", against {rounded(amounts.source_mean)} in the source"
    said["Predicted"] = f"{rounded(amounts.mean)}{unit} on average{beside}."
    said["Changed"] = (
        f"the predictions lie {rounded(amounts.changed_by, 3)}{unit} from those of {before}, on average."
    )
    said["Error"], said["Ranges"] = _error(found, unit), _ranges(found, amounts.level)
    if amounts.error_change is not None:
        said["Against not adapting" if found.has_source else "Against the model in use"] = on_error(
            amounts.error_change
        )
    return said


def _error(found: Assessment, unit: str) -> str:
    if "error" in found.measured:
        rows = (
            "rows that the model never saw"
            if found.basis == RANDOM_LABELS
            else "labels, each left out in turn"
        )
        error, bias = (with_range(name, found.measured[name], unit) for name in ("error", "bias"))
        return (
            f"a prediction is off by {error} on average, going by {found.labels:,} {rows}. "
            f"The bias is {bias}, where above 0 means too high. This holds if those rows are a random sample."
        )
    if "error" not in found.expected:
        return "it cannot be known without labels."
    error = with_range("error", found.expected["error"], unit)
    return (
        f"a prediction is probably off by about {error} on average. "
        "No label backs this, and it fails if the whole quantity has risen or fallen."
    )


def _ranges(found: Assessment, level: float | None) -> str:
    if level is None:
        return "there are none, since the model in use gives none. Ten labels are enough to set them."
    meant = f"the columns low and high are meant to hold {100 * level:g}% of the true values"
    if "coverage" in found.measured:
        return (
            f"{meant}. They hold {with_range('coverage', found.measured['coverage'])} of the labelled rows'."
        )
    if found.labels:
        span = found.expected["coverage"].range.span()
        return f"{meant}. Your labels have set their width, so they should hold {span} of rows like those."
    return (
        f"{meant}. Without labels they promise nothing, and may hold "
        f"{with_range('coverage', found.expected['coverage'])}. Ten labels make them hold."
    )


def on_error(change: Figure) -> str:
    verdict = "a real gain" if change.high < 0 else "a real loss" if change.low > 0 else "no clear difference"
    return f"the typical error differs by {with_range('error', change)} on those rows, which is {verdict}."


def _comparisons(found: Assessment) -> dict[str, str]:
    said = {}
    if found.backtest is not None:
        said["Backtest"] = _backtest(found.backtest, found)
    if current := found.current:
        differing = (
            "" if current["differing"] is None else f"they differ on {current['differing']:.0%} of the rows. "
        )
        said["Against the model in use"] = differing + current["verdict"]
    return said


def as_lines(said: Mapping[str, str]) -> list[str]:
    return [f"{heading}: {text}" for heading, text in said.items()]


def shortlist(warnings: Sequence[str], where_else: str) -> list[str]:
    lines = [f"Warning: {each}" for each in warnings[:SHOWN_WARNINGS]]
    if len(warnings) > SHOWN_WARNINGS:
        lines.append(f"{len(warnings) - SHOWN_WARNINGS} lesser findings are in {where_else}.")
    return lines


def headline(found: Assessment) -> str:
    if found.harm:
        return "Adapting may have done harm: check this model before you use it"
    if (event := found.event) is not None:
        return f"{event.flagged:,} of {found.rows:,} rows are flagged as '{event.name}'"
    if found.estimate is None or (found.beyond_knowing and not found.has_source):
        return "Label some rows to learn how good this model is, and to improve it"
    if found.beyond_knowing:
        return "Label some rows first: the data differs too much to tell how good this model is"
    surely = "" if found.basis == RANDOM_LABELS else "probably "
    if found.amounts is not None:
        error = f"{shown('error', found.estimate.accuracy)} {found.amounts.unit}".rstrip()
        return f"A prediction is {surely}off by about {error} on average"
    beside = (
        found.commonest and f", against {found.commonest.accuracy:.0%} for always naming its commonest class"
    )
    return f"The model is {surely}right on about {found.estimate.accuracy:.0%} of the target{beside or ''}"


def predicted_classes(names: list[str], predicted: list[float], source: list[float] | None) -> str:
    largest = sorted(range(len(names)), key=lambda index: -predicted[index])[:SHOWN_CLASSES]
    beside = [f" (source {each:.0%})" for each in source] if source else [""] * len(names)
    parts = [f"{names[each]} {predicted[each]:.0%}{beside[each]}" for each in largest]
    return f"{', '.join(parts)}{', ...' if len(names) > len(largest) else ''}"


def shown(name: str, value: float) -> str:
    form = MEASURES[name].form
    return f"{value:.0%}" if form == "share" else f"{value:.2f}" if form == "score" else rounded(value, 3)


def with_range(name: str, figure: Figure, unit: str = "") -> str:
    return f"{shown(name, figure.value)}{unit} ({shown(name, figure.low)} to {shown(name, figure.high)})"


def listing(figures: Figures, names: Sequence[str]) -> str:
    """Such as `recall 80% (60% to 90%), AUC 0.85 (0.80 to 0.90)`."""
    return ", ".join(
        f"{MEASURES[name].title} {with_range(name, figures[name])}" for name in names if name in figures
    )


def _event(found: Assessment, event: Event) -> dict[str, str]:
    name, reason = f"'{event.name}'", f", {found.rule}" if found.rule else ""
    hits = _hits(found.expected, event.flagged, "about ")
    said = {
        "Flagged": f"{event.flagged:,} of {found.rows:,} rows ({event.flagged / found.rows:.1%}). "
        f"A row is flagged as {name} from a probability of {100 * event.threshold:.3g}%{reason}.",
        "Expected": f"by the model's own probabilities, about {event.expected:,.0f} rows "
        f"({event.expected / found.rows:.1%}) are {name}. {hits}".strip(),
    }
    if event.measured is not None:
        line = f"{event.measured.events:,} of {found.labels:,} labelled rows are {name}."
        line = f"{line} {_hits(found.measured, event.flagged, '')} {_limits(found)}"
        said["Measured"] = " ".join(line.split())
    return said


def _hits(figures: Figures, flagged: int, about: str) -> str:
    if not flagged:
        return "No row is flagged, so none is found."
    sentences = {
        "precision": "The flags are right in {} of the cases, which is the precision.",
        "recall": "They find {} of the events, which is the recall.",
        "auc": "The AUC is {}.",
        "log_loss": "The log loss is {}.",
    }
    said = (
        text.format(about + with_range(name, figures[name]))
        for name, text in sentences.items()
        if name in figures
    )
    return " ".join(said)


def _limits(found: Assessment) -> str:
    if found.labels_cover in PARTLY_LABELLED:
        return PARTLY_LABELLED[found.labels_cover]
    said = "" if "auc" in found.measured else "So few events cannot show how well the rows are ranked."
    if found.basis == TRAINING_LABELS:
        said += " These figures hold for the target only if those rows are a random sample."
    return said


def _commonest(found: Assessment) -> str:
    if found.commonest is None:
        return ""
    name, accuracy = found.commonest
    figure = f"gets {accuracy:.1%}" if found.basis == RANDOM_LABELS else f"would get about {accuracy:.0%}"
    return f" Always naming '{name}' {figure}."


def _changed(found: Assessment) -> str:
    share = found.changed / found.rows
    changes = ", ".join(
        f"{rows:,} from {before} to {after}" for before, after, rows in found.changes[:SHOWN_CHANGES]
    )
    before = "an unadapted logistic regression" if found.has_source else "the model in use"
    line = f"{found.changed:,} of {before}'s predictions ({share:.0%})"
    if found.event and not found.has_source:
        line += " under the same rule"
    if share < NOTABLE_CHANGE:
        return f"{line}, so adapting hardly mattered."
    return f"{line}: {changes}{', ...' if len(found.changes) > SHOWN_CHANGES else '.'}"


def _accuracy(found: Assessment) -> str:
    estimate = found.estimate
    assert estimate is not None
    span, rows = estimate.span(), f"{found.labels:,}"
    if found.basis == RANDOM_LABELS:
        balanced = found.balanced_accuracy
        evenly = "" if balanced is None else f" ({balanced:.1%} with each class counting equally)"
        return (
            f"{estimate.accuracy:.1%} on {rows} rows whose labels the model never saw{evenly}. "
            f"If they are a random sample, the 90% interval is {estimate.span(decimals=1)}."
        )
    if found.basis == TRAINING_LABELS:
        return (
            f"probably about {estimate.accuracy:.0%} ({span}), partly from cross-validating your {rows} "
            "labels. This is no proper interval, since they may not be a random sample."
        )
    if found.beyond_knowing and not found.has_source:
        return (
            "it cannot be known without labels. By its own probabilities the model is right on about "
            f"{estimate.accuracy:.0%} ({span}), and a model that is too sure of itself lies below that."
        )
    if found.beyond_knowing:
        return (
            "it cannot be known without labels, since the target is so unlike the source that much rests "
            "on a guess. Label some rows before you use this model. "
            f"It may be about {estimate.accuracy:.0%} ({span})."
        )
    return (
        f"probably about {estimate.accuracy:.0%} ({span}). No label backs this: it rests on "
        "what holds in the source, and fails if the classes changed meaning."
    )


def on_accuracy(gain: Range, has_rule: bool) -> str:
    # Judged by the figures as shown: among very many rows, even "+0.0" can be beyond chance.
    points, low, high = (round(100 * each, 1) for each in gain)
    verdict = "a real gain" if low > 0 else "a real loss" if high < 0 else "no clear difference"
    rows = "those rows, if each gets its likeliest class" if has_rule else "those rows"
    return f"{points:+.1f} points on {rows} ({low:+.1f} to {high:+.1f}), which is {verdict}."


def on_auc(gain: Figure | None) -> str:
    if gain is None or gain.high - gain.low >= 2:
        return "the labelled rows hold too few events to tell which ranks them better."
    change, low, high = (round(each, 2) + 0 for each in gain.range)
    verdict = "a real gain" if low > 0 else "a real loss" if high < 0 else "no clear difference"
    return f"the AUC differs by {change:+.2f} on those rows ({low:+.2f} to {high:+.2f}), which is {verdict}."


def _backtest(backtest: Backtest, assessed: Assessment) -> str:
    trials = backtest.trials
    which = "each of the" if len(trials) == backtest.domains else f"a sample of {len(trials)} of the"
    if assessed.amounts is not None:
        found = _means_in(trials, ("error", "bias", "coverage"))
    elif assessed.event is not None:
        found = _means_in(trials, EVENT_MEASURES)
    else:
        found = _accuracy_in([each.accuracies for each in trials if each.accuracies])
    moves_estimate = assessed.basis != RANDOM_LABELS and assessed.amounts is None
    allowance = " This run's estimate allows for that." if moves_estimate else ""
    return f"with {which} {backtest.domains:,} domains held out in turn, {found}{allowance}"


def _accuracy_in(trials: list[Accuracies]) -> str:
    gain = 100 * fmean(each.gain for each in trials)
    error = 100 * fmean(abs(each.accuracy - each.estimate.accuracy) for each in trials)
    held = sum(each.estimate.low <= each.accuracy <= each.estimate.high for each in trials)
    return (
        f"the accuracy averaged {fmean(each.accuracy for each in trials):.0%}, which is {gain:+.1f} points "
        f"against not adapting. The estimate erred by {error:.1f} points, and its range held for {held} of "
        f"{len(trials)}."
    )


def _means_in(trials: list[Trial], names: Sequence[str]) -> str:
    means = {}
    for name in names:
        if values := [each.measured[name].value for each in trials if name in each.measured]:
            means[name] = Figure(fmean(values), min(values), max(values))
    if not means:
        return "none had an event or a flag to go by."
    said = f"the means were {listing(means, names)}. In brackets are the lowest and the highest."
    if gains := [each.auc_gain for each in trials if each.auc_gain is not None]:
        said += f" Adapting changed the AUC by {fmean(gains):+.2f}."
    return said
