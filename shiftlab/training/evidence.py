"""What a run records of its worth beside its scores. docs/trust.md says how much each part tells."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from shiftlab.config.specs import MethodSpec, RunSpec
from shiftlab.datamodules.contract import HasEncoder, HasHeads
from shiftlab.datamodules.rows import UNLABELED, Rows, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.metrics import accuracy
from shiftlab.models.shares import class_shares
from shiftlab.training.learner import Fitted, Task, build_learner

if TYPE_CHECKING:
    from shiftlab.assessing.assessment import Assessment

SAMPLE_ROWS = 5000
DISTANCE_ROWS = 500
INSIDE_THE_SOURCE = 0.05
HARMED, COLLAPSED = "This model may be worse than not adapting", "Every row of the target is predicted as"


@dataclass
class Evidence:
    signals: dict[str, float] = field(default_factory=dict)
    class_shares: dict[str, list[float] | None] | None = None
    warnings: list[str] = field(default_factory=list)
    judgment: dict[str, Any] = field(default_factory=dict)
    """The `estimate` and the `assessment`, if there is one."""


def gather_evidence(
    spec: RunSpec,
    task: Task,
    fitted: Fitted,
    data: TrainingData,
    predicted: np.ndarray,
    assessment: "Assessment | None",
) -> Evidence:
    system, device, class_count = fitted.system, task.device, task.class_count
    shares = class_shares(predicted, class_count)
    # No signal here tracks accuracy. The cheap ones are still recorded, for earlier programs.
    everything, source_shares = spec.evidence == "all", None
    if system is not None:
        system.to(device)
    signals = _labeler_signals(system, _sample(data.target, SAMPLE_ROWS), device) if everything else {}
    if data.source is not None:
        source_shares = class_shares(data.source.labels, class_count)
    elif assessment is not None:
        source_shares = class_shares(assessment.reference.labels, class_count)
    if data.source is not None and spec.evidence:
        signals["class_share_shift"] = float(np.abs(shares - source_shares).sum() / 2)
        count = min(len(data.source), len(data.target), DISTANCE_ROWS)
        if count >= 4 and isinstance(system, HasEncoder):
            signals["a_distance"] = _a_distance(system, data.source, data.target, count, device)
        if everything and len(data.target) > 1:
            signals["reverse_validation_accuracy"] = _reverse_validation(data, predicted, spec.method, task)
    source = None if source_shares is None else source_shares.tolist()
    names, judgment = list(task.class_names), {}
    if assessment is not None:
        judgment = {"estimate": assessment.estimate._asdict(), "assessment": assessment.to_json(names)}
    one_is_allowed = task.goal.allowed is not None and task.goal.allowed.sum() == 1
    warnings = [] if one_is_allowed else _warnings(predicted, names, assessment)
    return Evidence(signals, {"predicted": shares.tolist(), "source": source}, warnings, judgment)


def _warnings(predicted: np.ndarray, names: list[str], assessment: "Assessment | None") -> list[str]:
    """Other class shares than the source's are no fault: the target may well have them."""
    if assessment is not None and assessment.harm:
        lost = assessment.gain
        reason = (
            f"it changed {assessment.signs.changed:.0%} of the predictions, with little reason in the data"
            if lost is None
            else f"on the labelled rows, the unadapted model is {-100 * lost.accuracy:.1f} points better"
        )
        return [f"{HARMED}: {reason}. Compare it with method=logistic."]
    plausible = assessment is not None and assessment.reference.distances[0] < INSIDE_THE_SOURCE
    if len(predicted) >= 20 and (predicted == predicted[0]).all() and not plausible:
        return [
            f"{COLLAPSED} '{names[predicted[0]]}'. "
            "Unless the target really is like that, the model has collapsed; check some predictions by hand."
        ]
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
