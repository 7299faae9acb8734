"""What extractors share that compute their features, where RAW only reads them."""

from collections.abc import Sequence

import numpy as np

from wopt.base.errors import WoptError, unknown
from wopt.data.pixels import LUMA, to_grey
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.base import Extractor
from wopt.features.tables import Lookup, Values

_COLOURS = ("red", "green", "blue")
_CHANNELS = ("all", "grey", *_COLOURS)
_BATCH_BYTES = 2**21


class ComputedExtractor(Extractor):
    @property
    def batch_rows(self) -> int:
        # An odd multiple of 64: rows a power of two apart would fight over the same cache lines.
        return int(_BATCH_BYTES / self.working_bytes) // 128 * 128 + 192

    @property
    def working_bytes(self) -> float:
        """The memory that a row takes while it is computed."""
        return self.row_bytes


class ChannelExtractor(ComputedExtractor):
    """Gives the same features for each channel, one channel after another.

    Of colour images, `channel` picks "all", "red", "green", "blue" or their "grey". Others have just one.
    """

    def __init__(self, window: WindowLike | None = None, *, channel: str = "all") -> None:
        super().__init__(window)
        if not isinstance(channel, str) or channel not in _CHANNELS:
            raise WoptError(unknown("channel", channel, _CHANNELS))
        self.channel = channel

    @property
    def per_channel(self) -> int:
        return len(self.offsets)

    @property
    def working_bytes(self) -> float:
        return max(self.row_bytes, len(self._prefixes) * len(self.offsets))

    def channel_names(self) -> Sequence[str]:
        """The names of one channel's features."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._prefixes) * self.per_channel

    def feature_names(self) -> list[str]:
        return [prefix + name for prefix in self._prefixes for name in self.channel_names()]

    def planes(self, tile: Tile) -> np.ndarray:
        """The chosen channels of the padded tile, each flattened."""
        if len(self._prefixes) == 3 or not self._is_colour:
            planes = tile.channels
        elif self.channel == "grey":
            planes = tile.shared("grey", lambda: _grey(tile))[None]
        else:
            planes = tile.channels[_COLOURS.index(self.channel), None]
        return planes.reshape(len(planes), -1)

    def under_window(self, tile: Tile, planes: np.ndarray) -> Values:
        """Flattened planes of the padded tile, each read at the window's points."""
        return Values(Lookup.in_planes(planes, tile.positions, tile.steps(self.offsets)))

    def windows(self, tile: Tile, planes: np.ndarray) -> np.ndarray:
        """As `under_window`, in a new array of (planes, points, pixels)."""
        values = self.under_window(tile, planes)
        return values.data.reshape(len(planes), values.width // len(planes), len(tile))

    @property
    def _is_colour(self) -> bool:
        return self.task is not None and self.task.input.kind == "colour"

    @property
    def _prefixes(self) -> list[str]:
        if not self._is_colour:
            return [""]
        return [f"{name} " for name in (_COLOURS if self.channel == "all" else [self.channel])]


def _grey(tile: Tile) -> np.ndarray:
    if tile.channels.dtype.kind != "f":
        return to_grey(np.asarray(tile.pixels))
    red, green, blue = tile.channels  # OpenCV rounds floats differently at the end of a row
    return LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
