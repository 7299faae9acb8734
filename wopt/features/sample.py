"""Choosing the pixels to train on, within a memory budget."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.threads import Memo, thread_map
from wopt.data.bitmap import Box
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.features.rows import Rows
from wopt.features.tables import Table, join_rows

Result = TypeVar("Result")

_LEARNER_COPIES = 5  # growing a tree holds a table about this many times
_BYTES_BESIDE_FEATURES = 8


def affordable_rows(dataset: Dataset, task: Task, row_bytes: float) -> int:
    """Beyond these counts, more rows cost time and teach little."""
    useful = 4_000_000 if task.input.kind == "binary" else 500_000
    row_bytes = _LEARNER_COPIES * (row_bytes + _BYTES_BESIDE_FEATURES)
    return max(1000, min(useful, int(dataset.reading.memory * 2**20 * 0.75 / row_bytes)))


class Sample:
    """All the labelled pixels of a set or, if they are too many, a random share. Always the same ones."""

    def __init__(self, dataset: Dataset, task: Task, share: float) -> None:
        self.dataset, self.task, self.share = dataset, task, share
        self.memo = Memo()

    @staticmethod
    def of(dataset: Dataset, task: Task, most_rows: int | None) -> "Sample":
        """Operators that train on one dataset get the same sample, and so share what it has extracted."""
        share = min(1.0, (most_rows or np.inf) / max(dataset.labelled_pixels(task), 1))
        return dataset.memo.get((Sample, task, share), lambda: Sample(dataset, task, share))

    @staticmethod
    def within(dataset: Dataset, task: Task, row_bytes: float, most_rows: int | None = None) -> "Sample":
        """With no more rows of this size than the memory budget allows."""
        return Sample.of(dataset, task, min(affordable_rows(dataset, task, row_bytes), most_rows or 2**31))

    def map(
        self, function: Callable[[Tile, LabelledPage], Result], reach: int, batch_rows: int | None = None
    ) -> list[Result]:
        """Call `function` on each batch of the sample's pixels. Pages are streamed."""

        def on_page(labelled: LabelledPage) -> list[Result]:
            def on_box(box: Box) -> list[Result]:
                tile = self._thinned(Tile(labelled.page, box, reach, labelled.wanted), labelled)
                return [function(batch, labelled) for batch in tile.batches(batch_rows)]

            return [result for results in thread_map(on_box, labelled.page.boxes()) for result in results]

        pages = self.dataset.map(self.task, on_page, "Extracting")
        if not any(pages):
            raise WoptError(f"{self.dataset.name}: no labelled pixel lies inside the masks. White is inside.")
        return [result for results in pages for result in results]

    def rows(self, extract: Callable[[Tile], Table], reach: int, batch_rows: int | None = None) -> Rows:
        def on_batch(tile: Tile, labelled: LabelledPage) -> tuple[Table, np.ndarray]:
            return extract(tile).filled(), labelled.targets(tile)

        tables, targets = zip(*self.map(on_batch, reach, batch_rows), strict=True)
        return Rows(join_rows(tables), np.concatenate(targets), self.task.target.values)

    def _thinned(self, tile: Tile, labelled: LabelledPage) -> Tile:
        if self.share == 1 or not len(tile):
            return tile
        random = np.random.default_rng([self.dataset.reading.seed, *labelled.number, *tile.box[:2]])
        chosen = random.choice(
            len(tile), random.binomial(len(tile), self.share), replace=False, shuffle=False
        )
        return tile.at(tile.positions[np.sort(chosen)])
