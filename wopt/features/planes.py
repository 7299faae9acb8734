"""Filter planes as features: each plane is read at a few points around the pixel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wopt.base.errors import WoptError, whole_number
from wopt.base.limits import MAX_WINDOW_POINTS
from wopt.data import windows
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.task import Task
from wopt.data.tiles import Page, Tile
from wopt.data.windows import WindowLike
from wopt.features.base import Extractor
from wopt.features.tables import Lookup, Values
from wopt.filters.arrays import as_matrix
from wopt.filters.graph import Bounds, Patch
from wopt.filters.names import MAX_REACH
from wopt.filters.planes import Planes, Statistics

PlaneSetting = str | dict[str, Any]


class FilterPlanes(Extractor):
    """Named planes, as bytes. docs/filters.md lists the names.

    Each of `planes` is a name, which is read at the window's points, or `{"name": ..., "rings": [0, 3]}`,
    or `{"name": ..., "offsets": [[row, column], ...]}`. Ring 0 is the pixel itself, and any other is
    eight points at that distance. Without any window, a bare name is read at the pixel.
    """

    def __init__(
        self, window: WindowLike | None = None, *, planes: Sequence[PlaneSetting] = ("grey",)
    ) -> None:
        super().__init__(window)
        if not isinstance(planes, list | tuple):
            raise WoptError(f"Expected planes to be a list, such as ['gaussian(sigma=2)'], found {planes!r}.")
        self.planes = list(planes)
        self._own_points = [_own_points(plane) for plane in planes]
        self._filters = Planes([plane["name"] if isinstance(plane, dict) else plane for plane in planes])

    def __len__(self) -> int:
        return sum(map(len, self._points))

    @property
    def offsets(self) -> np.ndarray:
        return np.zeros((1, 2), np.int64) if self.window is None else super().offsets

    @property
    def reach(self) -> int:
        return max(map(sum, zip(self._filters.reaches, self._margins, strict=True)))

    @property
    def row_bytes(self) -> float:
        return len(self)

    def feature_names(self) -> list[str]:
        return [
            f"{name} at {row:+}, {column:+}" if row or column else name
            for name, points in zip(self._filters.names, self._points, strict=True)
            for row, column in points.tolist()
        ]

    def bind(self, task: Task) -> None:
        super().bind(task)
        if len(self) > MAX_WINDOW_POINTS:
            raise WoptError(
                f"These planes give {len(self):,} features, and the limit is {MAX_WINDOW_POINTS:,}. "
                "Read them at fewer points."
            )

    def extract(self, tile: Tile) -> Values:
        codes, steps, spare = tile.shared(self, lambda: self._encode(tile))
        width = codes.shape[2]
        rows = tile.positions // tile.shape[1]
        positions = tile.positions - rows * (tile.shape[1] - width) - spare * (width + 1)
        return Values(Lookup(codes.ravel(), positions, steps))

    @property
    def _points(self) -> list[np.ndarray]:
        window = self.offsets
        return [window if points is None else points for points in self._own_points]

    @property
    def _margins(self) -> list[int]:
        return [int(np.abs(points).max()) for points in self._points]

    def _encode(self, tile: Tile) -> tuple[np.ndarray, np.ndarray, int]:
        """The planes, each feature's step in them, and how much narrower their margin is than the tile's."""
        top, left, height, width = tile.box
        pixels = tile.channels[0] if isinstance(tile.pixels, Bitmap) else tile.pixels
        statistics = tile.page.memo.get(self, lambda: self._measure(tile.page))
        box = Bounds(top, left, top + height, left + width)
        margins = self._margins
        codes = self._filters.encode(Patch(pixels, *tile.origin), box, statistics, margins)
        steps = [i * codes[i].size + points @ (codes.shape[2], 1) for i, points in enumerate(self._points)]
        return codes, np.concatenate(steps), tile.margin - max(margins)

    def _measure(self, page: Page) -> Statistics:
        assert self.task
        kind, levels = self.task.input, (0.0, 255.0)
        if kind.is_deep:
            # Deep images seldom fill their type's range, so white is the training pages' brightest.
            black = min(0, kind.low)
            levels = black, (kind.high if kind.high > black else black + max(1, -black))
        if isinstance(page.pixels, Bitmap):
            return self._filters.without_contrast(levels)
        return self._filters.measure(page.pixels, levels)


def ring(distance: int) -> np.ndarray:
    """The pixel itself for 0; else eight (row, column) offsets, 45 degrees apart."""
    turns = np.arange(8) * np.pi / 4
    return np.unique(np.round(distance * np.c_[np.sin(turns), np.cos(turns)]).astype(np.int64), axis=0)


def _own_points(plane: PlaneSetting) -> np.ndarray | None:
    match plane:
        case str():
            return None
        case {"name": _, "rings": [_, *_] as rings} if len(plane) == 2:
            points = np.concatenate(
                [ring(whole_number("a ring", distance, 0, MAX_REACH)) for distance in rings]
            )
        case {"name": _, "offsets": offsets} if len(plane) == 2:
            points = as_matrix(offsets, "offsets")
        case _:
            raise WoptError(
                "Expected a plane's name, or a name with either rings or offsets, "
                f"such as {{name: grey, rings: [0, 2]}}; found {plane!r}."
            )
    return windows.offsets(windows.from_offsets(points))
