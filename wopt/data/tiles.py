"""Cutting a page into tiles, the unit that operators work on."""

from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from wopt.base.threads import Memo, checkpoint
from wopt.data.bitmap import Bitmap, Box
from wopt_ext import kernels

Result = TypeVar("Result")


@dataclass
class Page:
    """An input in the form that a model takes."""

    pixels: Bitmap | np.ndarray  # the ink of a binary image; else (h, w) or (h, w, 3)
    inside: Bitmap  # where the operator works
    memo: Memo = field(default_factory=Memo)  # for statistics of the whole page

    @property
    def shape(self) -> tuple[int, int]:
        return self.inside.shape

    def boxes(self, side: int | None = None) -> list[Box]:
        side = _whole_bytes(side or (1024 if isinstance(self.pixels, Bitmap) else 512))
        height, width = self.shape
        return [
            Box(top, left, min(side, height - top), min(side, width - left))
            for top in range(0, height, side)
            for left in range(0, width, side)
        ]


class Tile:
    """A box of a page with a margin around it, and the pixels in it that are wanted.

    The padded tile has the shape `shape`. Its top left corner is at `origin` in the page, and both
    `origin` and the row length are multiples of 8. `positions` are increasing indices into it, flattened.
    """

    def __init__(self, page: Page, box: Box, reach: int, wanted: Bitmap) -> None:
        self.page, self.box, self.margin = page, box, _whole_bytes(reach)
        self.origin = box.top - self.margin, box.left - self.margin
        self.shape = box.height + 2 * self.margin, _whole_bytes(box.width) + 2 * self.margin
        self.positions = self._cut_bits(wanted, box).positions()
        self._shared: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.positions)

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Something of the whole padded tile, computed once for all its batches and operators."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    @property
    def pixels(self) -> Bitmap | np.ndarray:
        """The padded input. Past the page's border, a binary image is paper and any other is reflected."""
        return self.shared("pixels", lambda: self.cut(self.page.pixels))

    @property
    def channels(self) -> np.ndarray:
        """The padded input as (channels, rows, columns). Ink is 255 and paper 0."""
        return self.shared("channels", lambda: as_channels(self.pixels))

    def steps(self, offsets: np.ndarray) -> np.ndarray:
        """What to add to a position to move by each (row, column) offset."""
        return offsets[:, 0] * self.shape[1] + offsets[:, 1]

    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions' rows and columns in the page."""
        rows = self.positions // self.shape[1]
        return rows + self.origin[0], self.positions - rows * self.shape[1] + self.origin[1]

    def at(self, positions: np.ndarray) -> "Tile":
        tile = copy(self)
        tile.positions = positions
        return tile

    def batches(self, size: int | None = None) -> Iterator["Tile"]:
        """Parts small enough for their features to stay in the cache."""
        size = size or (2**17 if isinstance(self.page.pixels, Bitmap) else 2**15)
        for start in range(0, len(self), size):
            checkpoint()
            yield self.at(self.positions[start : start + size])

    def cut(self, picture: Bitmap | np.ndarray) -> Bitmap | np.ndarray:
        """The padded tile of any picture of the page's size."""
        box = self.box.grown(self.margin, self.page.shape)
        if isinstance(picture, Bitmap):
            return self._cut_bits(picture, box)
        above, before = box.top - self.origin[0], box.left - self.origin[1]
        padding = [(above, self.shape[0] - box.height - above), (before, self.shape[1] - box.width - before)]
        return np.pad(picture[box.slices], [*padding, (0, 0)][: picture.ndim], "reflect")

    def read(self, picture: Bitmap | np.ndarray) -> np.ndarray:
        """The values at `positions` of a one-channel picture of the page's size."""
        part = self.shared(("cut", id(picture)), lambda: self.cut(picture))
        if isinstance(part, Bitmap):
            return kernels.read_bits(part.flat, self.positions)
        return part.take(self.positions)

    def write(self, picture: np.ndarray, values: np.ndarray, elsewhere: Any) -> None:
        """Fill this tile's box of a picture: `values` at the positions, and `elsewhere` at the rest."""
        (height, width), margin = self.box[2:], self.margin
        if len(self) == height * width:
            picture[self.box.slices] = values.reshape(height, width)
            return
        padded = np.full(self.shape, elsewhere, picture.dtype)
        padded.ravel()[self.positions] = values
        picture[self.box.slices] = padded[margin : margin + height, margin : margin + width]

    def _cut_bits(self, bitmap: Bitmap, box: Box) -> Bitmap:
        part = Bitmap(self.shape)
        part.paste(bitmap, box, box.top - self.origin[0], box.left - self.origin[1])
        return part


def as_channels(pixels: Bitmap | np.ndarray) -> np.ndarray:
    if isinstance(pixels, Bitmap):
        pixels = pixels.unpack() * np.uint8(255)
    return np.ascontiguousarray(np.moveaxis(np.atleast_3d(pixels), 2, 0))


def _whole_bytes(pixels: int) -> int:
    return (pixels + 7) // 8 * 8
