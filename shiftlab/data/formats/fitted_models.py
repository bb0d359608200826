"""What a user's fitted classifier says of its columns and its threshold, in each library's own way."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

MADE_UP_NAME = r"(Column_|x|f)?\d+"
"""What LightGBM, scikit-learn, XGBoost and CatBoost call the columns of an array."""


@dataclass(frozen=True)
class Categories:
    """Of one column."""

    values: list[Any] | None
    """None if the model keeps only their hashes, as CatBoost does."""
    dtype: Literal["category", "object"] | None = None
    """That which the column must have."""


def column_names(model: Any) -> list[str] | None:
    """None if it was fitted on an array."""
    for each in _nested(model, step=0):
        for attribute in ("feature_names_in_", "feature_name_", "feature_names_"):
            if (names := getattr(each, attribute, None)) is not None and len(names):
                return list(map(str, names))
    return None


def are_made_up(names: list[str]) -> bool:
    return all(re.fullmatch(MADE_UP_NAME, name) for name in names)


def declared_threshold(model: Any) -> tuple[Any, float] | None:
    """The class that it flags, and the probability from which it does."""
    for each in _nested(model, step=-1):
        threshold = getattr(each, "best_threshold_", getattr(each, "threshold", None))
        if isinstance(threshold, int | float | np.floating) and hasattr(each, "response_method"):
            if each.response_method == "decision_function":
                return None
            # The tuned one takes its positive class from its scorer, and shows it nowhere.
            return getattr(each, "pos_label", None), float(threshold)
        if hasattr(each, "get_probability_threshold") and len(each.classes_) == 2:
            threshold = each.get_probability_threshold()
            return None if threshold == 0.5 else (each.classes_[1], threshold)
    return None


def known_categories(model: Any, names: list[str]) -> dict[str, Categories]:
    """By the names of its columns."""
    found: dict[str, Categories] = {}
    for part, own in _parts(model, names, set()):
        if len(getattr(part, "categories_", ())) == len(own) > 0:
            for name, values in zip(own, part.categories_, strict=True):
                found[name] = Categories(list(values), "object" if values.dtype == object else None)
    for part in _nested(model, step=0):
        if hasattr(part, "get_cat_feature_indices"):
            found |= {names[at]: Categories(None) for at in part.get_cat_feature_indices()}
        elif hasattr(part, "booster_"):
            found |= _of_lightgbm(part.booster_, names)
        elif hasattr(part, "get_booster"):
            found |= _of_xgboost(part.get_booster(), names)
    return found


def _of_lightgbm(booster: Any, names: list[str]) -> dict[str, Categories]:
    """It lists the values of every Categorical, but the positions of the unordered ones alone."""
    values = booster.pandas_categorical or []
    positions = sorted(booster.params.get("categorical_column", []))
    if len(positions) != len(values):
        return {}
    return {names[at]: Categories(own, "category") for at, own in zip(positions, values, strict=True)}


def _of_xgboost(booster: Any, names: list[str]) -> dict[str, Categories]:
    """Before version 3.1, it keeps no categories, and takes a frame's codes as they are."""
    if "c" not in (booster.feature_types or ()) or not hasattr(booster, "get_categories"):
        return {}
    stored = booster.get_categories(export_to_arrow=True).to_arrow() or ()
    return {
        name: Categories(values.to_pylist(), "category")
        for name, (_, values) in zip(names, stored, strict=False)
        if values is not None
    }


def _nested(model: Any, step: int) -> Iterator[Any]:
    """The model, and what it wraps. Of a Pipeline, that is the first `step` or the last."""
    while model is not None:
        yield model
        held = vars(model) if hasattr(model, "__dict__") else {}
        if "steps" in held:
            steps = [each for _, each in model.steps if hasattr(each, "fit")]
            model = steps[step] if steps else None
        elif "calibrated_classifiers_" in held:
            model = model.calibrated_classifiers_[0].estimator if step == 0 else None
        elif "named_estimators_" in held:
            model = model.estimators_[0] if step == 0 else None
        elif "estimators_" in held:
            model = None
        else:
            wrapped = (held[name] for name in ("best_estimator_", "estimator_", "estimator") if name in held)
            model = next(wrapped, None)


def _parts(held: Any, names: list[str], seen: set[int]) -> Iterator[tuple[Any, list[str]]]:
    """Every estimator inside, with the names of the columns that reach it."""
    if id(held) in seen:
        return
    seen.add(id(held))
    inner: list[Any] = []
    if isinstance(held, list | tuple):
        inner = list(held)
    elif hasattr(held, "__dict__") and (hasattr(held, "transform") or hasattr(held, "predict_proba")):
        own = getattr(held, "feature_names_in_", None)
        names = names if own is None else list(map(str, own))
        yield held, names
        inner = list(vars(held).values())
    for each in inner:
        yield from _parts(each, names, seen)
