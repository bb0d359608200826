"""Numbers by which to choose among finished runs with no target label. More is better.

Each is computed from a run's stored outputs, so choosing needs no retraining and cannot see the truth.
"""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # it loads scipy.special at first use, so a plain report does not wait for it

from shiftlab.experiments.runs.folder import RunFolder

NEIGHBORHOOD_TEMPERATURE = 0.05


def information_maximization(target: np.ndarray) -> float:
    """H(mean p) - mean H(p) (Shi and Sha 2012), for logits (N, K)."""
    probabilities = scipy.special.softmax(target, 1)
    return float(
        scipy.special.entr(probabilities.mean(0)).sum() - scipy.special.entr(probabilities).sum(1).mean()
    )


def soft_neighborhood_density(target: np.ndarray) -> float:
    """The mean entropy of each row's softmax over its cosines to the others (Saito et al. 2021)."""
    points = scipy.special.softmax(target, 1)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    cosines = (points @ points.T)[~np.eye(len(points), dtype=bool)].reshape(len(points), -1)
    return (
        float(scipy.special.entr(scipy.special.softmax(cosines / NEIGHBORHOOD_TEMPERATURE, 1)).sum(1).mean())
        if cosines.size
        else 0.0
    )


def nuclear_norm(target: np.ndarray) -> float:
    """Of the probabilities (Cui et al. 2020), as a share of its largest value, sqrt(N min(N, K))."""
    return float(
        np.linalg.norm(scipy.special.softmax(target, 1), "nuc") / np.sqrt(len(target) * min(target.shape))
    )


def deep_embedded_validation(target: np.ndarray, source: np.ndarray, labels: np.ndarray) -> float:
    """1 - DEV's risk (You et al. 2019): the held-out source's error, weighted to resemble the target."""
    weights = _density_ratios(target, source)
    losses = weights * (source.argmax(1) != labels)
    # The weights' known mean of 1 serves as a control variate.
    slope = np.cov(losses, weights, bias=True)[0, 1] / max(weights.var(), 1e-12)
    return float(1 - (losses.mean() - slope * (weights.mean() - 1)))


def _density_ratios(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """p_target / p_source at each source row. Outputs stand in for features, which not every model has."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    probabilities = scipy.special.softmax(np.concatenate([source, target]), 1)
    # The sorted probabilities let a linear model see that one domain is less sure than the other.
    points = scale(np.hstack([probabilities, np.sort(probabilities, 1)]))
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    model.fit(points, np.arange(len(points)) >= len(source))
    return np.exp(model.decision_function(points[: len(source)]).clip(max=10))


@dataclass(frozen=True)
class Validator:
    title: str
    function: Callable[..., float] | None = None
    """Of the stored outputs. Without one, the run's metric of the validator's name stands."""
    rows_setting: str | None = None
    """The scenario's setting for the held-out rows that it needs."""

    @property
    def needs_source(self) -> bool:
        return self.rows_setting == "source_validation_rows"


VALIDATORS = {
    "target_validation_accuracy": Validator("accuracy on labelled target rows", None, "validation_rows"),
    "source_validation_accuracy": Validator("source validation", None, "source_validation_rows"),
    "dev": Validator("DEV", deep_embedded_validation, "source_validation_rows"),
    "information_maximization": Validator("information maximisation", information_maximization),
    "snd": Validator("SND", soft_neighborhood_density),
    "nuclear_norm": Validator("the nuclear norm", nuclear_norm),
}


def validate(name: str, folder: RunFolder, result: dict[str, Any]) -> float:
    validator = VALIDATORS[name]
    lacking = ValueError(
        f"{folder.path} has no held-out rows for {validator.title}; "
        f"run it with scenario.{validator.rows_setting} above 0"
    )
    if validator.function is None:
        if name not in result["metrics"]:
            raise lacking
        return float(result["metrics"][name])
    try:
        with np.load(folder.outputs) as stored:
            outputs = dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{folder.path} has no readable probabilities for {validator.title}. Either its method gives "
            "none, or the file is missing or damaged, and force=true redoes it"
        ) from error
    if validator.needs_source and "source" not in outputs:
        raise lacking
    held_out = (outputs["source"].astype(float), outputs["source_labels"]) if validator.needs_source else ()
    return validator.function(outputs["target"].astype(float), *held_out)
