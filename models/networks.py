"""Encoder and head factories, sized from the data."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import torch
from torch import nn

from shiftlab.models.description import build
from shiftlab.models.layers import (
    EmphasizedLinear,
    FastDropout,
    FlatImages,
    LogCounts,
    Pixels,
    SparseLinear,
    StandardImages,
    TfIdf,
    UnitLength,
)
from shiftlab.models.pretrained.finetuning import TimmNetwork
from shiftlab.models.pretrained.split_resnet import LastBlocks

EncoderFactory: TypeAlias = Callable[..., nn.Module]
"""Called with `input_shape`; the module maps a batch of rows to (N, width)."""
HeadFactory: TypeAlias = Callable[..., nn.Module]
"""Called with `width` and `class_count`; the module maps (N, width) to class scores."""
Start: TypeAlias = Callable[[nn.Module], None]
"""Sets one layer's first weights."""

ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "none": nn.Identity}
NORMALIZED_CONVOLUTIONS = {"none": slice(0), "last": slice(-1, None), "all": slice(None)}


def encoder(
    input_shape: Sequence[int],
    convolutions: Sequence[int] = (),
    units: Sequence[int] = (),
    activation: str = "relu",
    batch_norm: bool = False,
    kernels: Sequence[int] = (),
    pools: Sequence[int] = (),
    padded: bool = False,
    normalized_convolutions: str = "last",
    normalize_after_pooling: bool = False,
    normalize_units: bool = True,
    dropout: float = 0.0,
    input_dropout: float = 0.0,
    sparse_inputs: bool = False,
    pixel_mean: float = 0.0,
    log_counts: bool = False,
    unit_length: bool = False,
    tf_idf: bool = False,
    emphasis: float = 0.0,
    standard_images: bool = False,
    strides: Sequence[int] = (),
    smallest_side: int = 0,
    global_pool: bool = False,
    normalize_last: bool = False,
    backbone: str | None = None,
    frozen_share: float = 0.0,
    last_blocks: int = 0,
    normalize_convolutions_last: bool = False,
    convolution_dropout: float = 0.0,
    start: Start | None = None,
    fast_layers: bool = False,
) -> nn.Sequential:
    """Input scaling, then convolutions with pooling, then fully connected layers.

    Kernels are 5 and pooling windows 2 unless listed. Pooling has stride 2, and a window of 1 means none.
    `global_pool` keeps only each last filter's strongest response. With `normalize_last`, a fully connected
    layer's batch normalisation follows its activation, and with `normalize_convolutions_last` a
    convolution's does. A pretrained `backbone` takes the place of the scaling and the convolutions.
    With `last_blocks`, it is only so many last blocks of a ResNet, and the inputs come from the others.
    `fast_layers` speeds convolutional networks up on the CPU. It draws other random numbers and orders the
    features in another way, so a stored run must keep the value that it began with.

    Example:
        >>> encoder([28, 28, 1], convolutions=[8], units=[16])(torch.zeros(2, 28, 28, 1)).shape
        torch.Size([2, 16])
    """
    nonlinearity = _choose("activation", activation, ACTIVATIONS)
    normalized = _choose("normalized_convolutions", normalized_convolutions, NORMALIZED_CONVOLUTIONS)
    dense_settings = (units, nonlinearity, batch_norm and normalize_units, dropout, normalize_last)
    if backbone is not None and last_blocks:
        blocks = LastBlocks(backbone, last_blocks, input_shape[0], download=True)
        return nn.Sequential(blocks, *_dense(blocks.width, *dense_settings))
    if backbone is not None:
        if len(input_shape) != 3 or input_shape[2] != 3:
            raise ValueError(f"Fine-tuning needs colour images, not inputs of {tuple(input_shape)}")
        network = TimmNetwork(backbone, list(input_shape[:2]), download=True)
        network.freeze(frozen_share)
        return nn.Sequential(Pixels(), network, *_dense(network.width, *dense_settings))
    if sparse_inputs:
        if len(input_shape) != 1 or convolutions or unit_length or not units:
            raise ValueError("sparse_inputs needs flat rows and units, and no convolutions or unit_length")
        _, *rest = _dense(input_shape[0], *dense_settings)
        settings = (input_shape[0], units[0], log_counts and not tf_idf, _rate(input_dropout))
        first = EmphasizedLinear(*settings, emphasis) if emphasis else SparseLinear(*settings)
        return nn.Sequential(*([TfIdf(input_shape[0])] if tf_idf else []), first, *rest)
    if tf_idf or emphasis:
        raise ValueError("tf_idf and emphasis need sparse_inputs")
    layers: list[nn.Module] = [Pixels(pixel_mean)] if len(input_shape) == 3 else []
    if standard_images:
        layers.append(StandardImages())
    if log_counts:
        layers.append(LogCounts())
    layers += _dropout(input_dropout)
    *sides, channels = input_shape
    reductions = _reductions(len(_sizes(convolutions)), strides, pools, min(sides, default=0), smallest_side)
    for position, (filters, (stride, pool)) in enumerate(zip(convolutions, reductions, strict=True)):
        kernel = _at(kernels, position, 5)
        padding = kernel // 2 if padded else 0
        sides = [(side + 2 * padding - kernel) // stride + 1 for side in sides]
        sides = sides if pool == 1 else [(side - pool + (pool > 2)) // 2 + 1 for side in sides]
        if len(sides) != 2 or min(sides) < 1:
            raise ValueError(f"{len(convolutions)} convolutions do not fit inputs of {tuple(input_shape)}")
        layers.append(nn.Conv2d(channels, filters, kernel, stride, padding=padding))
        is_normalized = batch_norm and position in range(len(convolutions))[normalized]
        normalization = [nn.BatchNorm2d(filters)] if is_normalized else []
        # Overlapping windows round up, as in Caffe, for which the networks were made.
        pooling = [] if pool == 1 else [nn.MaxPool2d(pool, 2, ceil_mode=pool > 2)]
        # After pooling, the activation gives the same values for a quarter of the work.
        if normalize_convolutions_last:
            layers += [*pooling, nonlinearity(), *normalization]
        elif normalize_after_pooling:
            layers += [*pooling, *normalization, nonlinearity()]
        else:
            layers += [*normalization, *pooling, nonlinearity()]
        channels = filters
    if global_pool and convolutions:
        layers.append(nn.MaxPool2d((sides[0], sides[1])))
        sides = []
    layers += [nn.Flatten(), *_dropout(convolution_dropout)]
    if unit_length:
        layers.append(UnitLength())
    layers += _dense(channels * math.prod(sides), *dense_settings)
    if fast_layers and convolutions:
        layers = list(map(_faster, layers))
    return nn.Sequential(*layers).apply(start or _leave)


def head(
    width: int,
    class_count: int,
    units: Sequence[int] = (),
    batch_norm: bool = False,
    dropout: float = 0.0,
    normalize_last: bool = False,
    start: Start | None = None,
) -> nn.Sequential:
    """Hidden layers of `units`, then a score for each class.

    Example:
        >>> head(16, class_count=3)(torch.zeros(2, 16)).shape
        torch.Size([2, 3])
    """
    hidden = _dense(width, units, nn.ReLU, batch_norm, dropout, normalize_last)
    return nn.Sequential(*hidden, nn.Linear(units[-1] if units else width, class_count)).apply(
        start or _leave
    )


def build_encoder(factory: EncoderFactory, input_shape: Sequence[int]) -> tuple[nn.Module, int]:
    """The encoder, in a form that can be saved, and the width of its output.

    Example:
        >>> from functools import partial
        >>> build_encoder(partial(encoder, units=[16]), input_shape=[5])[1]
        16
    """
    module = build(factory, input_shape=list(input_shape))
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            # Not `contiguous`, which leaves a grey image's filters, and so the slow layout, as they are.
            layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
        if isinstance(layer, nn.BatchNorm2d) and torch.backends.mps.is_available():
            layer.register_forward_pre_hook(_plain_layout_on_apple)
    blank = torch.zeros(2, *input_shape, dtype=torch.uint8 if len(input_shape) == 3 else torch.float32)
    with torch.no_grad():
        width = module.eval()(blank).shape[1]
    return module.train(), width


def build_head(factory: HeadFactory, width: int, class_count: int) -> nn.Module:
    """The head, in a form that can be saved.

    Example:
        >>> build_head(head, width=16, class_count=3)[-1].out_features
        3
    """
    return build(factory, width=width, class_count=class_count)


def build_around_code(
    encoder: EncoderFactory, head: HeadFactory, input_shape: Sequence[int], class_count: int
) -> tuple[nn.Module, nn.Module, int]:
    """The same network, cut after its first fully connected layer, and that layer's width."""
    before, width = build_encoder(encoder, input_shape)
    after = build_head(head, width, class_count)
    has_dense = any(isinstance(layer, nn.Linear | SparseLinear) for layer in before.modules())
    if has_dense or not isinstance(after, nn.Sequential) or len(after) == 1:
        return before, after, width
    cut = next(index for index, layer in enumerate(after, 1) if isinstance(layer, nn.ReLU))
    layers: list[Any] = list(after)
    return nn.Sequential(before, *layers[:cut]), nn.Sequential(*layers[cut:]), layers[0].out_features


def cut_at_classifier(network: nn.Module) -> tuple[nn.Sequential, nn.Sequential]:
    """The layers before the last one that has weights, and the rest."""
    layers = list(_leaves(network))
    trainable = [index for index, layer in enumerate(layers) if any(True for _ in layer.parameters())]
    if len(trainable) < 2:
        raise ValueError(
            "This model has no layers to adapt before its classifier; start from a neural network"
        )
    return nn.Sequential(*layers[: trainable[-1]]), nn.Sequential(*layers[trainable[-1] :])


def _plain_layout_on_apple(layer: nn.Module, inputs: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
    """Before torch 2.14, Apple's GPU gives channels-last images wrong gradients here (its issue 175189)."""
    (images,) = inputs
    return (images.contiguous() if images.is_mps else images,)


def _faster(layer: nn.Module) -> nn.Module:
    if isinstance(layer, nn.Dropout):
        return FastDropout(layer.p)
    return FlatImages() if isinstance(layer, nn.Flatten) else layer


def _leave(layer: nn.Module) -> None:
    """PyTorch's own start."""


def _leaves(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) is nn.Sequential:
        for layer in module:
            yield from _leaves(layer)
    else:
        yield module


def _choose(name: str, value: str, choices: dict[str, Any]) -> Any:
    if value not in list(choices):
        raise ValueError(f"Unknown {name} '{value}'; choose from {', '.join(choices)}")
    return choices[value]


def _reductions(
    count: int, strides: Sequence[int], pools: Sequence[int], side: int, smallest_side: int
) -> list[tuple[int, int]]:
    """Each convolution's stride and pooling window. Small images skip the earliest ones."""
    found = [(_at(strides, position, 1), _at(pools, position, 2)) for position in range(count)]
    for position in range(count):
        if side / math.prod(stride * min(pool, 2) for stride, pool in found) < smallest_side:
            found[position] = (1, 1)
    return found


def _at(sizes: Sequence[int], position: int, default: int) -> int:
    return sizes[position] if position < len(_sizes(sizes)) else default


def _dense(
    width: int,
    units: Sequence[int],
    activation: type[nn.Module],
    batch_norm: bool,
    dropout: float,
    normalize_last: bool,
) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for size in _sizes(units):
        normalization = [nn.BatchNorm1d(size)] if batch_norm else []
        middle = [activation(), *normalization] if normalize_last else [*normalization, activation()]
        layers += [nn.Linear(width, size), *middle, *_dropout(dropout)]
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
