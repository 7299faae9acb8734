"""An encoder of strided convolutions, and a thin decoder of transposed ones."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from wopt.nets.unet import convolution


class EncoderDecoder(nn.Module):
    def __init__(self, channels: int, outputs: int, maps: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            nn.Sequential(convolution(before, width), convolution(width, width, 3, 2), nn.Dropout2d(dropout))
            for before, width in pairwise([channels, *maps])
        )
        *inner, last = (
            nn.ConvTranspose2d(width, outputs, 4, 2, 1) for width in [maps[-1], *[outputs] * (len(maps) - 1)]
        )
        self.decoder = nn.ModuleList(nn.Sequential(layer, nn.BatchNorm2d(outputs)) for layer in inner)
        self.skips = nn.ModuleList(convolution(width, outputs, 1) for width in maps[-2::-1])
        self.head = last

    def forward(self, image: Tensor) -> Tensor:
        maps, encoded = image, []
        for stage in self.encoder:
            encoded.append(maps := stage(maps))
        for stage, skip, matching in zip(self.decoder, self.skips, encoded[-2::-1], strict=True):
            maps = stage(maps) + skip(matching)
        return self.head(maps)
