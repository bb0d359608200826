"""What can be said of a run without target labels. docs/results.md measures how much each signal says."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from shiftlab.config.specs import MethodSpec, RunSpec
from shiftlab.datamodules.contract import HasEncoder, HasHeads
from shiftlab.datamodules.rows import UNLABELED, Rows, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.metrics import accuracy
from shiftlab.training.learner import Fitted, Task, build_learner

SAMPLE_ROWS = 5000
DISTANCE_ROWS = 500


@dataclass
class Evidence:
    signals: dict[str, float] = field(default_factory=dict)
    class_shares: dict[str, list[float] | None] | None = None
    warnings: list[str] = field(default_factory=list)


def gather_evidence(
    spec: RunSpec,
    task: Task,
    fitted: Fitted,
    data: TrainingData,
    predicted: np.ndarray,
) -> Evidence:
    system, device, class_count = fitted.system, task.device, task.class_count
    shares = np.bincount(predicted, minlength=class_count) / len(predicted)
    # The labellers' signals and reverse validation did not track accuracy, so they come only on request.
    everything, source_shares = spec.evidence == "all", None
    if system is not None:
        system.to(device)
    signals = _labeler_signals(system, _sample(data.target, SAMPLE_ROWS), device) if everything else {}
    if data.source is not None:
        source_shares = np.bincount(data.source.labels, minlength=class_count) / len(data.source)
        signals["class_share_shift"] = float(np.abs(shares - source_shares).sum() / 2)
        count = min(len(data.source), len(data.target), DISTANCE_ROWS)
        if count >= 4 and isinstance(system, HasEncoder):
            signals["a_distance"] = _a_distance(system, data.source, data.target, count, device)
        if everything and len(data.target) > 1:
            signals["reverse_validation_accuracy"] = _reverse_validation(data, predicted, spec.method, task)
    warnings = collapse_warnings(shares, source_shares, len(predicted), list(task.class_names))
    source = None if source_shares is None else source_shares.tolist()
    return Evidence(signals, {"predicted": shares.tolist(), "source": source}, warnings)


def collapse_warnings(
    shares: np.ndarray, source_shares: np.ndarray | None, rows: int, names: list[str]
) -> list[str]:
    expected = np.full(len(names), 1 / len(names)) if source_shares is None else source_shares
    advice = "Unless the target really is like that, the model has collapsed; check some predictions by hand."
    top = int(np.argmax(shares - expected))
    if rows >= 20 and (shares[top] - expected[top] > 0.3 or shares[top] == 1):
        return [
            f"{shares[top]:.0%} of the target is predicted as '{names[top]}', "
            f"against {expected[top]:.0%} expected. {advice}"
        ]
    if len(lost := np.flatnonzero((shares == 0) & (expected * rows >= 10))):
        return [f"{len(lost)} classes, such as '{names[lost[0]]}', are never predicted. {advice}"]
    return []


def _sample(rows: Rows, most: int) -> Any:
    return rows.inputs[spread(len(rows), most)]


def _labeler_signals(system: Any, inputs: Any, device: str) -> dict[str, float]:
    if not hasattr(system, "pseudo_label"):
        return {}

    def agree(rows: torch.Tensor) -> torch.Tensor:
        first, second, *_ = system.heads(rows).values()
        return first.argmax(1) == second.argmax(1)

    with inference.evaluating(system):
        found = {"labeler_coverage": inference.apply(system.pseudo_label, inputs, device) != UNLABELED}
        if isinstance(system, HasHeads):
            found["labeler_agreement"] = inference.apply(agree, inputs, device)
    return {name: flags.double().mean().item() for name, flags in found.items()}


def _a_distance(system: Any, source: Rows, target: Rows, count: int, device: str) -> float:
    from shiftlab.callbacks.domain_gap import proxy_a_distance

    with inference.evaluating(system):
        features = [
            inference.apply(system.encode, _sample(rows, count), device).numpy() for rows in (source, target)
        ]
    return proxy_a_distance(*features)


def _reverse_validation(data: TrainingData, predicted: np.ndarray, method: MethodSpec, task: Task) -> float:
    """Zhong et al. 2010: train the method back from the predicted target, and score it on the source."""
    assert data.source is not None
    hidden_source = replace(data.source, labels=np.full(len(data.source), UNLABELED))
    reverse = TrainingData(replace(data.target, labels=predicted), hidden_source, described=data.described)
    scored = data.source.take(spread(len(data.source), SAMPLE_ROWS))
    return accuracy(build_learner(method).fit(reverse, task).predictor.scores(scored.inputs), scored.labels)
