"""Local binary patterns (Ojala, Pietikäinen and Harwood, 1996)."""

import numpy as np

from wopt.base.errors import whole_number
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.base import names_at
from wopt.features.computed import ChannelExtractor
from wopt.features.descriptors.neighbours import Neighbours
from wopt.features.tables import Values

_ANTICLOCKWISE_FROM_RIGHT = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


class LBPExtractor(ChannelExtractor):
    """A byte at each point. A bit is set if that neighbour, `radius` away, is at least as bright."""

    def __init__(self, window: WindowLike | None = None, radius: int = 1, *, channel: str = "all") -> None:
        super().__init__(window, channel=channel)
        self.radius = whole_number("radius", radius, 1, 64)

    @property
    def reach(self) -> int:
        return super().reach + self.radius

    @property
    def row_bytes(self) -> float:
        return len(self)

    def channel_names(self) -> list[str]:
        return names_at("lbp", self.offsets)

    def extract(self, tile: Tile) -> Values:
        codes = tile.shared(("lbp", self.channel, self.radius), lambda: self._codes(tile))
        return self.under_window(tile, codes)

    def _codes(self, tile: Tile) -> np.ndarray:
        planes = self.planes(tile)
        near = Neighbours(planes, tile.shape[1], self.radius)
        codes = np.zeros(planes.shape, np.uint8)
        for row, column in reversed(_ANTICLOCKWISE_FROM_RIGHT):
            codes += codes
            codes += (near[row * self.radius, column * self.radius] >= planes).view(np.uint8)
        return codes
