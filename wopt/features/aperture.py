"""Aperture features: the window's pixels relative to the centre, within a band of grey levels."""

import numpy as np

from wopt.base.errors import positive_number
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.base import names_at
from wopt.features.computed import ChannelExtractor
from wopt.features.tables import Values


class Aperture(ChannelExtractor):
    """`mul` times each point's difference from the pixel itself, clipped to [-k, k].

    Without `mul`, 8-bit values stay as they are, and the training range of deeper ones becomes 255 levels.
    """

    def __init__(
        self,
        window: WindowLike | None = None,
        k: float = 10,
        mul: float | None = None,
        *,
        channel: str = "all",
    ) -> None:
        super().__init__(window, channel=channel)
        self.k = positive_number("k", k)
        self.mul = None if mul is None else positive_number("mul", mul)

    def channel_names(self) -> list[str]:
        return names_at("aperture", self.offsets)

    def extract(self, tile: Tile) -> Values:
        planes = self.planes(tile)
        features = self.windows(tile, planes).astype(np.float32, copy=False)
        features -= planes[:, None, tile.positions].astype(np.float32)
        features *= self._scale
        features.clip(-self.k, self.k, out=features)
        return Values(features.reshape(len(self), len(tile)))

    @property
    def _scale(self) -> float:
        assert self.task
        kind = self.task.input
        return self.mul or (255 / (kind.high - kind.low) if kind.is_deep and kind.high > kind.low else 1)
