"""Losses, with their equations and shapes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu

# The 19 kernels of Bousmalis et al. 2016.
MMD_VARIANCES = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 5, 10, 15, 20, 25, 30, 35, 100, 1e3, 1e4, 1e5, 1e6)


def weight_constraint(first: Tensor, second: Tensor, rows: int | None = None) -> Tensor:
    """|W1^T W2| of ATDA's Eq. 1, for two weights of shape (units, features).

    The paper leaves the norm open. As in the authors' code, this sums the absolute entries of the
    features x features product and divides by the number of features. That is a mean over the product's
    rows, so a sample of `rows` of them estimates it without bias.
    """
    if rows is not None and rows < first.shape[1]:
        first = first[:, torch.randperm(first.shape[1], device=first.device)[:rows]]
    return (first.T @ second).abs().sum() / first.shape[1]


def first_weight(head: nn.Module) -> Tensor:
    """The weight of the first fully connected layer, which the constraint acts on."""
    for layer in head.modules():
        if isinstance(layer, nn.Linear):
            return layer.weight
    raise ValueError(
        "The weight constraint needs a head with an nn.Linear; or use ablation=no_weight_constraint"
    )


def squared_mmd(first: Tensor, second: Tensor, variances: Sequence[float] = MMD_VARIANCES) -> Tensor:
    """The biased estimate for rows (N, D) and (M, D), with k(x, y) = sum_v exp(-|x - y|^2 / 2v)."""
    with torch.autocast(first.device.type, enabled=False):
        rows = torch.cat([first, second]).float()
        products = rows @ rows.T
        # Norms from the diagonal make a row's distance to itself exactly 0, which the narrow kernels need.
        distances = relu(products.diagonal()[:, None] + products.diagonal() - 2 * products)
        # The floor keeps exp away from denormal numbers, which are slow.
        kernel = (distances / (-2 * rows.new_tensor(variances))[:, None, None]).clamp(min=-40).exp().sum(0)
        signs = torch.cat(
            [rows.new_full([len(first)], 1 / len(first)), rows.new_full([len(second)], -1 / len(second))]
        )
        return signs @ kernel @ signs


def scale_invariant_error(found: Tensor, wanted: Tensor) -> Tensor:
    """DSN's |d|^2 / k - (sum d)^2 / k^2, for the k differences d of each image (N, C, H, W)."""
    return (found - wanted).var((1, 2, 3), correction=0).mean()


def subspace_overlap(private: Tensor, shared: Tensor) -> Tensor:
    """DSN's difference loss for codes (N, D): the mean square of P^T S, after centring and unit length."""
    private, shared = (normalize(code - code.mean(0), dim=1) for code in (private, shared))
    return (private.T @ shared).square().mean()


def nearest_triplet(similarities: Tensor, same_class: Tensor, margin: float) -> Tensor:
    """[s(nearest of another class) - s(nearest of its class) + margin]+ for each row of cosines (N, M).

    It is 0 for a row that lacks either neighbour.
    """
    other_class = ~same_class
    positive, negative = (similarities.masked_fill(~mask, -2).amax(1) for mask in (same_class, other_class))
    return relu(negative - positive + margin) * (same_class.any(1) & other_class.any(1))


def gaussian_divergence(
    mean: Tensor, log_variance: Tensor, prior_mean: Tensor, prior_log_variance: Tensor
) -> Tensor:
    """KL(q || p) of diagonal Gaussians, summed over the last dimension."""
    log_ratio = log_variance - prior_log_variance
    distance = (mean - prior_mean).square() / prior_log_variance.exp()
    return (log_ratio.exp() + distance - 1 - log_ratio).sum(-1) / 2
