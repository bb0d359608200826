"""A pretrained ResNet in two parts: the first is computed once for each image, and the second learns."""

from typing import Any

from torch import Tensor, nn

from shiftlab.models.layers import Pixels, StandardChannels
from shiftlab.models.pretrained.backbones import FLOAT32, Backbone, Framing, timm_config, timm_model


class EarlyBlocks(Backbone):
    """A ResNet without its `last_blocks` residual blocks. An image's row is their input, flattened."""

    def __init__(self, name: str, size: int, last_blocks: int) -> None:
        super().__init__(name, size)
        self.last_blocks = last_blocks

    def loaded(self, precision: str = FLOAT32) -> tuple[Any, Framing]:
        _, framing = super().loaded()
        resnet = timm_model(self.name, None)
        config = timm_config(resnet)
        early, _ = _split(resnet, self.last_blocks)
        scaling = [Pixels(), StandardChannels(config["mean"], config["std"])]
        return nn.Sequential(*scaling, *early, nn.Flatten()).eval(), framing


class LastBlocks(nn.Module):
    """From the rows of `EarlyBlocks` to features (N, width).

    Batch normalisation keeps its pretrained statistics, so training starts from exactly the frozen features.
    """

    def __init__(self, name: str, last_blocks: int, inputs: int, download: bool = False) -> None:
        from timm.layers import freeze_batch_norm_2d

        super().__init__()
        self.name, self.last_blocks, self.inputs = name, last_blocks, inputs
        self.download = False  # a saved model brings its own weights
        resnet = timm_model(name, None, download)
        _, last = _split(resnet, last_blocks)
        self.channels = last[0].conv1.in_channels
        self.side = round((inputs / self.channels) ** 0.5)
        self.blocks = freeze_batch_norm_2d(nn.Sequential(*last))
        self.width = resnet.num_features
        self._mark()

    def forward(self, rows: Tensor) -> Tensor:
        return self.blocks(rows.unflatten(1, (self.channels, self.side, self.side))).mean((2, 3))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._mark()  # a copy of a parameter loses its attributes

    def _mark(self) -> None:
        for parameter in self.parameters():
            parameter.__dict__["pretrained_rate"] = 1.0


def _split(resnet: Any, last_blocks: int) -> tuple[list[Any], list[Any]]:
    from timm.models import ResNet

    if not isinstance(resnet, ResNet):
        raise ValueError("Only a ResNet can be cut before its last blocks; choose one such as timm/resnet18")
    stages: list[Any] = [resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4]
    blocks = [block for stage in stages for block in stage]
    if not isinstance(last_blocks, int) or not 1 <= last_blocks <= len(blocks):
        raise ValueError(f"last_blocks is {last_blocks!r}; choose a whole number from 1 to {len(blocks)}")
    stem = [resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool]
    return [*stem, *blocks[:-last_blocks]], blocks[-last_blocks:]
