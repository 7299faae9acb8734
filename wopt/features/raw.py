"""RAW features: the pixels under a window, in raster order and channel by channel."""

from functools import cached_property

import numpy as np

from wopt.base.threads import Memo
from wopt.data import windows
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.data.windows import Window
from wopt.features.base import Extractor, names_at
from wopt.features.rows import Rows
from wopt.features.sample import Sample
from wopt.features.tables import Bits, Lookup, Table, Values


class Domain:
    """A window whose pixels are extracted once, for all the smaller windows within it."""

    def __init__(self, window: Window) -> None:
        self.window, self.offsets = window, windows.offsets(window)
        self._keys, self._found = _keys(self.offsets), Memo()

    def features_of(self, offsets: np.ndarray, channels: int) -> np.ndarray | None:
        """Which of the domain's features these points are; None if any lies outside it."""
        return self._found.get((offsets.tobytes(), channels), lambda: self._find(offsets, channels))

    def _find(self, offsets: np.ndarray, channels: int) -> np.ndarray | None:
        keys = _keys(offsets)
        points = self._keys.searchsorted(keys)
        if points[-1] == len(self._keys) or (self._keys[points] != keys).any():
            return None
        return points if channels == 1 else (np.arange(channels)[:, None] * len(self._keys) + points).ravel()

    def holds(self, window: Window | None) -> bool:
        return window is not None and self.features_of(windows.offsets(window), 1) is not None

    def row_bytes(self, task: Task) -> float:
        return len(self.offsets) * task.input.pixel_bytes

    def read(self, tile: Tile) -> "Patterns":
        return Patterns(self, read_offsets(tile, self.offsets))

    def rows(self, sample: Sample) -> Rows:
        reach = windows.reach(self.window)
        return sample.memo.get(self, lambda: sample.rows(lambda tile: self.read(tile).table, reach))


class Patterns:
    """A domain's RAW features. They stand in for a tile with operators that look at nothing else."""

    def __init__(self, domain: Domain, table: Table) -> None:
        self.domain, self.table = domain, table

    def __len__(self) -> int:
        return len(self.table)


class RAWFeatureExtractor(Extractor):
    """The window's pixel values: packed bits for binary images."""

    def __len__(self) -> int:
        return len(self.offsets) * self._channels

    @cached_property
    def offsets(self) -> np.ndarray:
        return super().offsets

    @property
    def raw_window(self) -> Window | None:
        return self.window

    @property
    def row_bytes(self) -> float:
        assert self.task
        return len(self.offsets) * self.task.input.pixel_bytes

    def extract(self, tile: Tile | Patterns) -> Table:
        if isinstance(tile, Tile):
            return read_offsets(tile, self.offsets)
        features = tile.domain.features_of(self.offsets, self._channels)
        assert features is not None
        return tile.table.select(features)

    def rows(self, sample: Sample) -> Rows:
        domain = sample.dataset.domain
        features = domain.features_of(self.offsets, self._channels) if domain else None
        return super().rows(sample) if features is None else domain.rows(sample).select(features)

    def feature_names(self) -> list[str]:
        channels = ["red", "green", "blue"] if self._channels == 3 else ["pixel"]
        return [feature for name in channels for feature in names_at(name, self.offsets)]

    @property
    def _channels(self) -> int:
        return self.task.input.channels if self.task else 1

    def _own_values(self, table: Table, task: Task) -> np.ndarray:
        return task.input.own_values(table.matrix())


def read_offsets(tile: Tile, offsets: np.ndarray) -> Table:
    steps = tile.steps(offsets)
    if isinstance(tile.pixels, Bitmap):
        return Bits(Lookup(tile.pixels.flat, tile.positions, steps))
    return Values(Lookup.in_planes(tile.channels, tile.positions, steps))


def _keys(offsets: np.ndarray) -> np.ndarray:
    """Numbers that increase in raster order."""
    return offsets[:, 0] * 2**16 + offsets[:, 1]
