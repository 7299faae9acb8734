"""A U-Net that is cheap on a CPU: it starts with a stride, adds its skips, and ends with a pixel shuffle."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """With batch norm and ReLU."""
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    def __init__(self, channels: int, outputs: int, maps: Sequence[int], stem: int) -> None:
        super().__init__()
        entries = [convolution(channels, maps[0], max(3, 2 * stem), stem)]
        entries += [convolution(fine, coarse, 3, 2) for fine, coarse in pairwise(maps)]
        self.down = nn.ModuleList(
            nn.Sequential(entry, convolution(width, width))
            for entry, width in zip(entries, maps, strict=True)
        )
        self.bottom = convolution(maps[-1], maps[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1, bias=False) for fine, coarse in pairwise(maps))
        self.up = nn.ModuleList(convolution(width, width) for width in maps[:-1])
        self.head = nn.Sequential(nn.Conv2d(maps[0], outputs * stem**2, 1), nn.PixelShuffle(stem))
        # Ideal shades are mostly near the input's, which need then not pass through the strides.
        self.direct = nn.Conv2d(channels, 1, 1, bias=False) if outputs == 1 else None
        if self.direct:
            nn.init.constant_(self.direct.weight, 1 / channels)

    def forward(self, image: Tensor) -> Tensor:
        maps, skips = image - 0.5, []
        for stage in self.down:
            skips.append(maps := stage(maps))
        maps = skips.pop() + self.bottom(maps)
        for narrow, stage in zip(self.narrow[::-1], self.up[::-1], strict=True):
            maps = stage(functional.interpolate(narrow(maps), scale_factor=2.0) + skips.pop())
        return self.head(maps) if self.direct is None else self.head(maps) / 8 + self.direct(image)
