"""Named planes of a page or of a tile, as bytes for a learner or as floats."""

from collections.abc import Iterator, Sequence

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.images import read_image
from wopt.filters.contrast import measure_contrast, sparse_grid
from wopt.filters.graph import Bounds, Patch, evaluate, in_order
from wopt.filters.names import parse
from wopt.filters.steps import normalised
from wopt_ext import kernels

MAX_PLANES = 256
MAX_STEPS = 4_096
_KNEE = 0.5  # responses under this get half of the 256 codes, so faint ones stay distinct
_TILE = 512


Statistics = dict[bytes, tuple[float, float]]
Levels = tuple[float, float]  # the values of black and white


class Planes:
    """Planes that are computed together. A tile gives the same bits as the page. Thread-safe."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = [names] if isinstance(names, str) else list(names)
        if not 1 <= len(self.names) <= MAX_PLANES:
            raise WoptError(f"Expected 1 to {MAX_PLANES} planes, found {len(self.names)}.")
        self._outputs = [parse(name) for name in self.names]
        self._nodes = in_order(self._outputs)
        if len(self._nodes) > MAX_STEPS:
            raise WoptError(f"These planes take {len(self._nodes):,} steps, and the limit is {MAX_STEPS:,}.")
        self.reaches = [node.reach for node in self._outputs]
        self.reach = max(self.reaches)

    def __len__(self) -> int:
        return len(self.names)

    def measure(self, page: np.ndarray, levels: Levels | None = None) -> Statistics:
        """What the planes need to know of the whole page. Without `levels`, the page's own are taken."""
        levels = levels or usual_levels(page)
        statistics = self.without_contrast(levels)
        for node in self._nodes:
            if node.function is normalised:
                channel = node.inputs[0]
                grid = channel.function(sparse_grid(page), *channel.arguments, *levels)
                statistics[node.key] = measure_contrast(grid, *node.arguments)
        return statistics

    def without_contrast(self, levels: Levels) -> Statistics:
        """Statistics that leave the contrast as it is, as suits a binary page."""
        sources = {node.key: levels for node in self._nodes if not node.inputs}
        return sources | {node.key: (0, 1) for node in self._nodes if node.function is normalised}

    def encode(
        self, pixels: Patch, box: Bounds, statistics: Statistics, margins: Sequence[int] | None = None
    ) -> np.ndarray:
        """A uint8 array (plane, row, column) for `box`. `pixels` must cover it, and each plane's reach.

        With `margins`, the array has the widest of them, and each plane is filled only to its own.
        """
        margins = margins or [0] * len(self)
        whole, boxes = box.grown(max(margins)), [box.grown(margin) for margin in margins]
        codes = np.empty((len(self), whole.bottom - whole.top, whole.right - whole.left), np.uint8)
        for index, values in self.values(pixels, boxes, statistics):
            out = Patch(codes[index], whole.top, whole.left).crop(boxes[index])
            kernels.encode_plane(values, 0 if self._outputs[index].is_level else _KNEE, out)
        return codes

    def apply(self, image: np.ndarray, *, floats: bool = False) -> np.ndarray:
        """All planes of a whole image, as (plane, row, column): bytes, or their float32 values."""
        page = read_image(image)
        statistics, (height, width) = self.measure(page), page.shape[:2]
        padding = [(self.reach, self.reach)] * 2 + [(0, 0)] * (page.ndim - 2)
        pixels = Patch(np.pad(page, padding, "reflect"), -self.reach, -self.reach)
        result = np.empty((len(self), height, width), np.float32 if floats else np.uint8)
        for top in range(0, height, _TILE):
            for left in range(0, width, _TILE):
                box = Bounds(top, left, min(top + _TILE, height), min(left + _TILE, width))
                part = result[:, top : box.bottom, left : box.right]
                if floats:
                    for index, values in self.values(pixels, [box] * len(self), statistics):
                        part[index] = values
                else:
                    part[:] = self.encode(pixels, box, statistics)
        return result

    def values(
        self, pixels: Patch, boxes: list[Bounds], statistics: Statistics
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each plane's number and its float32 values in its box, in any order."""
        wanted: dict[bytes, Bounds] = {}
        for node, box in zip(self._outputs, boxes, strict=True):
            wanted[node.key] = box.union(wanted.get(node.key, box))
        for key, patch in evaluate(self._nodes, wanted, pixels, statistics):
            for index, node in enumerate(self._outputs):
                if node.key == key:
                    yield index, patch.crop(boxes[index])


def usual_levels(page: np.ndarray) -> Levels:
    """Black and white: 0 and the top of the bit depth in use, or for floats 0 and 1 unless they go beyond."""
    if page.dtype == np.uint8:
        return 0, 255
    if page.dtype == np.uint16:
        return 0, 2 ** max(8, int(page.max()).bit_length()) - 1
    return min(0, float(page.min())), max(1, float(page.max()))


def filter_image(name: str, image: np.ndarray, *, floats: bool = False) -> np.ndarray:
    """The plane `name` of an image: the bytes that a learner sees, or its float32 values."""
    return Planes([name]).apply(image, floats=floats)[0]
