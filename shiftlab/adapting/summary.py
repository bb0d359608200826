"""What an `adapt` run did and found, in plain sentences."""

from typing import Any

from shiftlab.datamodules.readers.label_sheet import Sheet
from shiftlab.report.sentences import assessment_lines
from shiftlab.training.committee.views import AS_GIVEN


def sheet_lines(sheet: Sheet) -> list[str]:
    checks, count = int(sheet.checks.sum()), len(sheet.checks)
    return [f"Your labels: {count - checks} teach the model, and {checks} only check it."] * bool(count)


def outcome_lines(result: dict[str, Any], fresh_rows: int) -> list[str]:
    found = result["assessment"]
    lines = [_method(result), *assessment_lines(result)]
    if current := found["current"]:
        lines.append(
            f"Against the model in use: they differ on {current['differing']:.0%} of the rows. "
            + current["verdict"]
        )
    if fresh_rows and result["rows"]["target_test"] < result["rows"]["target"] / 2:
        lines.append(
            f"Next: label any of the {fresh_rows} new rows of to_label.csv, and give that file to --labels."
        )
    return lines


def _method(result: dict[str, Any]) -> str:
    members, views = (result["details"].get(key, {}) for key in ("members", "views"))
    if result["settings"]["scenario"].get("finetune"):
        return (
            f"Method: {result['method']}, with which the pretrained network itself learns from your images."
        )
    if result["method"] == "atda_plus":
        return "Method: atda_plus, a small network that teaches itself on the target's images or rows."
    if len(members) < 2:
        return f"Method: {result['method']}."
    line = (
        f"Method: a vote of {len(members)} models that guess differently at what changed. "
        f"They agree on {result['details']['agreement']:.0%} of the rows."
    )
    if views and (rescaled := 1 - views.get(AS_GIVEN, 0)) >= 0.005:
        return f"{line} {rescaled:.0%} of the vote put the target's numbers on the source's scale."
    return line
