"""Losses, with their equations and shapes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, relu

# The 19 kernels of Bousmalis et al. 2016.
MMD_VARIANCES = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 5, 10, 15, 20, 25, 30, 35, 100, 1e3, 1e4, 1e5, 1e6)
SCALED_KERNELS = (1, 2, 4, 8, 16)
JOINT_BANDWIDTHS, PROBABILITY_BANDWIDTH = (0.25, 0.5, 1, 2, 4), 1.68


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
        distances = _squared_distances(torch.cat([first, second]).float())
        # The floor keeps exp away from denormal numbers, which are slow.
        kernel = (distances / (-2 * distances.new_tensor(variances))[:, None, None]).clamp(min=-40).exp()
        signs = torch.cat(
            [kernel.new_full([len(first)], 1 / len(first)), kernel.new_full([len(second)], -1 / len(second))]
        )
        return signs @ kernel.sum(0) @ signs


def scaled_mmd(first: Tensor, second: Tensor) -> Tensor:
    """The unbiased estimate, with k(x, y) = sum_f exp(-f |x - y|^2 / m), for the batch's mean square m.

    The kernels follow the data's scale, as in Long et al. 2015, so shrinking the features gains nothing.
    """
    if min(len(first), len(second)) < 2:
        return first.new_zeros(())
    with torch.autocast(first.device.type, enabled=False):
        distances = _squared_distances(torch.cat([first, second]).float())
        relative = distances / distances.mean().clamp(min=1e-12)
        kernel = (-relative * relative.new_tensor(SCALED_KERNELS)[:, None, None]).clamp(min=-40).exp().sum(0)
        return _unbiased_mmd(kernel, len(first))


def joint_mmd(features: Tensor, probabilities: Tensor, source_rows: int) -> Tensor:
    """JAN's unbiased estimate, for the product of two layers' kernels. The source's rows come first.

    As in the authors' code, five bandwidths follow the features' scale, and the probabilities' is fixed.
    """
    if min(source_rows, len(features) - source_rows) < 2:
        return features.new_zeros(())
    with torch.autocast(features.device.type, enabled=False):
        distances = _squared_distances(features.float())
        scale = _off_diagonal_mean(distances.detach()).clamp(min=1e-12)
        bandwidths = scale * distances.new_tensor(JOINT_BANDWIDTHS)[:, None, None]
        of_features = (-distances / bandwidths).clamp(min=-40).exp().sum(0)
        of_classes = (-_squared_distances(probabilities.float()) / PROBABILITY_BANDWIDTH).exp()
        return _unbiased_mmd(of_features * of_classes, source_rows)


def _unbiased_mmd(kernel: Tensor, count: int) -> Tensor:
    """Between the first `count` rows and the others."""
    within = _off_diagonal_mean(kernel[:count, :count]) + _off_diagonal_mean(kernel[count:, count:])
    return within - 2 * kernel[:count, count:].mean()


def _squared_distances(rows: Tensor) -> Tensor:
    products = rows @ rows.T
    # Norms from the diagonal make a row's distance to itself exactly 0, which the narrow kernels need.
    return relu(products.diagonal()[:, None] + products.diagonal() - 2 * products)


def _off_diagonal_mean(square: Tensor) -> Tensor:
    return (square.sum() - square.trace()) / (len(square) * (len(square) - 1))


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


def covariance_distance(source: Tensor, target: Tensor) -> Tensor:
    """Deep CORAL's |C_s - C_t|^2 / 4D^2, for features (N, D) and (M, D). One row has no spread."""
    with torch.autocast(source.device.type, enabled=False):
        first, second = (each.float().T.cov(correction=int(len(each) > 1)) for each in (source, target))
        return (first - second).square().mean() / 4


def entropy(logits: Tensor) -> Tensor:
    """H(softmax) of each row of logits (N, K)."""
    log_probabilities = logits.float().log_softmax(1)
    return -(log_probabilities.exp() * log_probabilities).sum(1)


def certainty_weights(logits: Tensor) -> Tensor:
    """1 + exp(-H) for each row, scaled to a mean of 1. No gradient passes."""
    weights = 1 + (-entropy(logits.detach())).exp()
    return weights / weights.mean()


def class_confusion(logits: Tensor, temperature: float) -> Tensor:
    """MCC's mean off-diagonal mass of the row-normalised P^T W P, for logits (N, K) at a temperature."""
    with torch.autocast(logits.device.type, enabled=False):
        softened = logits.float() / temperature
        probabilities = softened.softmax(1)
        confusion = (probabilities.T * certainty_weights(softened)) @ probabilities
        return 1 - (confusion.diagonal() / confusion.sum(1).clamp(min=1e-12)).mean()


def avoidance(logits: Tensor, classes: Tensor) -> Tensor:
    """MDD's mean of -log(1 - p) for each row's class, from logits (N, K), in a form that stays finite."""
    logits = logits.float()
    others = logits.scatter(1, classes[:, None], -torch.inf)
    return (logits.logsumexp(1) - others.logsumexp(1)).mean()


def information(logits: Tensor) -> Tensor:
    """H(mean p) - mean H(p) for logits (N, K): high where each row is sure and the classes are even."""
    return entropy(logits.float().log_softmax(1).logsumexp(0, keepdim=True))[0] - entropy(logits).mean()


def consistency(strong: Tensor, weak: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """FixMatch's mean of 1[max p_weak >= threshold] CE(strong, argmax p_weak), and the share that counts."""
    confidence, labels = weak.detach().float().softmax(1).max(1)
    accepted = (confidence >= threshold).float()
    return (cross_entropy(strong, labels, reduction="none") * accepted).mean(), accepted.mean()
