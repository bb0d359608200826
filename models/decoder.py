"""From a code back to an image, for the baselines that reconstruct."""

from collections.abc import Sequence

from torch import Tensor, nn

from shiftlab.models.layers import Pixels


class ImageDecoder(nn.Module):
    """A fully connected layer, then two transposed convolutions that each double the size."""

    def __init__(self, width: int, image_shape: Sequence[int], filters: int) -> None:
        super().__init__()
        self.height, self.width, channels = image_shape
        self.start = (-(-self.height // 4), -(-self.width // 4), filters)
        self.expand = nn.Sequential(nn.Linear(width, self.start[0] * self.start[1] * filters), nn.ReLU())
        self.enlarge = nn.Sequential(
            nn.ConvTranspose2d(filters, filters, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(filters, channels, 4, 2, 1),
        )
        self.wanted = Pixels(0.5)
        """From uint8 images to what the decoder should give."""

    def forward(self, code: Tensor) -> Tensor:
        grid = self.expand(code).unflatten(1, self.start).permute(0, 3, 1, 2)
        return self.enlarge(grid)[:, :, : self.height, : self.width]
