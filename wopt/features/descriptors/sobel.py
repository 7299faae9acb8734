"""Edge strength by the Sobel kernels."""

import numpy as np

from wopt.data.tiles import Tile
from wopt.features.base import names_at
from wopt.features.computed import ChannelExtractor
from wopt.features.descriptors.neighbours import Neighbours, length
from wopt.features.tables import Values


class SobelExtractor(ChannelExtractor):
    """At each point, the length of the responses to the two 3x3 Sobel kernels."""

    @property
    def reach(self) -> int:
        return super().reach + 1

    def channel_names(self) -> list[str]:
        return names_at("sobel", self.offsets)

    def extract(self, tile: Tile) -> Values:
        return self.under_window(tile, tile.shared(("sobel", self.channel), lambda: self._magnitudes(tile)))

    def _magnitudes(self, tile: Tile) -> np.ndarray:
        near = Neighbours(self.planes(tile).astype(np.float32), tile.shape[1])
        falling, rising = near[1, 1] - near[-1, -1], near[-1, 1] - near[1, -1]
        down = 2 * (near[1, 0] - near[-1, 0]) + falling - rising
        right = 2 * (near[0, 1] - near[0, -1]) + falling + rising
        return length(down, right)
