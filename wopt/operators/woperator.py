"""W-operators: a classifier over the features of a window."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from wopt.base.component import instance_of
from wopt.base.errors import WoptError
from wopt.classifiers.base import Classifier
from wopt.classifiers.tree import Tree
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.data.windows import Window, WindowLike, as_window
from wopt.features.base import Extractor, as_extractor
from wopt.features.raw import RAWFeatureExtractor
from wopt.features.tables import Table
from wopt.operators.base import Operator
from wopt.operators.tiling import in_batches


class WOperator(Operator):
    """The classifier and the extractor may be classes or instances.

    Over a `CombinationPattern`, a classifier that is already fitted needs no training.
    """

    def __init__(
        self,
        window: WindowLike,
        classifier: Classifier | type[Classifier] = Tree,
        extractor: Extractor | type[Extractor] = RAWFeatureExtractor,
    ) -> None:
        super().__init__()
        self.window = as_window(window)
        self.classifier: Classifier = instance_of(classifier, Classifier, "Tree() or SKClassifier(estimator)")
        self.extractor = as_extractor(extractor).over(self.window)
        if self.extractor.task is not None and self.extractor.members and self.classifier.is_fitted:
            self.bind(self.classifier.adopt(self.extractor.task))

    @classmethod
    def over(
        cls, window: WindowLike, classifier: Classifier, extractor: Extractor, task: Task
    ) -> "WOperator":
        """From parts that are already fitted to this task."""
        operator = cls(window, Tree, extractor)
        operator.classifier = classifier
        operator.bind(task)
        return operator

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        operator = cls(np.asarray(settings["window"]), Tree, settings["extractor"])
        operator.classifier = instance_of(settings["classifier"], Classifier, "a classifier")
        return operator

    @property
    def reach(self) -> int:
        return self.extractor.reach

    @property
    def raw_window(self) -> Window | None:
        return self.extractor.raw_window

    @property
    def border(self) -> tuple[int, int]:
        return self.window.shape[0] // 2, self.window.shape[1] // 2

    @property
    def training_pages(self) -> set[int]:
        return super().training_pages.union(*(member.training_pages for member in self.extractor.members))

    def fit(self, dataset: Dataset) -> Task:
        task = self.extractor.task_for(dataset)
        if not task.target.values and not self.classifier.can_regress:
            raise WoptError(
                f"{dataset.name}: the ideals are shades of grey, which {type(self.classifier).__name__} "
                "cannot learn. Use the built-in trees, or give --classes if the ideals are blurred labels."
            )
        self.extractor.bind(task)
        sample = self.extractor.sample(dataset, task, self.classifier.most_rows)
        self.extractor.fit(sample)
        self.classifier.fit(self.extractor.rows(sample))
        self.classifier = copy(self.classifier)  # the caller may give it to another operator to fit
        return task

    def bind(self, task: Task) -> None:
        self.extractor.bind(task)
        self.classifier.check(self.extractor.width, task.target.outputs)
        super().bind(task)

    def scores(self, tile: Tile) -> np.ndarray:
        return self._on_features(self.classifier.scores, tile)

    def predict(self, tile: Tile) -> np.ndarray:
        if not self.task.target.values:
            return self.scores(tile)[0]
        answers = self.extractor.shortcut(self.classifier, tile)
        return self._on_features(self.classifier.predict, tile) if answers is None else answers

    def _on_features(self, function: Callable[[Table], np.ndarray], tile: Tile) -> np.ndarray:
        extract, size = self.extractor.checked_table, self.extractor.batch_rows
        if size is None or len(tile) <= size:
            return function(extract(tile))
        return in_batches(lambda batch: function(extract(batch)), tile, size)
