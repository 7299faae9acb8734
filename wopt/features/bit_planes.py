"""Large, sparse windows on binary images: the ink near the pixel, and dilated ink farther away."""

from copy import copy
from typing import Self

import numpy as np

from wopt.base.errors import WoptError, true_or_false, whole_number
from wopt.data import windows
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.features.base import Extractor, names_at
from wopt.features.tables import Bits, Lookup

MAX_UNIT = 16


class BitPlanes(Extractor):
    """Each feature says whether a box near the pixel holds any ink. Boxes grow with their distance.

    `unit` is about the width of a stroke, in pixels. The window reaches 4 units or, if `wide`, 8.
    """

    usual_classifier = "boost"

    def __init__(self, unit: int = 1, wide: bool = False) -> None:
        self.unit = whole_number("unit", unit, 1, MAX_UNIT)
        self.wide = true_or_false("wide", wide)
        self._points = _points_by_box(self.unit, self.wide)
        super().__init__(windows.from_offsets(np.concatenate(list(self._points.values()))))

    def __len__(self) -> int:
        return sum(map(len, self._points.values()))

    @property
    def reach(self) -> int:
        return max(int(np.abs(points).max()) + max(box) // 2 for box, points in self._points.items())

    @property
    def row_bytes(self) -> float:
        return len(self) / 8

    def bind(self, task: Task) -> None:
        if task.input.kind != "binary":
            raise WoptError(f"Bit planes need binary inputs, found {task.input}. Give --binarize otsu.")
        super().bind(task)

    def warped(self, matrix: np.ndarray) -> Self:
        """Reads each point where `matrix` takes it: the features of a warped page, without making one."""
        extractor = copy(self)
        extractor._points = {
            box: np.rint(points @ matrix).astype(int) for box, points in self._points.items()
        }
        return extractor

    def feature_names(self) -> list[str]:
        names = []
        for (height, width), points in self._points.items():
            names += names_at("pixel" if height == width == 1 else f"ink in {height}x{width}", points)
        return names

    def extract(self, tile: Tile) -> Bits:
        planes = tile.shared((BitPlanes, self.unit), lambda: self._dilate(tile))
        steps = [
            64 * planes.shape[1] * number + tile.steps(points - np.array(box) // 2)
            for number, (box, points) in enumerate(self._points.items())
        ]
        return Bits(Lookup(planes.ravel().view(np.uint8), tile.positions, np.concatenate(steps)))

    def _dilate(self, tile: Tile) -> np.ndarray:
        """In each plane, a bit stands for the box whose top left corner it is."""
        assert isinstance(tile.pixels, Bitmap)
        planes = np.tile(tile.pixels.words, (len(self._points), 1))
        for plane, (height, width) in zip(planes, self._points, strict=True):
            _smear(plane, width, 1)
            _smear(plane, height, tile.shape[1])
        return planes


def _points_by_box(unit: int, wide: bool) -> dict[tuple[int, int], np.ndarray]:
    """For each box's height and width, the offsets at which it is read."""
    half = (unit + 1) // 2
    side, line = max(unit, 2), 4 * unit + 1  # of the small square, and of the rows and columns
    # How far each grid reaches: that of pixels, of the two squares, and across and along the lines.
    core = max(7, 3 * unit + 1)
    small, large, across, along = (unit * n for n in ((7, 8, 7, 6) if wide else (3, 3, 4, 4)))
    lines = _grid(across, half, along, 2 * unit)
    return {
        (1, 1): np.unique(np.concatenate([_grid(4, 1, 4, 1), _grid(core, half, core, half)]), axis=0),
        (side, side): _grid(small, unit, small, unit),
        (2 * unit + 1, 2 * unit + 1): _grid(large, 2 * unit, large, 2 * unit),
        (1, line): lines,
        (line, 1): np.unique(lines[:, ::-1], axis=0),
    }


def _grid(row_reach: int, row_step: int, column_reach: int, column_step: int) -> np.ndarray:
    rows, columns = row_reach // row_step, column_reach // column_step
    return np.mgrid[-rows : rows + 1, -columns : columns + 1].reshape(2, -1).T * (row_step, column_step)


def _smear(words: np.ndarray, length: int, stride: int) -> None:
    """Make bit p the OR of `length` bits: p, p + stride and so on."""
    done = 1
    while done < length:
        step = min(done, length - done)
        whole, part = divmod(step * stride, 64)
        moved = words[whole:] >> np.uint64(part)
        if part:
            moved[:-1] |= words[whole + 1 :] << np.uint64(64 - part)
        words[: len(moved)] |= moved
        done += step
