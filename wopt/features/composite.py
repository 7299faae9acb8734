"""Extractors that are built on others."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Self

from wopt.data import windows
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task
from wopt.data.windows import Window, WindowLike
from wopt.features.base import Extractor, as_extractor
from wopt.features.computed import ComputedExtractor
from wopt.features.sample import Sample


class Composite(ComputedExtractor):
    """A part that has no window takes this extractor's, or else its operator's."""

    def __init__(self, parts: Iterable[Extractor | type[Extractor]], window: WindowLike | None) -> None:
        super().__init__(window)
        self.parts = [as_extractor(part) for part in parts]
        own = [part.window for part in self.parts if part.window is not None]
        if self.window is not None:
            self.parts = [part.over(self.window) for part in self.parts]
        elif len(own) == len(self.parts):
            self.window = windows.union(own)

    def over(self, window: Window) -> Self:
        extractor = super().over(window)
        if extractor is not self:
            extractor.parts = [copy(part).over(window) for part in self.parts]
        return extractor

    @property
    def reach(self) -> int:
        return max(part.reach for part in self.parts)

    @property
    def working_bytes(self) -> float:
        return max(self.row_bytes, *(getattr(part, "working_bytes", part.row_bytes) for part in self.parts))

    @property
    def members(self) -> Sequence[Any]:
        return [member for part in self.parts for member in part.members]

    @property
    def needs_fitting(self) -> bool:
        return super().needs_fitting or any(part.needs_fitting for part in self.parts)

    def task_for(self, dataset: Dataset) -> Task:
        return next((part for part in self.parts if part.members), self.parts[0]).task_for(dataset)

    def bind(self, task: Task) -> None:
        super().bind(task)
        for part in self.parts:
            part.bind(task)

    def fit(self, sample: Sample) -> None:
        for part in self.parts:
            part.fit(sample)
