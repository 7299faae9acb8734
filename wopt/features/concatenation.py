"""Several extractors' features, side by side."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.base import Extractor
from wopt.features.composite import Composite
from wopt.features.descriptors.hog import HOGExtractor
from wopt.features.descriptors.moments import MomentsExtractor
from wopt.features.raw import RAWFeatureExtractor
from wopt.features.tables import Bits, Table, Values


class Concatenation(Composite):
    """Each of `extractors` may have its own window. Without any, they are RAW, HOG and moments."""

    def __init__(self, *extractors: Extractor | type[Extractor], window: WindowLike | None = None) -> None:
        super().__init__(extractors or (RAWFeatureExtractor, HOGExtractor, MomentsExtractor), window)

    @property
    def extractors(self) -> list[Extractor]:
        return self.parts

    @classmethod
    def setting_names(cls) -> list[str]:
        return ["extractors", "window"]

    @classmethod
    def from_config(cls, settings: dict[str, Any], build: Callable[[str, Any], Any]) -> Any:
        specs = settings.get("extractors", [])
        if not isinstance(specs, list | tuple):
            raise WoptError(f"Expected extractors to be a list, such as [raw, hog], found {specs!r}.")
        return cls(*(build("extractor", spec) for spec in specs), window=settings.get("window"))

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        return cls(*settings["extractors"], window=settings["window"])

    def __len__(self) -> int:
        return sum(part.width for part in self.parts)

    def feature_names(self) -> Sequence[str]:
        return [name for part in self.parts for name in part.feature_names()]

    def extract(self, tile: Tile) -> Table:
        tables = [part.checked_table(tile) for part in self.parts]
        if not all(isinstance(table, Bits) for table in tables):
            return Values(np.concatenate([table.as_values().features for table in tables]))
        starts = 64 * np.cumsum([0, *(len(table.data) for table in tables[:-1])])
        columns = [start + table.columns for start, table in zip(starts, tables, strict=True)]
        return Bits(np.concatenate([table.data for table in tables]), np.concatenate(columns))

    def _own_values(self, table: Table, task: Task) -> np.ndarray:
        bounds = pairwise([0, *accumulate(part.width for part in self.parts)])
        tables = (table.select(slice(start, end)) for start, end in bounds)
        return np.hstack([part._own_values(own, task) for part, own in zip(self.parts, tables, strict=True)])
