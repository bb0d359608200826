"""Random changes to a whole batch of images at once, on its device."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, max_pool2d

WHITE = 255


@dataclass(frozen=True)
class Augmentation:
    """uint8 images (N, H, W, C) to others like them. A strength of 0 turns its change off.

    The flags assume something of the task: that the class survives inverted brightness, any change of
    colours, other objects at the left and right edges, or mirroring.
    """

    warp: float = 0.0
    blur: float = 0.0
    tone: float = 0.0
    erase: float = 0.0
    invert: bool = False
    recolor: bool = False
    neighbors: bool = False
    mirror: bool = False

    def __post_init__(self) -> None:
        for name in ("warp", "blur", "tone", "erase"):
            if not 0 <= (strength := getattr(self, name)) <= 2:
                raise ValueError(f"augmentation.{name} is {strength!r}; choose a number from 0 to 2")

    def __call__(self, pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):
            # With so few channels, the CPU is several times faster when they do not come last.
            images = torch.stack(pixels.unbind(3), 1).float()
            if self.neighbors:
                images = _add_neighbors(images)
            if self.warp or self.mirror:
                images = _warp(images, self.warp, self.mirror)
            if self.blur:
                images = _blur(images, self.blur)
            if self.tone:
                images = _tone(images, self.tone)
            if self.recolor or self.invert:
                images = _recolor(images, each_channel=self.recolor)
            if self.erase:
                images = _erase(images, self.erase)
            return torch.stack(images.round_().clamp_(0, WHITE).byte().unbind(1), 3)


@dataclass(frozen=True)
class PhotoAugmentation:
    """For uint8 photographs (N, H, W, 3). `crop` is the largest share of the area that is cut away.

    `color` changes the brightness, contrast and saturation, and at times takes the colour or the shading out.
    `outline` assumes that a line drawing keeps an image's class, and makes one of every other image.
    """

    crop: float = 0.0
    color: float = 0.0
    erase: float = 0.0
    mirror: bool = False
    outline: bool = False

    def __post_init__(self) -> None:
        for name, most in (("crop", 0.95), ("color", 2), ("erase", 2)):
            if not 0 <= (strength := getattr(self, name)) <= most:
                raise ValueError(f"augmentation.{name} is {strength!r}; choose a number from 0 to {most}")

    def __call__(self, pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):
            images = torch.stack(pixels.unbind(3), 1).float()
            if self.outline:
                images = torch.where(_signs(images) > 0, _outline(images), images)
            images = _crop(images, self.crop, self.mirror)
            if self.color:
                images = _color(images, self.color)
            if self.erase:
                images = _erase(images, self.erase)
            return torch.stack(images.round_().clamp_(0, WHITE).byte().unbind(1), 3)


def _outline(images: Tensor) -> Tensor:
    """Black where the brightness changes far more than is usual in the image, and white elsewhere."""
    grey = avg_pool2d(images.mean(1, keepdim=True), 3, 1, 1, count_include_pad=False)
    change = max_pool2d(grey, 3, 1, 1) - grey
    change = change / change.mean((2, 3), keepdim=True).clamp(min=1e-3)
    return WHITE * (1 - ((change - 1) / 2).clamp(0, 1))


def _crop(images: Tensor, most: float, mirror: bool) -> Tensor:
    """A random part of each image, at the whole image's size."""
    side, stretch = _uniform(images, 1 - most, 1).sqrt(), _uniform(images, -most / 4, most / 4).exp()
    width, height = (side * stretch).clamp(max=1), (side / stretch).clamp(max=1)
    x, y = _coordinates(images)
    across = (x * width + (1 - width) * _uniform(images, -1, 1)) * (_signs(images) if mirror else 1)
    down = y * height + (1 - height) * _uniform(images, -1, 1)
    grid = torch.stack(torch.broadcast_tensors(across[:, 0], down[:, 0]), 3)
    return grid_sample(images, grid, padding_mode="border", align_corners=False)


def _color(images: Tensor, strength: float) -> Tensor:
    def factor(channels: int = 1, size: float = 0.4) -> Tensor:
        return _uniform(images, -size * strength, size * strength, channels).exp()

    def at_times(chance: float) -> Tensor:
        return (_uniform(images, 0, 1) < chance * strength).float()

    grey = (images := images.mul_(factor(3, 0.2))).mean(1, keepdim=True)
    images = torch.lerp(grey, images, factor() * (1 - at_times(0.25)))
    images = torch.lerp(grey.mean((2, 3), keepdim=True), images, factor()).mul_(factor()).clamp_(0, WHITE)
    # As RandAugment's posterize: 2 to 4 levels a channel.
    level = 1 + at_times(0.25) * (WHITE / _uniform(images, 1, 4).floor() - 1)
    return images.div_(level).round_().mul_(level)


def _uniform(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One draw for each image, or for each of its channels."""
    return images.new_empty(len(images), channels, 1, 1).uniform_(low, high)


def _signs(images: Tensor, channels: int = 1) -> Tensor:
    return (_uniform(images, 0, 1, channels) < 0.5) * 2.0 - 1


def _coordinates(images: Tensor) -> tuple[Tensor, Tensor]:
    """The pixels' centres from -1 to 1: x (W,) and y (H, 1)."""
    y, x = ((2 * torch.arange(side, device=images.device) + 1) / side - 1 for side in images.shape[2:])
    return x, y[:, None]


def _smooth_noise(images: Tensor, sizes: Tensor, knots: int) -> Tensor:
    """Normal noise of the deviations `sizes` (N, C, 1, 1) on a coarse grid, interpolated bilinearly."""
    x, y = _coordinates(images)
    places = torch.linspace(-1, 1, knots, device=images.device)
    across, down = ((1 - (each - places).abs() * (knots - 1) / 2).relu() for each in (x[:, None], y))
    return down @ (torch.randn(*sizes.shape[:2], knots, knots, device=images.device) * sizes) @ across.T


def _warp(images: Tensor, strength: float, mirror: bool) -> Tensor:
    """Zoom, stretch, turn, shear and shift, and a gentle bend."""

    def draw(size: float) -> Tensor:
        return _uniform(images, -size * strength, size * strength)

    x, y = _coordinates(images)
    zoom, stretch, turn = draw(0.25).exp(), draw(0.15).exp(), draw(math.radians(12))
    x, y = x * zoom * stretch * (_signs(images) if mirror else 1), y * zoom / stretch
    across = x * turn.cos() + (y * (draw(0.2) - turn.sin()) + draw(0.15))
    down = x * turn.sin() + (y * turn.cos() + draw(0.15))
    grid = torch.cat([across, down], 1) + _smooth_noise(
        images, images.new_full((len(images), 2, 1, 1), 0.05 * strength), 4
    )
    return grid_sample(images, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


def _blur(images: Tensor, strength: float) -> Tensor:
    """A Gaussian of up to a twentieth of the side, as two matrix products."""
    x, y = _coordinates(images)
    deviation = _uniform(images, 0.001, 0.1 * strength + 0.001)
    # The floor keeps exp away from denormal numbers, which are slow.
    across, down = (
        ((each - each.T).square() / (-2 * deviation**2)).clamp_(min=-20).softmax(3)
        for each in (x[:, None], y)
    )
    return down @ images @ across.mT


def _tone(images: Tensor, strength: float) -> Tensor:
    """Stretches each image's range and clips its ends, which also thickens or thins strokes."""
    low, high = images.amin((1, 2, 3), keepdim=True), images.amax((1, 2, 3), keepdim=True)
    span = (high - low).clamp(min=5)
    dark, bright = (_uniform(images, -0.2 * strength, 0.3 * strength) for _ in range(2))
    gain = WHITE / (span * (1 - dark - bright).clamp(min=0.1))
    return images.sub_(low + dark * span).mul_(gain).clamp_(0, WHITE)


def _recolor(images: Tensor, each_channel: bool) -> Tensor:
    """A random sign for the image; or for each channel a sign, a scale and, half of the time, a texture."""
    gain = _signs(images)
    if each_channel:
        channels = images.shape[1]
        gain = _signs(images, channels) * _uniform(images, 0.1, 1, channels)
        sizes = _uniform(images, -0.4, 0.4).relu()
        gain = gain + (_smooth_noise(images, sizes, 5) + _smooth_noise(images, sizes, 16))
    return images.sub_(WHITE / 2).mul_(gain).add_(WHITE / 2)


def _erase(images: Tensor, strength: float) -> Tensor:
    across, down = (
        ((each - _uniform(images, -1, 1)).abs() < _uniform(images, 0, 0.5 * strength)).float()
        for each in _coordinates(images)
    )
    return images.addcmul_(images.mean((2, 3), keepdim=True) - images, across * down)


def _add_neighbors(images: Tensor) -> Tensor:
    """Beside most images' middles, the middles of other images of the batch."""
    x, _ = _coordinates(images)
    width, own_mean = images.shape[3], images.mean((2, 3), keepdim=True)
    for side in (-1, 1):
        edge = _uniform(images, 0.35, 0.6)
        columns = torch.arange(width, device=images.device) - (side * edge * width).round().long()
        others = (images - own_mean).roll(side, 0).gather(3, columns.clamp(0, width - 1).expand_as(images))
        covered = (side * x > edge) & (_uniform(images, 0, 1) < 0.6)
        images = torch.where(covered, others + own_mean, images)
    return images
