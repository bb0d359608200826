"""Encoder and head factories, sized from the data."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch
from torch import nn

from shiftlab.models.description import build
from shiftlab.models.layers import LogCounts, Pixels, SparseLinear, UnitLength

EncoderFactory: TypeAlias = Callable[..., nn.Module]
"""Called with `input_shape`; the module maps a batch of rows to (N, width)."""
HeadFactory: TypeAlias = Callable[..., nn.Module]
"""Called with `width` and `class_count`; the module maps (N, width) to class scores."""

ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid}


def encoder(
    input_shape: Sequence[int],
    convolutions: Sequence[int] = (),
    units: Sequence[int] = (),
    activation: str = "relu",
    batch_norm: bool = False,
    normalize_every_convolution: bool = False,
    input_dropout: float = 0.0,
    sparse_inputs: bool = False,
    pixel_mean: float = 0.0,
    log_counts: bool = False,
    unit_length: bool = False,
) -> nn.Sequential:
    """Input scaling, then 5 x 5 convolutions with pooling, then fully connected layers.

    Batch normalisation follows the last convolution (the paper's Figure 6) and each fully connected layer.
    """
    if activation not in ACTIVATIONS:
        raise ValueError(f"Unknown activation '{activation}'; choose from {', '.join(ACTIVATIONS)}")
    if sparse_inputs:
        if len(input_shape) != 1 or convolutions or unit_length or not units:
            raise ValueError("sparse_inputs needs flat rows and units, and no convolutions or unit_length")
        _, *rest = _dense(input_shape[0], units, ACTIVATIONS[activation], batch_norm, 0.0)
        return nn.Sequential(SparseLinear(input_shape[0], units[0], log_counts, _rate(input_dropout)), *rest)
    layers: list[nn.Module] = [Pixels(pixel_mean)] if len(input_shape) == 3 else []
    if log_counts:
        layers.append(LogCounts())
    layers += _dropout(input_dropout)
    *sides, channels = input_shape
    for position, filters in enumerate(_sizes(convolutions), 1):
        sides = [(side - 4) // 2 for side in sides]
        if len(sides) != 2 or min(sides) < 1:
            raise ValueError(f"{len(convolutions)} convolutions do not fit inputs of {tuple(input_shape)}")
        layers.append(nn.Conv2d(channels, filters, 5))
        if batch_norm and (normalize_every_convolution or position == len(convolutions)):
            layers.append(nn.BatchNorm2d(filters))
        # Pooling first gives the same values for a quarter of the activation's work.
        layers += [nn.MaxPool2d(2), ACTIVATIONS[activation]()]
        channels = filters
    layers.append(nn.Flatten())
    if unit_length:
        layers.append(UnitLength())
    layers += _dense(channels * math.prod(sides), units, ACTIVATIONS[activation], batch_norm, 0.0)
    return nn.Sequential(*layers)


def head(
    width: int, class_count: int, units: Sequence[int] = (), batch_norm: bool = False, dropout: float = 0.0
) -> nn.Sequential:
    hidden = _dense(width, units, nn.ReLU, batch_norm, dropout)
    return nn.Sequential(*hidden, nn.Linear(units[-1] if units else width, class_count))


def build_encoder(factory: EncoderFactory, input_shape: Sequence[int]) -> tuple[nn.Module, int]:
    """The encoder and the width of its output."""
    module = build(factory, input_shape=list(input_shape))
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
    blank = torch.zeros(2, *input_shape, dtype=torch.uint8 if len(input_shape) == 3 else torch.float32)
    with torch.no_grad():
        width = module.eval()(blank).shape[1]
    return module.train(), width


def build_head(factory: HeadFactory, width: int, class_count: int) -> nn.Module:
    return build(factory, width=width, class_count=class_count)


def _dense(
    width: int, units: Sequence[int], activation: type[nn.Module], batch_norm: bool, dropout: float
) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for size in _sizes(units):
        normalization = [nn.BatchNorm1d(size)] if batch_norm else []
        layers += [nn.Linear(width, size), *normalization, activation(), *_dropout(dropout)]
        width = size
    return layers


def _dropout(rate: float) -> list[nn.Module]:
    return [nn.Dropout(rate)] if _rate(rate) else []


def _rate(rate: float) -> float:
    if not isinstance(rate, int | float) or not 0 <= rate < 1:
        raise ValueError(f"dropout is {rate!r}; choose a number from 0 to below 1")
    return rate


def _sizes(sizes: Sequence[int]) -> Sequence[int]:
    if not isinstance(sizes, Sequence) or not all(isinstance(size, int) and size > 0 for size in sizes):
        raise ValueError(
            f"Layer sizes are {sizes!r}; choose a list of whole numbers above 0, such as [64,32]"
        )
    return sizes
