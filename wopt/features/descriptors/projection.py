"""Descriptors that are weighted sums of the window's pixels."""

from functools import cached_property

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.features.computed import ChannelExtractor
from wopt.features.tables import Values
from wopt_ext import kernels

_MAX_WEIGHTS = 2**23


class Projection(ChannelExtractor):
    def basis(self) -> np.ndarray:
        """The weights, as (sums, points)."""
        raise NotImplementedError

    def bind(self, task: Task) -> None:
        super().bind(task)
        if self.per_channel * len(self.offsets) > _MAX_WEIGHTS:
            raise WoptError(
                f"{self.per_channel:,} features of {len(self.offsets):,} points each are past the limit of "
                f"{_MAX_WEIGHTS:,} weights. Ask {type(self).__name__} for fewer, or use a smaller window."
            )

    def extract(self, tile: Tile) -> Values:
        channels = [self._features(pixels) for pixels in self.windows(tile, self.planes(tile))]
        return Values(np.concatenate(channels) if len(channels) > 1 else channels[0])

    def _features(self, pixels: np.ndarray) -> np.ndarray:
        return kernels.mix_features(self._weights, pixels)

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.ascontiguousarray(self.basis(), np.float32)
