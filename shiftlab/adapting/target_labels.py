"""Whether the target's labels train the model, score it, or are left alone."""

import numpy as np

from shiftlab.conf.values import Config
from shiftlab.data.errors import InputError, require_choice, setting
from shiftlab.data.labels import class_key
from shiftlab.data.table import listed
from shiftlab.datamodules.own.scenario import OwnScenario

TARGET_LABEL_USES = ("auto", "train", "score", "ignore")


def use_of_labels(scenario: OwnScenario, use: str) -> tuple[Config, str]:
    """The scenario's settings for it, and a sentence."""
    require_choice("use of the target's labels", use, TARGET_LABEL_USES)
    origin, data = scenario.files.target, scenario.data
    if use == "ignore":
        return {}, "not looked at, as asked."
    labels = data.labels(origin, complete=False) if data.has_labels(origin) else np.array([""])
    count, known = int((labels != "").sum()), set(map(class_key, scenario.class_names))
    strange = {name for name in set(labels) if known and name and class_key(name) not in known}
    if not count and use != "auto":
        raise InputError(f"{origin} has no labels to {use} with")
    if not count:
        return {}, "there are none."
    if use == "auto" and scenario.target_raw.images and strange == set(labels) - {""}:
        return {}, "there are none, since no folder has the name of a class."
    option = setting("target_labels")
    if strange:
        row = next(row for row, name in enumerate(labels) if name in strange)
        knower, advice = (
            ("source", "To teach a new class, type its name into to_label.csv")
            if scenario.sources
            else ("model", f"Its classes are {listed(scenario.class_names)}")
        )
        raise InputError(
            f"{scenario.target_raw.place(row)}: the {knower} has no class '{labels[row]}'. "
            f"Leave the label blank where it is not known, or add {option} ignore. {advice}"
        )
    table = scenario.target_raw.table
    rows = f"{len(labels):,} {'sampled rows' if table is not None and table.sampled_from else 'rows'}"
    amount = f"all {rows} have one" if count == len(labels) else f"{count:,} of {rows} have one"
    if use == "train" or (use == "auto" and count < len(labels)):
        return {
            "use_target_labels": True
        }, f"{amount}, and the model learns from them ({option} score tests on them)."
    return {"test": "target"}, f"{amount}; they only score the model ({option} train learns from them)."
