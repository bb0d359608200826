"""Losses, with their equations and shapes."""

from torch import Tensor, nn


def weight_constraint(first: Tensor, second: Tensor) -> Tensor:
    """|W1^T W2| of ATDA's Eq. 1, for two weights of shape (units, features).

    The paper leaves the norm open. As in the authors' code, this sums the absolute entries of the
    features x features product and divides by the number of features.
    """
    return (first.T @ second).abs().sum() / first.shape[1]


def first_weight(head: nn.Module) -> Tensor:
    """The weight of the first fully connected layer, which the constraint acts on."""
    for layer in head.modules():
        if isinstance(layer, nn.Linear):
            return layer.weight
    raise ValueError(
        "The weight constraint needs a head with an nn.Linear; or use ablation=no_weight_constraint"
    )
