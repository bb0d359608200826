"""What an `adapt` run did and found, in plain sentences."""

from typing import Any

from shiftlab.training.committee.views import AS_GIVEN

SHOWN_CLASSES = 6


def outcome_lines(result: dict[str, Any]) -> list[str]:
    return [*_method(result), _shares(result), _accuracy(result)]


def _method(result: dict[str, Any]) -> list[str]:
    members, views = (result["details"].get(key, {}) for key in ("members", "views"))
    if result["method"] == "atda_plus":
        lines = ["Method: atda_plus, a small network that teaches itself on the target's images or rows."]
    elif len(members) > 1:
        lines = [f"Method: a vote of {len(members)} models that guess differently at what changed."]
    else:
        lines = [f"Method: {result['method']}."]
    if views and (rescaled := 1 - views.get(AS_GIVEN, 0)) >= 0.005:
        lines.append(f"Scale: {rescaled:.0%} of the vote corrected the target's numbers for another scale.")
    elif views:
        lines.append("Scale: the target's numbers show no sign of another scale, and were taken as given.")
    return lines


def _shares(result: dict[str, Any]) -> str:
    names, shares = result["class_names"], result["class_shares"]
    largest = sorted(range(len(names)), key=lambda index: -shares["predicted"][index])[:SHOWN_CLASSES]
    parts = [
        f"{names[each]} {shares['predicted'][each]:.0%} (source {shares['source'][each]:.0%})"
        for each in largest
    ]
    return f"Predicted: {', '.join(parts)}{', ...' * (len(names) > len(largest))}"


def _accuracy(result: dict[str, Any]) -> str:
    metrics, rows = result["metrics"], result["rows"]["target_test"]
    if not rows:
        return (
            "Accuracy: unknown. To measure it, label some random target rows and add --target-labels score."
        )
    return (
        f"Accuracy: {metrics['target_test_accuracy']:.1%} on {rows:,} rows whose labels the model never saw "
        f"({metrics['target_test_macro_accuracy']:.1%} with each class counting equally)."
    )
