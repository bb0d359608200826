"""A model.json of format 1 as one of format 2. What such a model took for granted becomes its data."""

import re
from typing import Any

from shiftlab.data.cells.rich import WORD

Json = dict[str, Any]

LETTERS_AND_DIGITS = r"[\p{L}\p{N}_]+"
NORMAL_QUANTILES = (-1.64, -0.67, 0, 0.67, 1.64)
USUAL_ROWS = 1000


def migrated_model(old: Json, has_checksums: bool) -> Json:
    """Checksums came with release 0.4, which also began to read Hugging Face's class numbers as names."""
    steps = [_step(each, old.get("own_framing", False)) for each in old["preprocessing"]]
    return old | {
        "classes": old["class_names"],
        "preprocessing": steps,
        "decision": {},
        "familiarity": None,
        "label_column": None,
        "teachers": [],
        "baseline": None,
        "id_column": old.get("id_column"),
        "reading": old.get("reading", {}) | ({} if has_checksums else {"class_numbers": True}),
        "seen": old.get("seen") or list(map(_implied_summaries, steps)),
        "network": _layer(old["network"]),
    }


def _layer(old: Json) -> Json:
    """shiftlab's own layers were named with their modules."""
    name = re.sub(r"^shiftlab\.models\.(finetuning|layers|tabular|voting)\.", "", old["class"])
    inner = {"layers": [[key, _layer(each)] for key, each in old["layers"]]} if "layers" in old else {}
    return old | {"class": name} | inner


def _step(old: Json, own_framing: bool) -> Json:
    step = dict(old)
    match step["step"]:
        case "mixed":
            step["steps"] = [_step(each, own_framing) for each in step["steps"]]
        case "vectors":
            step["matrix"] = _step(step["matrix"], own_framing)
        case "backbone" if not own_framing:
            step["central_square"] = True
        case "tfidf":
            step["word_pattern"] = WORD.pattern if step.pop("every_script", False) else LETTERS_AND_DIGITS
        case "sentences":
            step |= {"prompts": [step.pop("prompt", "")], "revisions": [step.pop("checksum", None)]}
            step |= {} if step.pop("pool_long", False) else {"most_parts": 1}
        case "matrix" if "limits" in step:
            valid = {column: {"valid": bounds} for column, *bounds in step.pop("limits")}
            step["extremes"] = [valid.get(column, {}) for column in range(step["width"])]
        case "columns":
            step["numeric"] = [
                {"valid" if key == "limits" else key: value for key, value in each.items()}
                for each in step["numeric"]
            ]
            step |= {"dates": [{"clock": "utc"} | each for each in step["dates"]]} if "dates" in step else {}
    return step


def _implied_summaries(step: Json) -> Json:
    """For a model that kept none: what its means and scales say, if the numbers were bell-shaped."""

    def numbers(mean: float, scale: float, has_gaps: bool) -> Json:
        quantiles, bounds = ([mean + z * scale for z in each] for each in (NORMAL_QUANTILES, (-4, 4)))
        # A flag says only that some values were missing.
        return {"missing": 0.55 * has_gaps, "quantiles": quantiles, "bounds": bounds}

    found = {
        each["name"]: numbers(each["mean"], each["scale"], each["flag_missing"])
        for each in step.get("numeric", ())
    }
    for number, pair in enumerate(zip(step.get("mean", ()), step.get("scale", ()), strict=True), 1):
        found[f"feature {number}"] = numbers(*pair, has_gaps=False)
    for each in step.get("categorical", ()):
        found[each["name"]] = {
            "missing": 0.55 * ("" in each["values"]),
            "novelty": 0.2 * (len(each["values"]) >= 200),
        }
    found |= {name: {"missing": 0.3} for name in step.get("columns", ())}
    return {name: {"rows": USUAL_ROWS} | each for name, each in found.items()}
