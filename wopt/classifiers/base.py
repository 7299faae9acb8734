"""The interface of classifiers."""

from typing import ClassVar

import numpy as np

from wopt.base.component import Component
from wopt.data.meaning.task import Task
from wopt.features.rows import Rows
from wopt.features.tables import Table


class Classifier(Component):
    """Maps rows of features to classes or, if it `can_regress`, to grey values.

    A subclass gives `fit` and `scores`. A row's scores must not depend on the other rows.
    """

    role = "classifier"
    can_regress: ClassVar[bool] = False
    most_rows: int | None = None  # for learners that are slow on many rows

    def fit(self, rows: Rows) -> None:
        raise NotImplementedError

    def scores(self, table: Table) -> np.ndarray:
        """float32 (classes, rows) of probabilities. For regression, (1, rows) of values."""
        raise NotImplementedError

    def predict(self, table: Table) -> np.ndarray:
        """Each row's class index, as uint8."""
        return likeliest(self.scores(table))

    @property
    def is_fitted(self) -> bool:
        return bool(self.learned) and all(getattr(self, name, None) is not None for name in self.learned)

    def check(self, features: int, outputs: int) -> None:
        """Refuse learned state that does not suit these sizes, before any unchecked kernel sees it."""

    def adopt(self, task: Task) -> Task:
        """Called when a classifier that is already fitted is put over operators of this task."""
        return task


def likeliest(scores: np.ndarray) -> np.ndarray:
    """The first of the highest scores in each column."""
    if len(scores) == 2:
        return (scores[1] > scores[0]).view(np.uint8)
    return scores.argmax(axis=0).astype(np.uint8)


def winners(margins: np.ndarray) -> np.ndarray:
    """As `likeliest`, but a lone margin is that of the second class over the first."""
    return (margins[0] > 0).view(np.uint8) if len(margins) == 1 else likeliest(margins)
