"""What is typed counts: a setting that no run has is refused, and one that changes nothing is warned of."""

import difflib
from collections import defaultdict
from collections.abc import Sequence

from shiftlab.conf.values import key_of, top_key
from shiftlab.experiments.config.layers import TRAINER_ALIASES, Composed
from shiftlab.experiments.config.reach import Reach

READ_ONLY_BY_REFERENCE = ("recipe", "assume", "scenario", "method")
GRANTS = ("scenario.use_target_labels", "scenario.labeled", "scenario.shots", "scenario.labeled_rows")


def review(cells: Sequence[Composed], running: Sequence[Composed]) -> list[str]:
    """The warnings for a command's cells, of which `running` are not skipped."""
    _refuse_unknown(cells)
    idle, used = defaultdict(list), set()
    for cell in running:
        reach, name = Reach(cell), cell.config["method"]["name"]
        for override in (*cell.typed, *cell.unknown):
            if override in cell.unknown or _is_idle(override, cell, reach):
                idle[key_of(override)].append(name)
            else:
                used.add(key_of(override))
    for cell in running:
        for key in map(key_of, cell.added):
            if key not in used:
                close = difflib.get_close_matches(key, {*Reach(cell).written} - {key}, 1, 0.8)
                raise ValueError(
                    f"Nothing reads the setting '{key}'"
                    + "".join(f"; did you mean {each}?" for each in close)
                )
    return [
        f"{_names(methods)} no target labels to learn from, so {key} only keeps those rows from the test."
        if key in GRANTS
        else f"{key} changes nothing for {', '.join(dict.fromkeys(methods))} in this command."
        for key, methods in idle.items()
        # A sweep may well grant labels for the sake of some of its methods.
        if key not in GRANTS or key not in used
    ]


def unsuitable(composed: Composed) -> str | None:
    scenario, method = composed.spec.scenario, composed.spec.method
    if scenario["kind"] not in method.kinds:
        kinds = ", ".join(method.kinds)
        return f"{method.name} does not suit {scenario['kind']}; choose a scenario of the kind {kinds}"
    ways = ("shots", "use_target_labels", "labeled") if composed.spec.own else ("shots", "labeled_rows")
    if method.needs_labels and not any(scenario.get(key) for key in (*ways, "sheet")):
        return f"{method.name} needs labelled target rows; set scenario.{' or scenario.'.join(ways)}"
    if method.oracle and scenario.get("test", True) is None:
        return f"{method.name} is an oracle, which needs labels to be scored on; set scenario.test"
    if (setting := composed.config["ablation"]["setting"]) is not None and setting not in Reach(composed):
        return f"{method.name} has no {setting} to ablate; choose ablation=none or another method"
    return None


def _refuse_unknown(cells: Sequence[Composed]) -> None:
    known = {key_of(override) for cell in cells for override in cell.typed}
    for cell in cells:
        for override, message in cell.unknown.items():
            if key_of(override) not in known:
                about_method = top_key(override) in ("recipe", "method")
                names = ", ".join(dict.fromkeys(each.config["method"]["name"] for each in cells))
                raise ValueError(f"{message} (with method={names})" if about_method else message)


def _is_idle(override: str, cell: Composed, reach: Reach) -> bool:
    key, top, config = key_of(override), top_key(override), cell.config
    own_encoder, uses = config["encoder"]["_target_"] is not None, cell.spec.method.uses
    if top == "encoder":
        return not own_encoder or "recipe.encoder" not in reach
    if key.startswith("recipe.encoder.") and own_encoder:
        return True
    if key in GRANTS:
        return bool(reach.resolved.get(key)) and "target_labels" not in uses and not cell.spec.method.oracle
    if key in cell.unused_by_data:
        return True
    if key == "trainer.max_epochs":
        return "recipe.steps" not in reach and not cell.spec.method.steps
    if top in ("trainer", "callbacks", "logger") and "learner" in config["method"]:
        return key.removeprefix("trainer.") not in (*TRAINER_ALIASES, *cell.spec.trainer.options)
    if top in READ_ONLY_BY_REFERENCE or (override in cell.added and top != "sweep"):
        return key not in reach
    return {
        "teachers": "teachers" not in uses and not config["compare"]["folds"],
        "precision": "learner" in config["method"] and str(config["precision"]).startswith("bf16"),
        "tune": key != "tune.trials" and not config["tune"]["trials"],
        "compare": key != "compare.folds" and not config["compare"]["folds"],
    }.get(top, False)


def _names(methods: list[str]) -> str:
    names = list(dict.fromkeys(methods))
    return f"{', '.join(names)} {'takes' if len(names) == 1 else 'take'}"
