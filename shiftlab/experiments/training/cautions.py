"""What a run finds amiss in its data and its model, and the A-distance of its features."""

from typing import Any

import numpy as np

from shiftlab.assessment.record import Assessment
from shiftlab.data.errors import Finding
from shiftlab.data.rows import spread
from shiftlab.datamodules.contract import HasEncoder
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.experiments.training.learner import Task
from shiftlab.models import inference

DISTANCE_ROWS, FEWEST_ROWS = 500, 20


def data_findings(scenario: Scenario, split: Split) -> list[Finding]:
    """The gravest first."""
    if not split.repeated_count:
        return scenario.findings()
    overlap = (
        f"{split.repeated_count:,} of the target's rows are also in the source. "
        "They are left out of every score and estimate."
    )
    return [Finding(overlap, quotes_data=False), *scenario.findings()]


def without_data(findings: list[Finding]) -> list[Finding]:
    """For a private run."""
    kept = [each for each in findings if not each.quotes_data]
    withheld = "Some warnings may quote your data, and are left out. A run that is not private shows them."
    return kept if len(kept) == len(findings) else [*kept, Finding(withheld, quotes_data=False)]


def model_findings(predicted: np.ndarray, task: Task, found: Assessment | None) -> list[Finding]:
    """Other class shares than the source's are no fault: the target may well have them."""
    if task.goal.allowed is not None and task.goal.allowed.sum() == 1:
        return []
    if found is not None and found.harm and found.gain is not None:
        other, advice = (
            ("the model in use", "Keep that one.")
            if not found.has_source
            else ("the unadapted model", "Compare it with method=logistic.")
        )
        text = (
            f"This model may be worse than not adapting: on the labelled rows, {other} is "
            f"{-100 * found.gain.accuracy:.1f} points better. {advice}"
        )
        return [Finding(text, quotes_data=False)]
    plausible = found is not None and found.shift in ("none", "shares")
    if len(predicted) >= FEWEST_ROWS and (predicted == predicted[0]).all() and not plausible:
        text = (
            f"Every row of the target is predicted as '{task.label.names[predicted[0]]}'. "
            "Unless the target really is like that, the model has collapsed; check some predictions by hand."
        )
        return [Finding(text, quotes_data=False)]
    return []


def a_distance(system: Any, data: TrainingData, device: str) -> dict[str, float]:
    """As a metric, if the model has features and both domains have rows enough."""
    count = min(len(data.source or ()), len(data.target), DISTANCE_ROWS)
    if data.source is None or count < 4 or not isinstance(system, HasEncoder):
        return {}
    from shiftlab.callbacks.domain_gap import proxy_a_distance  # it brings Lightning

    network: Any = system
    with inference.evaluating(network.to(device)):
        samples = (rows.inputs[spread(len(rows), count)] for rows in (data.source, data.target))
        return {
            "a_distance": proxy_a_distance(
                *(inference.apply(system.encode, each, device).numpy() for each in samples)
            )
        }
