"""NILC's published candidates: operators on random subsets of a domain."""

from collections.abc import Generator
from copy import deepcopy
from itertools import count, islice
from typing import Any

import numpy as np

from wopt.base.errors import random_seed, whole_number
from wopt.base.spread import spread_map
from wopt.classifiers.base import Classifier
from wopt.classifiers.tree import Tree
from wopt.data.dataset import Dataset, SetLike, as_dataset
from wopt.data.windows import Window, WindowLike, as_window, random_win
from wopt.features.base import Extractor
from wopt.features.raw import Domain, RAWFeatureExtractor
from wopt.features.sample import affordable_rows
from wopt.operators.woperator import WOperator

Parts = tuple[Classifier | type[Classifier], Extractor | type[Extractor]]


class RandomOperators:
    """A `make_operators` for `nilc`. It trains a few operators ahead, in threads or on a cluster.

    Candidates take their (classifier, extractor) from `families` in turn.
    """

    def __init__(
        self, points: int = 40, *families: Parts, include_center: bool = False, seed: int = 0
    ) -> None:
        self.points, self.seed = whole_number("points", points), random_seed(seed)
        self.families = families or ((Tree(seed=seed), RAWFeatureExtractor),)
        self.include_center = include_center

    def __call__(
        self, imageset: SetLike, domain: WindowLike, most: int | None = None
    ) -> Generator[WOperator, None, None]:
        dataset, window = as_dataset(imageset), as_window(domain)
        if dataset.domain is None or not dataset.domain.holds(window):
            dataset.domain = Domain(window)
        random = np.random.RandomState(self.seed)
        untrained = (self._operator(number, window, random) for number in islice(count(), most))
        return spread_map(lambda operator: operator.train(dataset), untrained, most_workers=_workers(dataset))

    def _operator(self, number: int, domain: Window, random: np.random.RandomState) -> WOperator:
        window = random_win(domain, self.points, self.include_center, random)
        parts: Any = self.families[number % len(self.families)]
        return WOperator(window, *(part if isinstance(part, type) else deepcopy(part) for part in parts))


def _workers(dataset: Dataset) -> int:
    """Each holds about two copies of the domain's table."""
    task = dataset.task
    row_bytes = dataset.domain.row_bytes(task)
    rows = min(dataset.labelled_pixels(task), affordable_rows(dataset, task, row_bytes))
    return max(2, int(dataset.reading.memory * 2**20 / 2 / (2 * (row_bytes + 8) * max(rows, 1))))
