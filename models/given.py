"""Networks that a user hands to a method, as modules or as the factories that configs name."""

import copy
from collections.abc import Sequence

from torch import nn

from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head


def given_encoder(
    encoder: nn.Module | EncoderFactory, input_shape: Sequence[int] | None
) -> tuple[nn.Module, int | None]:
    """With the width of its output, if it was built here."""
    if isinstance(encoder, nn.Module):
        return encoder, None
    if input_shape is None:
        raise ValueError("Give the encoder as an nn.Module, or give `input_shape` for its factory")
    return build_encoder(encoder, input_shape)


def given_head(head: nn.Module | HeadFactory, width: int | None, class_count: int | None) -> nn.Module:
    if isinstance(head, nn.Module):
        return head
    if width is None or class_count is None:
        raise ValueError(
            "Give the head as an nn.Module, or give factories for all networks, and `class_count`"
        )
    return build_head(head, width, class_count)


def fresh_copy(head: nn.Module | HeadFactory) -> nn.Module | HeadFactory:
    """With new first weights. A factory makes such a copy at each call."""
    if not isinstance(head, nn.Module):
        return head
    twin = copy.deepcopy(head)
    for layer in twin.modules():
        if hasattr(layer, "reset_parameters"):
            layer.reset_parameters()  # type: ignore[operator]
    return twin
