"""Running an operator over a page, tile by tile in threads."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from wopt.base.errors import WoptError, whole_number
from wopt.base.threads import thread_map
from wopt.data.bitmap import Bitmap, Box
from wopt.data.meaning.values import as_colours
from wopt.data.tiles import Page, Tile
from wopt.operators.remembering import predictor

if TYPE_CHECKING:
    from wopt.operators.base import Operator

Result = TypeVar("Result")


def map_tiles(
    function: Callable[[Tile], Result], page: Page, reach: int, wanted: Bitmap, tile_size: int | None = None
) -> list[Result]:
    """Call `function` on each tile that has wanted pixels."""

    def on_box(box: Box) -> list[Result]:
        tile = Tile(page, box, reach, wanted)
        return [function(tile)] if len(tile) else []

    boxes = page.boxes(None if tile_size is None else whole_number("tile_size", tile_size))
    return [result for results in thread_map(on_box, boxes) for result in results]


def in_batches(function: Callable[[Tile], np.ndarray], tile: Tile, size: int | None = None) -> np.ndarray:
    return np.concatenate([function(batch) for batch in tile.batches(size)], axis=-1)


class Results:
    """Makes whole result pages, during a run in which the operator does not change."""

    def __init__(self, operator: "Operator") -> None:
        self._task, self._reach, self._predict = operator.task, operator.reach, predictor(operator)

    def result(self, page: Page, tile_size: int | None = None) -> np.ndarray:
        """In the ideals' own values or colours."""
        task = self._task
        values = np.array([*task.target.values, task.outside])
        if not task.has_colours:
            return self.coded(page, values.astype(task.target.depth), tile_size)
        colours = as_colours(values).astype(np.uint8).view("V3")[:, 0]  # each is one item
        return self.coded(page, colours, tile_size).view(np.uint8).reshape(*page.shape, 3)

    def coded(self, page: Page, codes: np.ndarray, tile_size: int | None = None) -> np.ndarray:
        """`codes` has what to write for each class, and last what to write outside the mask."""
        picture, target = np.full(page.shape, codes[-1]), self._task.target

        def fill(tile: Tile) -> None:
            predicted = in_batches(self._predict, tile)
            values = codes.take(predicted) if target.values else target.own_values(predicted)
            tile.write(picture, values, codes[-1])

        map_tiles(fill, page, self._reach, page.inside, tile_size)
        return picture


def probabilities(
    operator: "Operator", page: Page, tile_size: int | None = None, *, as_bytes: bool = False
) -> np.ndarray:
    """(classes, rows, columns), with the classes in increasing order of value."""
    task, one = operator.task, 255 if as_bytes else 1
    if not task.target.values:
        raise WoptError("This model gives shades of grey, not classes, so it has no probabilities.")
    order = np.argsort(task.target.values)
    outside = (np.array(task.target.values)[order] == task.outside) * one
    maps = np.empty((len(order), *page.shape), np.uint8 if as_bytes else np.float32)
    maps[:] = outside[:, None, None]

    def scores(batch: Tile) -> np.ndarray:
        return to_bytes(operator.scores(batch)) if as_bytes else operator.scores(batch)

    def fill(tile: Tile) -> None:
        planes = in_batches(scores, tile)
        for picture, index, elsewhere in zip(maps, order, outside, strict=True):
            tile.write(picture, planes[index], elsewhere)

    map_tiles(fill, page, operator.reach, page.inside, tile_size)
    return maps


def to_bytes(probabilities: np.ndarray) -> np.ndarray:
    return (probabilities * np.float32(255) + np.float32(0.5)).astype(np.uint8)
