"""Drawing the pixels to boost on: first tiles, up to an area, and then rows within them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.threads import thread_map
from wopt.classifiers.boost import source_of
from wopt.classifiers.boosting import Examples
from wopt.data.bitmap import Bitmap, Box, as_array
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.features.base import Extractor
from wopt.features.tables import Bits, Table

_RUN_BITS = 5  # packed pixels are read fastest in runs, so they are drawn 32 at a time
_NEAR_BOUNDARY = 6  # how much likelier a pixel within two of another class is to be drawn


class Patch(NamedTuple):
    page: tuple[int, int]
    box: Box
    counts: np.ndarray  # its labelled pixels, by class

    @property
    def area(self) -> int:
        return self.box.height * self.box.width


class Batch(NamedTuple):
    """Rows from one tile. `copies` are the same pixels seen through warped windows."""

    page: tuple[int, int]
    rows: np.ndarray  # in the page
    columns: np.ndarray
    examples: Examples
    copies: list[Examples]

    def subset(self, keep: np.ndarray) -> "Batch":
        if keep.all():
            return self

        def some(examples: Examples) -> Examples:
            source, targets, weights = examples
            source = replace(source, positions=source.positions[keep])
            return Examples(source, targets[keep], None if weights is None else weights[keep])

        copies = list(map(some, self.copies))
        return Batch(self.page, self.rows[keep], self.columns[keep], some(self.examples), copies)


def labelled_patches(dataset: Dataset, task: Task) -> list[Patch]:
    """Every tile that has labelled pixels, in a random order that starts with one for each class."""

    def on_page(labelled: LabelledPage) -> list[Patch]:
        by_class = labelled.class_counts
        counts = ((box, labelled.ideal.counts_in(labelled.wanted, box)) for box in labelled.page.boxes())
        return [Patch(labelled.number, box, by_class(by_value)) for box, by_value in counts if by_value.any()]

    def in_order() -> list[Patch]:
        patches = [patch for page in dataset.map(task, on_page, "Counting") for patch in page]
        if not patches:
            raise WoptError(f"{dataset.name}: no labelled pixel lies inside the masks. White is inside.")
        order = np.random.default_rng(dataset.reading.seed).permutation(len(patches))
        shuffled = [patches[index] for index in order]
        firsts = _first_with_each_class(shuffled)
        others = [patch for place, patch in enumerate(shuffled) if place not in firsts]
        return [shuffled[place] for place in sorted(firsts)] + others

    return dataset.memo.get((Patch, task), in_order)


class Draw:
    """About `rows` labelled pixels, from tiles that cover about `area`. Always the same ones."""

    def __init__(self, dataset: Dataset, task: Task, area: int, rows: int) -> None:
        self.dataset, self.task = dataset, task
        patches = labelled_patches(dataset, task)
        area_before = np.cumsum([0, *(patch.area for patch in patches[:-1])])
        for_the_area = int(np.count_nonzero(area_before < area))
        for_every_class = max(_first_with_each_class(patches)) + 1
        self.patches = patches[: max(for_the_area, for_every_class)]
        self.counts = np.sum([patch.counts for patch in self.patches], axis=0)
        self._share = rows / self.counts.sum()
        self._boxes: dict[tuple[int, int], list[Box]] = {}
        for patch in sorted(self.patches, key=lambda patch: patch[:2]):
            self._boxes.setdefault(patch.page, []).append(patch.box)

    def batches(self, extractors: Callable[[LabelledPage], Sequence[Extractor]]) -> list[Batch]:
        """The first of a page's extractors gives its rows, and any others give copies of them."""

        def on_page(labelled: LabelledPage) -> list[Batch]:
            if labelled.number not in self._boxes:
                return []
            views, boxes = extractors(labelled), self._boxes[labelled.number]
            tiles = thread_map(lambda box: list(self._on_box(labelled, box, views)), boxes)
            return [batch for batches in tiles for batch in batches]

        return [batch for page in self.dataset.map(self.task, on_page, "Extracting") for batch in page]

    def area_per_second(self, extractor: Extractor) -> float:
        """How fast one thread computes the first tile's features, once imports are done."""
        page, box = self.patches[0][:2]
        example = next(each for each in self.dataset.pages_of(page[0]) if each.number == page)
        labelled = LabelledPage(example, self.task, self.dataset.reading)
        for _ in range(2):
            started = time.perf_counter()
            extractor.extract(next(Tile(labelled.page, box, extractor.reach, labelled.wanted).batches(1024)))
        return box.height * box.width / (time.perf_counter() - started)

    def _on_box(self, labelled: LabelledPage, box: Box, views: Sequence[Extractor]) -> Iterator[Batch]:
        tile = Tile(labelled.page, box, max(view.reach for view in views), labelled.wanted)
        tile, weights = self._thinned(tile, labelled)
        start = 0
        for part in tile.batches(views[0].batch_rows or 2**20):
            targets = labelled.targets(part)
            own_weights = None if weights is None else weights[start : start + len(part)]
            start += len(part)
            first, *copies = (
                Examples(source_of(_compact(view.checked_table(part))), targets, own_weights)
                for view in views
            )
            rows, columns = (axis.astype(np.int32) for axis in part.coordinates())
            yield Batch(labelled.number, rows, columns, first, copies)

    def _thinned(self, tile: Tile, labelled: LabelledPage) -> tuple[Tile, np.ndarray | None]:
        """Rows that were likelier to be drawn get weights that undo it."""
        if self._share >= 1:
            return tile, None
        random = np.random.default_rng([self.dataset.reading.seed, *labelled.number, *tile.box[:2]])
        if isinstance(tile.page.pixels, Bitmap):
            runs = random.random((tile.positions[-1] >> _RUN_BITS) + 1, np.float32) < self._share
            return tile.at(tile.positions[runs.take(tile.positions >> _RUN_BITS)]), None
        chances = np.full(len(tile), self._share, np.float32)
        if self.task.target.values:
            chances[_is_near_boundary(tile, labelled)] *= _NEAR_BOUNDARY
            chances = np.minimum(chances * np.float32(self._share / chances.mean(dtype=float)), 1)
        drawn = np.flatnonzero(random.random(len(tile), np.float32) < chances)
        return tile.at(tile.positions[drawn]), np.float32(self._share) / chances[drawn]


def _first_with_each_class(patches: Sequence[Patch]) -> set[int]:
    return set(np.argmax([patch.counts > 0 for patch in patches], axis=0).tolist())


def _compact(table: Table) -> Table:
    """The planes or the table read from them, whichever is smaller."""
    if table.lookup is None or isinstance(table, Bits):
        return table
    return table if table.lookup.source.size <= len(table) * table.width else table.filled()


def _is_near_boundary(tile: Tile, labelled: LabelledPage) -> np.ndarray:
    import cv2

    codes = as_array(tile.cut(labelled.ideal.codes))
    return cv2.morphologyEx(codes, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).take(tile.positions) > 0
