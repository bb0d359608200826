"""An assessment in plain sentences."""

from collections.abc import Mapping, Sequence

from shiftlab.assessing.record import RANDOM_LABELS, TRAINING_LABELS, Assessment, Range

SHOWN_CLASSES, SHOWN_CHANGES, SHOWN_WARNINGS = 6, 2, 3
NOTABLE_CHANGE = 0.02
SHIFTS = {
    "none": "the target's rows look like the source's.",
    "shares": "the class shares differ, and that explains all the difference that can be seen.",
    "inputs": "the inputs themselves differ, beyond what other class shares would explain.",
}


def statements(found: Assessment) -> dict[str, str]:
    """By their headings."""
    said = {
        "Shift": SHIFTS[found.shift],
        "Predicted": predicted_classes(found.class_names, found.predicted_shares, found.source_shares),
        "Changed": _changed(found),
        "Accuracy": _accuracy(found),
    }
    if found.gain is not None:
        said["Against not adapting"] = _gain(found.gain)
    if current := found.current:
        said["Against the model in use"] = (
            f"they differ on {current['differing']:.0%} of the rows. {current['verdict']}"
        )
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
    if found.beyond_knowing:
        return "The data differs too much to tell how good this model is without labels"
    surely = "" if found.basis == RANDOM_LABELS else "probably "
    return f"The model is {surely}right on about {found.estimate.accuracy:.0%} of the target"


def predicted_classes(names: list[str], predicted: list[float], source: list[float] | None) -> str:
    largest = sorted(range(len(names)), key=lambda index: -predicted[index])[:SHOWN_CLASSES]
    beside = [f" (source {each:.0%})" for each in source] if source else [""] * len(names)
    parts = [f"{names[each]} {predicted[each]:.0%}{beside[each]}" for each in largest]
    return f"{', '.join(parts)}{', ...' * (len(names) > len(largest))}"


def _changed(found: Assessment) -> str:
    share = found.changed / found.rows
    changes = ", ".join(
        f"{rows:,} from {before} to {after}" for before, after, rows in found.changes[:SHOWN_CHANGES]
    )
    line = f"{found.changed:,} of an unadapted logistic regression's predictions ({share:.0%})"
    if share < NOTABLE_CHANGE:
        return f"{line}, so adapting hardly mattered."
    return f"{line}: {changes}{', ...' if len(found.changes) > SHOWN_CHANGES else '.'}"


def _accuracy(found: Assessment) -> str:
    estimate = found.estimate
    span, rows = f"{estimate.low:.0%} to {estimate.high:.0%}", f"{found.labels:,}"
    if found.basis == RANDOM_LABELS:
        balanced = found.balanced_accuracy
        evenly = "" if balanced is None else f" ({balanced:.1%} with each class counting equally)"
        return (
            f"{estimate.accuracy:.1%} on {rows} rows whose labels the model never saw{evenly}. "
            f"If they are a random sample, the 90% interval is {span}."
        )
    if found.basis == TRAINING_LABELS:
        return (
            f"probably about {estimate.accuracy:.0%} ({span}), partly from cross-validating your {rows} "
            "labels. This is no proper interval, since they may not be a random sample."
        )
    if found.beyond_knowing:
        return (
            "it cannot be known without labels, since the target is so unlike the source. "
            f"A rough guess is {estimate.accuracy:.0%} ({span}), and the truth may lie outside that."
        )
    return (
        f"probably about {estimate.accuracy:.0%} ({span}). No label backs this: it rests on "
        "simple models of the source and on the target's clusters, and fails if the classes changed meaning."
    )


def _gain(gain: Range) -> str:
    verdict = "a real gain" if gain.low > 0 else "a real loss" if gain.high < 0 else "no clear difference"
    points, low, high = (f"{100 * each:+.1f}" for each in gain)
    return f"{points} points on those rows ({low} to {high}), which is {verdict}."
