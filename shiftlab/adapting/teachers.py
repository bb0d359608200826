"""Adapting models in place of a source: who teaches, and what the first of them settles."""

import os
from collections.abc import Mapping, Sequence, Sized
from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftlab.adapting.outcome import Outcome
from shiftlab.adapting.own_threshold import UnknownRuleError, own_decision
from shiftlab.conf.values import absolute
from shiftlab.data.cells.categories import TRUTHS, categories
from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.classifiers import COLUMN_ORDER, Scores, as_list, is_classifier, scores_of
from shiftlab.data.formats.opening import raw_chunks
from shiftlab.data.formats.score_rows import ScoredData
from shiftlab.data.formats.scores import ScoreTable, holds_a_quantity, scored_classes
from shiftlab.data.labels import class_key
from shiftlab.data.quantity import Quantity
from shiftlab.data.raw import Origin, as_origin
from shiftlab.data.reading import Reading, as_names
from shiftlab.data.table import folded, listed
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.specs.run import RULES
from shiftlab.saved_model import SavedModel, is_model, load_model

OF_THE_INPUTS = (
    "schema",
    "text",
    "categorical",
    "keep",
    "backbone",
    "image_size",
    "finetune",
    "text_model",
    "text_tokens",
)


def with_teachers(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with `teachers`, and `cautions` on them. With any, it has no `source` or `current`."""
    given, current = as_list(options["source"]), as_list(options["current"])
    if any(map(_folder, current)):
        raise ValueError(
            f"{setting('current')} takes a model's scores, such as shiftlab's predictions for the target. "
            "To adapt one of shiftlab's models, name it in place of the source"
        )
    folders = list(map(_folder, given))
    are_models = [
        folder is not None or is_classifier(each) for folder, each in zip(folders, given, strict=True)
    ]
    if options["target"] is None or not (given or current):
        raise ValueError(
            f"Name a source or a model and then the target, or give a model's scores in {setting('current')}"
        )
    if given and not all(are_models):
        if len(given) > 1 or len(current) > 1:
            raise ValueError("Give one source and at most one model in use, or else only models")
        compared = _scores(current, options, {})
        return {
            **options,
            "source": given[0],
            "teachers": [],
            "current": next(iter(compared), None),
            "cautions": _on_order(compared),
        }
    own, habits = [folder for folder in folders if folder is not None], {}
    if own:
        model = load_model(own[0], _trusts_code(options["settings"] or ()))
        options, habits = _going_on(model, options), model.reading
    outside = _scores(outside_models(options), options, habits)
    cautions = [] if COLUMN_ORDER in habits else _on_order(outside)
    if not own:
        options = _without_unread(outside[0], options)
        if _predicts_a_quantity(outside[0], options):
            return {
                **options,
                "task": "regression",
                "source": None,
                "current": None,
                "teachers": outside,
                "cautions": cautions,
            }
        try:
            options = _with_rule(_own_rule(outside[0], options), options)
        except UnknownRuleError:
            cautions.append(
                "The model's own predictions follow neither its likeliest class nor a threshold. "
                "The new model decides by its probabilities."
            )
    return {**options, "source": None, "current": None, "teachers": [*own, *outside], "cautions": cautions}


def outside_models(options: Mapping[str, Any]) -> list[Any]:
    """The classifiers and scores that a new model cannot hold."""
    given, current = as_list(options["source"]), as_list(options["current"])
    inherited = [
        model for each in given if isinstance(each, Outcome) and not current for model in each.teachers
    ]
    return [*(each for each in given if _folder(each) is None and is_classifier(each)), *current, *inherited]


def require_label_named(scenario: OwnScenario) -> None:
    """No source shows which column is the label, and one that passed for an input would give it away."""
    table, keys = scenario.target_raw.table, {class_key(name).casefold() for name in scenario.class_names}
    if table is None or scenario.data.has_labels(scenario.files.target):
        return
    if scenario.needs.step is not None or all(key in TRUTHS or key.isdigit() for key in keys):
        return
    for name in set(scenario.schema.of_kind("category")) - set(scenario.data.reading.keep):
        if set(categories(table, table.require(name))[1]) - {""} <= keys:
            raise InputError(
                f"The column '{name}' holds the model's classes. If they are the true ones, name it in "
                f"{setting('label')}; otherwise in {setting('ignore')} or {setting('keep')}"
            )


def _folder(given: Any) -> Path | None:
    """Of one of shiftlab's own models."""
    if isinstance(given, Outcome | SavedModel):
        return given.folder
    return absolute(given) if isinstance(given, str | os.PathLike) and is_model(absolute(given)) else None


def _scores(given: list[Any], options: Mapping[str, Any], habits: Mapping[str, Any]) -> list[Origin]:
    if not given:
        return []
    target = as_origin(options["target"], "target", options["id"])
    reading = Reading.of(options, habits)
    return [scores_of(each, target, reading) for each in given]


def _on_order(scores: list[Origin]) -> list[str]:
    orders = [each.order for each in scores if isinstance(each, Scores) and len(each.order) > 1]
    return [
        f"The model knows no names of columns, so the target's are taken in their order: {listed(order)}. "
        "It must have been fitted on the same order. Later rows are matched by these names."
        for order in orders[:1]
    ]


def _without_unread(scores: Origin, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Nothing shows here whether a column that the classifier does not take gives the label away."""
    if not isinstance(scores, Scores):
        return options
    named = {name for key in ("keep", "text", "categorical") for name in as_names(options[key])}
    return {**options, "ignore": [*as_names(options["ignore"]), *sorted(set(scores.unread) - named)]}


def _predicts_a_quantity(scores: Origin, options: Mapping[str, Any]) -> bool:
    if isinstance(scores, Scores):
        return not scores.classes
    if options["task"] not in (None, "auto"):
        return options["task"] == "regression"
    return holds_a_quantity(scores, ScoredData(options["id"], options["label"]))


def _own_rule(scores: Origin, options: Mapping[str, Any]) -> dict[str, Any]:
    positive = None if options["positive"] is None else str(options["positive"])
    data = ScoredData(options["id"], options["label"], positive)
    try:
        names = list(map(str, scores.classes)) if isinstance(scores, Scores) else scored_classes(scores, data)
        decision = own_decision(ScoreTable(scores, names, data))
    except InputError:
        return {}  # reading the scores beside the target will settle their classes, or name their fault
    if decision.positive is None:
        return {}
    flagged = names[decision.positive]
    if len(names) == 2 and positive is not None and folded(class_key(positive)) != folded(class_key(flagged)):
        return {"positive": positive, "threshold": 1 - decision.threshold}
    return {"positive": flagged, "threshold": decision.threshold}


def _with_rule(rule: Mapping[str, Any], options: Mapping[str, Any]) -> Mapping[str, Any]:
    """The old model's rule stands, but for what the user has asked anew."""
    positive, kept = options["positive"], rule.get("positive")
    is_other = positive is not None and folded(class_key(str(positive))) != folded(class_key(str(kept)))
    if is_other or options["objective"] != "accuracy":
        return options
    if any(options[name] is not None for name in RULES):
        return {**options, "positive": kept}
    return {**options, **rule}


def _trusts_code(settings: Sequence[str] | Mapping[str, Any]) -> bool:
    return (
        settings.get("trust_code") is True if isinstance(settings, Mapping) else "trust_code=true" in settings
    )


def _going_on(model: SavedModel, options: Mapping[str, Any]) -> dict[str, Any]:
    """The new model keeps the old one's inputs, and its label and rule unless the user names others."""
    if named := [name for name in OF_THE_INPUTS if _is_given(options[name])]:
        raise ValueError(f"A model reads its inputs as it was trained to; leave out {setting(named[0])}")
    if used := set(as_names(options["ignore"])) & set(model.step.needed_columns()):
        raise ValueError(f"The model reads the column '{min(used)}', so it cannot be ignored")
    label, rule, decision = model.label_column, {}, model.label.decision
    if decision.positive is not None:
        rule = {"positive": model.label.positive, "threshold": decision.threshold}
    with suppress(OSError, ValueError):  # a recall is better met anew than by the old threshold
        assert model.folder is not None
        stored = RunFolder(model.folder.parent).read_result()["settings"]
        label = label or stored["scenario"].get("label")
        rule = {name: stored["goal"][name] for name in ("objective", "positive", *RULES)}
    kept = {"label": options["label"] or label, "id": options["id"] or _id(model, options)}
    if isinstance(model.label, Quantity):
        kept |= {"task": "regression", "level": options["level"] or model.label.level}
    return {**_with_rule(rule, options), **kept}


def _is_given(option: Any) -> bool:
    return len(option) > 0 if isinstance(option, Sized) else bool(option)


def _id(model: SavedModel, options: Mapping[str, Any]) -> str | None:
    """The model's, if the target has it."""
    if model.id_column is None:
        return None
    origin = as_origin(options["target"], "target", model.id_column)
    reading = Reading.of(options, model.reading)
    first = next(raw_chunks(origin, model.step.needed_columns(), reading), None)
    has_it = first is not None and first.table is not None and first.table.column(model.id_column) is not None
    return model.id_column if has_it else None
