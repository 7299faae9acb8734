"""The interface of feature extractors."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from wopt.base.component import Component, instance_of
from wopt.base.errors import WoptError
from wopt.data import windows
from wopt.data.dataset import Dataset, SetLike, as_dataset
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.data.windows import Window, WindowLike
from wopt.features.rows import Rows
from wopt.features.sample import Sample
from wopt.features.tables import Table


class Extractor(Component):
    """Describes each pixel by features of what lies around it.

    A subclass gives `__len__` and `extract`. Without a window of its own, it takes its operator's.
    """

    role = "extractor"
    usual_classifier: ClassVar[str | dict[str, Any]] = "tree"  # as a config spells it, for `--extractor`

    def __init__(self, window: WindowLike | None = None) -> None:
        self.window: Window | None = None if window is None else windows.as_window(window)
        self.task: Task | None = None

    def __len__(self) -> int:
        """The number of features."""
        raise NotImplementedError

    def extract(self, tile: Tile) -> Table:
        """A row for each of the tile's positions. It must not depend on how the page was tiled."""
        raise NotImplementedError

    def bind(self, task: Task) -> None:
        """Called before `fit` and after loading: the place to refuse a task, or invalid learned state."""
        self.task = task

    def fit(self, sample: Sample) -> None:
        """Learn whatever `extract` needs."""

    @property
    def needs_fitting(self) -> bool:
        return any(getattr(self, name, None) is None for name in self.learned)

    def over(self, window: Window) -> Self:
        """Itself if it has a window. Else a copy with this one, since other operators may be given it too."""
        if self.window is not None:
            return self
        extractor = copy(self)
        extractor.window = window
        return extractor

    @property
    def own_window(self) -> Window:
        if self.window is None:
            raise WoptError(
                f"This {type(self).__name__} has no window. Give it one, or use it in a WOperator."
            )
        return self.window

    @property
    def offsets(self) -> np.ndarray:
        """The (row, column) of each window point, from the origin."""
        return windows.offsets(self.own_window)

    @property
    def reach(self) -> int:
        """How far from a pixel `extract` looks."""
        return int(np.abs(self.offsets).max())

    @property
    def members(self) -> Sequence[Any]:
        """The operators whose outputs these features are."""
        return ()

    @property
    def raw_window(self) -> Window | None:
        """A window, if `extract` also takes `Patterns` over it in place of a tile."""
        return None

    @property
    def width(self) -> int:
        """The number of features in `extract`'s table."""
        return len(self)

    @property
    def row_bytes(self) -> float:
        """About how much memory a row takes."""
        return 4 * self.width

    @property
    def batch_rows(self) -> int | None:
        """How many rows to extract at once, if a tile's usual batch would take too much memory."""
        return None

    def feature_names(self) -> Sequence[str]:
        return [f"feature {number}" for number in range(self.width)]

    def shortcut(self, classifier: Any, tile: Tile) -> np.ndarray | None:
        """What the classifier would predict, if that can be had without every feature of every pixel."""
        return None

    def checked_table(self, tile: Tile) -> Table:
        """Kernels do not check indices, and the extractor may be the user's own."""
        table = self.extract(tile)
        if not isinstance(table, Table) or (len(table), table.width) != (len(tile), self.width):
            raise WoptError(
                f"Expected {type(self).__name__}.extract to give a table of {self.width} features "
                f"by {len(tile)} pixels."
            )
        return table

    def task_for(self, dataset: Dataset) -> Task:
        return dataset.task

    def sample(self, dataset: Dataset, task: Task, most_rows: int | None = None) -> Sample:
        row_bytes = max(self.row_bytes, dataset.domain.row_bytes(task) if dataset.domain else 0)
        return Sample.within(dataset, task, row_bytes, most_rows)

    def rows(self, sample: Sample) -> Rows:
        """The training rows of a sample."""
        return sample.rows(self.checked_table, self.reach, self.batch_rows)

    def extract_dataset(self, imageset: SetLike, ordered: bool = True, **reading: Any) -> tuple[Any, Any]:
        """`(X, y)` for every masked pixel, in the images' own values.

        Rows always come in the same order, whatever `ordered` is.
        """
        dataset = as_dataset(imageset, **reading)
        task = self.task_for(dataset)
        self.bind(task)
        sample = Sample.of(dataset, task, most_rows=None)
        if self.needs_fitting:
            self.fit(sample)
        rows = self.rows(sample)
        return self._own_values(rows.table, task), task.target.own_values(rows.targets)

    def _own_values(self, table: Table, task: Task) -> np.ndarray:
        return table.matrix()


def names_at(plane: str, offsets: np.ndarray) -> list[str]:
    """A feature's name for each point, in the form that `wopt.features.places` reads."""
    return [f"{plane} at {row:+}, {column:+}" for row, column in offsets.tolist()]


def as_extractor(given: Extractor | type[Extractor]) -> Extractor:
    return instance_of(given, Extractor, "RAWFeatureExtractor")
