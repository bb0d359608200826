"""A result's assessment in plain sentences. Each starts with a heading, by which the report finds it."""

from typing import Any

SHOWN_CLASSES, SHOWN_CHANGES = 6, 2
NOTABLE_CHANGE = 0.02
SHIFTS = {
    "none": "the target's rows look like the source's.",
    "shares": "the class shares differ, and that explains all the difference that can be seen.",
    "inputs": "the inputs themselves differ, beyond what other class shares would explain.",
}


def assessment_lines(result: dict[str, Any]) -> list[str]:
    found = result["assessment"]
    return [
        f"Shift: {SHIFTS[found['shift']]}",
        shares_line(result),
        _changed(result),
        f"Accuracy: {_accuracy(result)}",
        *([f"Against not adapting: {_gain(found['gain'])}"] if found["gain"] else []),
    ]


def headline(result: dict[str, Any]) -> str:
    found, estimate = result["assessment"], result["estimate"]
    if found["harm"]:
        return "Adapting may have done harm: check this model before you use it"
    if found["beyond_knowing"]:
        return "The data differs too much to tell how good this model is without labels"
    surely = "" if found["basis"] == "random labels" else "probably "
    return f"The model is {surely}right on about {estimate['accuracy']:.0%} of the target"


def shares_line(result: dict[str, Any]) -> str:
    names, shares = result["class_names"], result["class_shares"]
    largest = sorted(range(len(names)), key=lambda index: -shares["predicted"][index])[:SHOWN_CLASSES]
    source = [f" (source {each:.0%})" for each in shares["source"]] if shares["source"] else [""] * len(names)
    parts = [f"{names[each]} {shares['predicted'][each]:.0%}{source[each]}" for each in largest]
    return f"Predicted: {', '.join(parts)}{', ...' * (len(names) > len(largest))}"


def _changed(result: dict[str, Any]) -> str:
    found = result["assessment"]
    share = found["changed"] / result["rows"]["target"]
    changes = ", ".join(
        f"{each['rows']:,} from {each['from']} to {each['to']}" for each in found["changes"][:SHOWN_CHANGES]
    )
    line = f"Changed: {found['changed']:,} of an unadapted logistic regression's predictions ({share:.0%})"
    if share < NOTABLE_CHANGE:
        return f"{line}, so adapting hardly mattered."
    return f"{line}: {changes}{', ...' if len(found['changes']) > SHOWN_CHANGES else '.'}"


def _accuracy(result: dict[str, Any]) -> str:
    found, estimate = result["assessment"], result["estimate"]
    span, rows = f"{estimate['low']:.0%} to {estimate['high']:.0%}", f"{found['labels']:,}"
    if found["basis"] == "random labels":
        balanced = result["metrics"].get("target_test_macro_accuracy")
        evenly = "" if balanced is None else f" ({balanced:.1%} with each class counting equally)"
        return (
            f"{estimate['accuracy']:.1%} on {rows} rows whose labels the model never saw{evenly}. "
            f"If they are a random sample, the 90% interval is {span}."
        )
    if found["basis"] == "training labels":
        return (
            f"probably about {estimate['accuracy']:.0%} ({span}), partly from cross-validating your {rows} "
            "labels. This is no proper interval, since they may not be a random sample."
        )
    if found["beyond_knowing"]:
        return (
            "it cannot be known without labels, since the target is so unlike the source. "
            f"A rough guess is {estimate['accuracy']:.0%} ({span}), and the truth may lie outside that."
        )
    return (
        f"probably about {estimate['accuracy']:.0%} ({span}). No label backs this: it rests on "
        "simple models of the source and on the target's clusters, and fails if the classes changed meaning."
    )


def _gain(gain: dict[str, float]) -> str:
    verdict = (
        "a real gain" if gain["low"] > 0 else "a real loss" if gain["high"] < 0 else "no clear difference"
    )
    points, low, high = (f"{100 * gain[key]:+.1f}" for key in ("accuracy", "low", "high"))
    return f"{points} points on those rows ({low} to {high}), which is {verdict}."
