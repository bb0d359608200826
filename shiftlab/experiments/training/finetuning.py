"""Around the fine-tuning of a backbone: its frozen features, the committee's first labels, and its time."""

import time
from dataclasses import replace

import numpy as np
import torch
from scipy.special import log_softmax
from torch import nn

from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Block, Rows, spread
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.experiments.specs.run import DEFAULT_METHOD, MethodSpec, plain_method
from shiftlab.experiments.training.goal import moved
from shiftlab.experiments.training.learner import Task, build_learner
from shiftlab.models import inference
from shiftlab.models.networks import build_encoder
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.pretrained.backbones import Backbone

COMMITTEE_ROWS, TIMED_ROWS = 6000, 16
CHANGE_COST = 1000.0
"""As scikit-learn's C, for features of unit spread."""


def frozen_split(split: Split, backbone: str, task: Task) -> Split:
    """The same rows as the backbone's features, for a scenario that has no frozen form of its own."""
    data = split.training
    assert data.source is not None
    network, _ = Backbone(backbone, data.input_shape[0]).loaded()

    def frozen(rows: Rows) -> Rows:
        with _autocast(task):
            features = (
                inference.scores(network, rows.inputs, task.device).float().numpy() if len(rows) else None
            )
        return replace(rows, inputs=np.zeros((0, 0), np.float32) if features is None else features)

    target = frozen(data.target)
    training = TrainingData(
        frozen(data.source), target, described=(Block("embedding", target.inputs.shape[1]),)
    )
    return replace(split, training=training, truth=replace(split.truth, test=frozen(split.truth.test)))


def committee_scores(frozen: TrainingData, task: Task) -> np.ndarray:
    """Logits (target rows, 1, classes), as from a teacher."""
    committee = (
        build_learner(MethodSpec.parse(plain_method(DEFAULT_METHOD)))
        .fit(frozen, replace(task, journal=None))
        .predictor
    )
    scores = moved(committee, task.goal.offset(committee, frozen)).scores(frozen.target.inputs)
    return log_softmax(scores, 1)[:, None]


def reconciled(predictor: Predictor, data: TrainingData, device: str) -> Predictor:
    """The last layer is fitted to the product of the network's and the committee's probabilities.

    The network then overrules the committee only where it is the surer one, however short its training was.
    """
    assert isinstance(predictor, NetworkPredictor)
    assert data.teacher_scores is not None
    last, sample, seen = list(predictor.network.modules())[-1], spread(len(data.target), COMMITTEE_ROWS), []
    assert isinstance(last, nn.Linear)
    with last.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].cpu())):
        own = inference.scores(predictor.network, data.target.take(sample).inputs, device)
    wanted = (own + torch.as_tensor(data.teacher_scores[sample, 0])).softmax(1)
    labels = torch.as_tensor(data.target.labels[sample])
    wanted[labels >= 0] = nn.functional.one_hot(labels[labels >= 0], wanted.shape[1]).to(wanted)
    features = nn.functional.pad(torch.cat(seen), (0, 1), value=1)
    change = torch.zeros(wanted.shape[1], features.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")
    stiffness = features[:, :-1].var(0, correction=0).sum() / (2 * CHANGE_COST)

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        misfit = nn.functional.cross_entropy(own + features @ change.T, wanted, reduction="sum")
        (
            total := misfit + stiffness * change[:, :-1].square().sum() + 1e-3 * change.square().sum()
        ).backward()
        return total

    optimizer.step(loss)
    last.weight.data += change.data[:, :-1].to(last.weight)
    last.bias.data += change.data[:, -1].to(last.bias)
    return predictor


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
    steps = method.steps + schedule.get("pretrain_steps", 0)
    trained = rows * (schedule["pretrain_iterations"] + steps * schedule["iterations"])
    samples = [
        callbacks.get("labeler", {}).get("most_candidates", 0),
        callbacks.get("statistics", {}).get("rows", 0),
    ]
    read = (method.steps + 1) * sum(min(each, len(data.target)) for each in samples)
    read += 3 * len(data.target) + frozen_too * (len(data.source or ()) + len(data.target))
    return (trained * whole + read * forward) / TIMED_ROWS


def _autocast(task: Task) -> torch.autocast:
    return torch.autocast(torch.device(task.device).type, torch.bfloat16, task.precision == "bf16-mixed")
