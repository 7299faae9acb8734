"""From a page's pixels to the numbers that a network takes, which lie about in [0, 1]."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from wopt.data.bitmap import Box, part_of
from wopt.data.meaning.inputs import InputKind
from wopt.data.pixels import CHANNELS
from wopt.data.tiles import Page
from wopt.filters.contrast import measure_contrast, sparse_grid

Channel = Literal["all", "grey", "red", "green", "blue"]
ContrastBy = Literal["details", "strokes"]

LEVEL, SPREAD = 0.5, 0.4  # what a page's own become, when its contrast is normalised


@dataclass(frozen=True)
class Feed:
    kind: InputKind
    channel: Channel
    contrast: ContrastBy | None
    sees_tones: bool

    @property
    def mix(self) -> np.ndarray | None:
        """Of red, green and blue, if one channel is made of them."""
        is_mixed = self.kind.channels == 3 and self.channel != "all"
        return np.array(CHANNELS[self.channel], np.float32) if is_mixed else None

    @property
    def channels(self) -> int:
        return self.kind.channels if self.mix is None else 1

    @property
    def is_binary(self) -> bool:
        return self.kind.kind == "binary"

    @property
    def is_normalised(self) -> bool:
        return self.contrast is not None and not self.is_binary

    @property
    def range(self) -> tuple[float, float]:
        """The values that become 0 and 1, unless the contrast is normalised."""
        if self.is_binary:
            return (1, 0) if self.sees_tones and self.kind.ink == "black" else (0, 1)
        if self.kind.depth == "uint8":
            return 0, 255
        return self.kind.low, self.kind.high if self.kind.high > self.kind.low else self.kind.low + 1

    def scaling(self, page: Page) -> np.ndarray:
        """The gain and the offset of each channel."""
        if not self.is_normalised:
            low, high = self.range
            return np.array([[1], [-low]], np.float32) / np.float32(high - low)
        levels, spreads = self.contrast_of(page)
        return np.array([SPREAD / spreads, LEVEL - levels * SPREAD / spreads], np.float32)

    def contrast_of(self, page: Page) -> np.ndarray:
        """The level and the spread of each channel."""

        def measure() -> np.ndarray:
            assert isinstance(page.pixels, np.ndarray) and self.contrast
            planes = np.moveaxis(self._mixed(sparse_grid(page.pixels)), 2, 0)
            return np.array([measure_contrast(plane.copy(), self.contrast) for plane in planes], np.float32).T

        return page.memo.get(self, measure)

    def numbers(self, pixels: np.ndarray, scaling: np.ndarray) -> np.ndarray:
        """float32 (rows, columns, channels)."""
        return self._mixed(pixels) * scaling[0] + scaling[1]

    def window(self, page: Page, box: Box, skips_outside: bool) -> np.ndarray:
        """The numbers of a box that may go past the page's border."""
        places = [np.arange(part.start, part.stop) for part in box.slices]
        rows, columns = map(reflected, places, page.shape)
        top, left = int(rows.min()), int(columns.min())
        pixels = part_of(
            page.pixels, Box(top, left, int(rows.max()) + 1 - top, int(columns.max()) + 1 - left)
        )
        numbers = self.numbers(pixels.take(rows - top, 0).take(columns - left, 1), self.scaling(page))
        if skips_outside or self.is_binary:
            for axis, (wanted, side) in enumerate(zip(places, page.shape, strict=True)):
                numbers.swapaxes(0, axis)[(wanted < 0) | (wanted >= side)] = np.nan if skips_outside else 0
        return numbers

    def _mixed(self, pixels: np.ndarray) -> np.ndarray:
        floats, mix = np.atleast_3d(pixels).astype(np.float32), self.mix
        return floats if mix is None else np.einsum("rcm,m->rc", floats, mix)[..., None]


def reflected(places: Any, side: Any) -> Any:
    """Within a side, as if it were mirrored about its end pixels. Takes arrays or tensors."""
    last = side - 1
    return last - abs(places % (2 * last + (last == 0)) - last)
