"""Context levels: features from earlier operators' probabilities around the pixel."""

from functools import partial
from typing import NamedTuple

import numpy as np

from wopt.base.errors import WoptError, whole_number
from wopt.combine.members import OverOperators
from wopt.combine.outputs import outputs_of, scored_classes
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.values import value_name
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.base import names_at
from wopt.features.bit_planes import MAX_UNIT
from wopt.features.tables import Lookup, Table, Values
from wopt.operators.base import Operator
from wopt.operators.tiling import in_batches

_RADII = (1, 2, 4, 8)  # in units


class _Maps(NamedTuple):
    """Of the padded tile."""

    probabilities: np.ndarray  # (planes, rows, columns) of 1 to 255, and 0 outside the mask
    sums: list[list[np.ndarray]]  # by radius: of the mask, then of each plane


class ContextFeatures(OverOperators):
    """Each operator's probabilities at the window's points, and their means within 1, 2, 4 and 8 units."""

    def __init__(self, *operators: Operator, window: WindowLike | None = None, unit: int = 1) -> None:
        super().__init__(operators, window)
        self.unit = whole_number("unit", unit, 1, MAX_UNIT)
        if not self.task.target.values:
            raise WoptError("A context level needs operators that give classes, not shades of grey.")

    def __len__(self) -> int:
        planes = len(self.operators) * len(scored_classes(self.task.target.outputs))
        return planes * (len(self.offsets) + len(_RADII))

    @property
    def reach(self) -> int:
        return self._own_reach + self.members_reach

    def extract(self, tile: Tile) -> Table:
        maps, inner = tile.shared(self, lambda: self._maps(tile))
        rows, columns = tile.coordinates()
        positions = (rows - inner.origin[0]) * inner.shape[1] + columns - inner.origin[1]
        features = [Values(Lookup.in_planes(maps.probabilities, positions, inner.steps(self.offsets))).data]
        for counts, *sums in maps.sums:
            count = np.maximum(counts.take(positions), 1).astype(np.float32)
            features.append(np.array([each.take(positions) / count for each in sums], np.uint8))
        return Values(np.concatenate(features))

    def feature_names(self) -> list[str]:
        values = self.task.target.values
        names = [
            f"{f'operator {number + 1} ' if len(self.operators) > 1 else ''}P({value_name(values[index])})"
            for number in range(len(self.operators))
            for index in scored_classes(len(values))
        ]
        points = [point for name in names for point in names_at(name, self.offsets)]
        return points + [f"mean {name} within {radius * self.unit}" for radius in _RADII for name in names]

    @property
    def _own_reach(self) -> int:
        return max(int(np.abs(self.offsets).max()), _RADII[-1] * self.unit)

    def _maps(self, tile: Tile) -> tuple[_Maps, Tile]:
        """The maps cover the second tile: the same box, with just the margin that this level needs."""
        import cv2

        page = tile.page
        inner = Tile(page, tile.box, self._own_reach, page.inside)
        inside = inner.cut(page.inside)
        assert isinstance(inside, Bitmap)
        wider = Tile(page, tile.box.grown(inner.margin, page.shape), self.members_reach, page.inside)
        scorers = (partial(outputs_of, each, task=self.task, probabilities=True) for each in self.operators)
        outputs = np.concatenate([in_batches(scorer, wider) for scorer in scorers])
        planes, positions = np.zeros((len(outputs), *inner.shape), np.uint8), inside.positions()
        for plane, values in zip(planes, outputs, strict=True):
            plane.ravel()[positions] = np.maximum(values, 1)
        summed, sides = [inside.unpack(), *planes], [2 * radius * self.unit + 1 for radius in _RADII]
        sums = [
            [cv2.boxFilter(each, cv2.CV_32S, (side, side), normalize=False) for each in summed]
            for side in sides
        ]
        return _Maps(planes, sums), inner
