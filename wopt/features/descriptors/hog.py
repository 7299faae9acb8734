"""Histograms of oriented gradients (Dalal and Triggs, 2005), with the window as the one cell."""

import numpy as np

from wopt.base.errors import true_or_false, whole_number
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.computed import ChannelExtractor
from wopt.features.descriptors.neighbours import Neighbours, length
from wopt.features.tables import Values
from wopt_ext import kernels


class HOGExtractor(ChannelExtractor):
    """The window's gradient lengths, summed by direction over half a turn.

    With `normalize`, each histogram that is not empty has unit length.
    """

    def __init__(
        self,
        window: WindowLike | None = None,
        orientations: int = 9,
        normalize: bool = False,
        *,
        channel: str = "all",
    ) -> None:
        super().__init__(window, channel=channel)
        self.orientations = whole_number("orientations", orientations, 1, 180)
        self.normalize = true_or_false("normalize", normalize)

    @property
    def per_channel(self) -> int:
        return self.orientations

    @property
    def reach(self) -> int:
        return super().reach + 1

    def channel_names(self) -> list[str]:
        return [f"gradient from {180 * k / self.orientations:.3g} degrees" for k in range(self.orientations)]

    def extract(self, tile: Tile) -> Values:
        bins, lengths = tile.shared(("hog", self.channel, self.orientations), lambda: self._gradients(tile))
        steps, histograms = tile.steps(self.offsets), []
        for channel in zip(bins, lengths, strict=True):
            histogram = kernels.window_histograms(*channel, tile.positions, steps, self.orientations)
            if self.normalize:
                norm = np.sqrt(sum(histogram * histogram))  # NumPy's sum reorders its terms for one pixel
                histogram /= np.where(norm, norm, 1)
            histograms.append(histogram)
        return Values(np.concatenate(histograms))

    def _gradients(self, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        near = Neighbours(self.planes(tile).astype(np.float32), tile.shape[1])
        down, right = near[1, 0] - near[-1, 0], near[0, 1] - near[0, -1]
        # Comparing cotangents with the bins' edges is faster than an arctangent, and exact at 45 degrees.
        with np.errstate(all="ignore"):
            cotangents = right / down
        cotangents[down == 0] = np.inf
        edges = 1 / np.tan(np.arange(1, self.orientations) * np.pi / self.orientations)
        bins = np.zeros(down.shape, np.uint8)
        for edge in edges.round(12).tolist():
            bins += (cotangents <= edge).view(np.uint8)
        return bins, length(down, right)
