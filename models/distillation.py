"""The label sets of generalised distillation, and how they are mixed."""

import itertools

import torch
from torch import Tensor

SMALLEST_SUM = 1e-9


def hard_labels(labels: Tensor, class_count: int) -> Tensor:
    """One-hot rows (N, K). An unlabelled row gets the paper's all-zero "fake label"."""
    return (labels[:, None] == torch.arange(class_count, device=labels.device)).double()


def label_sets(labels: Tensor, teacher_scores: Tensor, temperature: float) -> Tensor:
    """S (N, 1 + teachers, K): the hard labels, then each teacher's softmax(scores / T) of Eq. 2."""
    soft = (teacher_scores.double() / temperature).softmax(2)
    return torch.cat([hard_labels(labels, teacher_scores.shape[2])[:, None], soft], 1)


def imitation_step(imitation: Tensor, left_out: Tensor, hard: Tensor, iteration: int) -> Tensor:
    """One pass of Algorithm 2, for weights (M,), leave-one-out predictions (N, M, K) and hard labels (N, K).

    Unlabelled rows stay in the gradient, as in Eq. 12. The paper's prose drops them, which works far worse.
    """
    probabilities = torch.einsum("m,nmk->nk", imitation, left_out).softmax(1)
    gradient = torch.einsum("nmk,nk->m", left_out, probabilities - hard) / len(hard)
    moved = imitation - (gradient + imitation) / iteration
    # Dividing by the sum is no projection. Terms of both signs can cancel, so that the weights explode, or
    # give the true labels a negative weight, so the student learns their opposite. The step then goes to
    # the labelled rows' share, which is about where the algorithm ends when it works.
    if moved.sum().abs() <= SMALLEST_SUM or (moved * moved.sum() < 0).any():
        share = hard.sum() / len(hard)
        moved = torch.cat([share[None], (1 - share).expand(len(imitation) - 1)])
    return moved / moved.sum()


def imitation_parameters(left_out: Tensor, hard: Tensor, iterations: int) -> Tensor:
    """Algorithm 2: the weight of the hard labels, then of each teacher. They sum to 1."""
    imitation = left_out.new_full((left_out.shape[1],), 1 / left_out.shape[1])
    for iteration in range(1, iterations + 1):
        imitation = imitation_step(imitation, left_out, hard, iteration)
    return imitation


def lead_over_chance(teacher_scores: Tensor, labels: Tensor) -> Tensor:
    """Each teacher's accuracy on the labelled rows, less chance. Without labels, all are equal."""
    right = (teacher_scores.argmax(2) == labels[:, None]).sum(0).double()
    return (right / (labels >= 0).sum().clamp_min(1) - 1 / teacher_scores.shape[2]).clamp_min(1e-3)


def simplex_grid(size: int, divisions: int) -> Tensor:
    """Every `size` multiples of 1 / divisions that sum to 1, as rows."""
    cuts = torch.tensor(list(itertools.combinations_with_replacement(range(divisions + 1), size - 1)))
    return (
        torch.nn.functional.pad(torch.nn.functional.pad(cuts, (1, 0)), (0, 1), value=divisions)
        .diff()
        .double()
        / divisions
    )


def balance(logits: Tensor, prior: Tensor, strength: float, iterations: int = 30) -> Tensor:
    """Probabilities (N, K) whose class shares are pulled towards the prior by Sinkhorn iterations.

    At strength 1 the shares equal the prior, and at 0 nothing changes. In between, this is unbalanced
    optimal transport (Chizat et al. 2018), which gives way where the rows clearly disagree with the prior.
    """
    shift = torch.zeros_like(prior)
    for _ in range(iterations):
        shares = (logits + shift).softmax(1).mean(0).clamp_min(1e-300)
        shift = strength * (shift + prior.log() - shares.log())
    return (logits + shift).softmax(1)
