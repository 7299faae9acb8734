"""What evaluation asks of whatever it scores, so that operators and stored results share one path."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.operators.base import Operator
from wopt.operators.remembering import predictor
from wopt.operators.tiling import in_batches

OnTile = Callable[[Tile], np.ndarray]


class Answer(NamedTuple):
    """One page's result, to be read tile by tile."""

    inside: Bitmap  # elsewhere, the result is the task's outside value
    reach: int
    predict: OnTile  # indices into `values`; shades, if there are none
    values: tuple[float, ...]
    scores: OnTile | None = None  # a batch's probabilities of the task's classes


class Contender(Protocol):
    @property
    def task(self) -> Task: ...

    @property
    def border(self) -> tuple[int, int]: ...

    @property
    def training_pages(self) -> set[int]: ...

    def answer(self, page: LabelledPage) -> Answer: ...


class Applied:
    """An operator as a `Contender`."""

    def __init__(self, operator: Operator) -> None:
        self.operator, self.task = operator, operator.task
        self.border, self.training_pages = operator.border, operator.training_pages
        self._predict = partial(in_batches, predictor(operator))

    def answer(self, page: LabelledPage) -> Answer:
        operator, target, predict = self.operator, self.task.target, self._predict
        if not target.values:
            return Answer(page.page.inside, operator.reach, lambda tile: target.own_values(predict(tile)), ())
        return Answer(page.page.inside, operator.reach, predict, target.values, operator.scores)
