"""Around the fine-tuning of a backbone: its frozen features, the committee's first labels, and its time."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy.special import log_softmax

from shiftlab.datamodules.rows import Block, Inputs
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.backbones import load_backbone
from shiftlab.models.networks import build_encoder
from shiftlab.specs.instantiate import instantiate
from shiftlab.specs.run import MethodSpec
from shiftlab.training.learner import Task

COMMITTEE_ROWS, TIMED_ROWS = 6000, 16


def frozen_features(backbone: str, task: Task) -> Callable[[Inputs], np.ndarray]:
    def features(pixels: Inputs) -> np.ndarray:
        if not pixels.shape[0]:
            return np.zeros((0, 0), np.float32)
        with _autocast(task):
            network, _ = load_backbone(backbone, pixels.shape[1])
            return inference.scores(network, pixels, task.device).float().numpy()

    return features


def frozen_view(data: TrainingData, features: Callable[[Inputs], np.ndarray]) -> TrainingData:
    assert data.source is not None
    source, target = (replace(rows, inputs=features(rows.inputs)) for rows in (data.source, data.target))
    return TrainingData(source, target, described=(Block("embedding", target.inputs.shape[1]),))


def committee_scores(frozen: TrainingData, task: Task) -> np.ndarray:
    """Logits (target rows, 1, classes), as from a teacher."""
    from shiftlab.training.committee.embeddings import fit_embeddings
    from shiftlab.training.committee.learner import sample_of

    assert frozen.source is not None
    verdict = fit_embeddings(frozen.source, sample_of(frozen.target, COMMITTEE_ROWS), task)
    return log_softmax(inference.scores(verdict.network, frozen.target.inputs).numpy(), 1)[:, None]


def expected_seconds(method: MethodSpec, data: TrainingData, task: Task, frozen_too: bool) -> float:
    """From the time of one small batch, and the number of images that the schedule trains on and reads."""
    encoder, _ = build_encoder(instantiate(method.node["system"]["encoder"]), data.input_shape)
    pixels = torch.zeros(TIMED_ROWS, *data.input_shape, dtype=torch.uint8, device=task.device)
    encoder.to(task.device)
    for _ in range(2):  # the first pass warms up
        started = time.perf_counter()
        with _autocast(task):
            total = encoder(pixels).sum()
        total.item()  # waits for a GPU
        forward = time.perf_counter() - started
        total.backward()
        total.clone().item()
        whole = time.perf_counter() - started
    schedule, callbacks = method.node["datamodule"], method.node["callbacks"]
    rows = sum(part["rows"] for part in schedule["batches"].values() if part["pools"] != ["labeled"])
    trained = rows * (schedule["pretrain_iterations"] + method.steps * schedule["iterations"])
    samples = [
        callbacks.get("labeler", {}).get("most_candidates", 0),
        callbacks.get("statistics", {}).get("rows", 0),
    ]
    read = (method.steps + 1) * sum(min(each, len(data.target)) for each in samples)
    read += 3 * len(data.target) + frozen_too * (len(data.source or ()) + len(data.target))
    return (trained * whole + read * forward) / TIMED_ROWS


def _autocast(task: Task) -> torch.autocast:
    return torch.autocast(torch.device(task.device).type, torch.bfloat16, task.precision == "bf16-mixed")
