"""Trying a context level over a first level's out-of-fold probabilities."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wopt.classifiers.boost import Boost
from wopt.combine.context import ContextFeatures
from wopt.data.labelled import LabelledPage
from wopt.data.tiles import Tile
from wopt.experiments.plan import held_out
from wopt.experiments.plan.draws import Batch, Draw
from wopt.experiments.plan.folds import Halves
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

MOST_CLASSES = 16
_LEAST_GAIN = 0.03  # of the error: less would not pay for the time that applying takes
_DENSE_PIXELS = 4_000_000  # the most that the folds are applied to
_MOST_VALUES = 40_000_000  # in the table


class Trial(NamedTuple):
    operator: WOperator
    scored: list[held_out.Scored]
    error: float
    error_without: float

    @property
    def helps(self) -> bool:
        return self.error < (1 - _LEAST_GAIN) * self.error_without


class _OutOfTimeError(Exception):
    pass


class _OutOfFold(Operator):
    """On one example, each pixel's scores from the fold that was trained without it."""

    def __init__(self, folds: Sequence[Operator], halves: Halves, example: int, deadline: float) -> None:
        super().__init__()
        self._folds, self._halves, self._example, self._deadline = folds, halves, example, deadline
        self.bind(folds[0].task)

    @property
    def reach(self) -> int:
        return self._folds[0].reach

    def scores(self, tile: Tile) -> np.ndarray:
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError
        sides = self._halves.sides(self._example, *tile.coordinates())
        scores = np.empty((self.task.target.outputs, len(tile)), np.float32)
        for side, fold in enumerate(self._folds):
            if len(own := np.flatnonzero(sides == side)):
                scores[:, own] = fold.scores(tile.at(tile.positions[own]))
        return scores


def try_context(
    first: Operator, folds: Sequence[Operator], halves: Halves, draw: Draw, unit: int, deadline: float
) -> Trial | None:
    """None if the time runs out, or the pixels that it can afford are all on one side."""
    started = time.monotonic()
    task, seed = first.task, draw.dataset.reading.seed
    classes = task.target.outputs
    if not 2 <= classes <= MOST_CLASSES:
        return None
    window = 5 if classes == 2 else 3
    features = ContextFeatures(first, window=window, unit=unit)

    def out_of_fold(page: LabelledPage) -> list[ContextFeatures]:
        scorer = _OutOfFold(folds, halves, page.number[0], started + 0.6 * (deadline - started))
        return [ContextFeatures(scorer, window=window, unit=unit)]

    def fit(batches: list[Batch]) -> Boost:
        classifier = Boost(stages=3, depth=4, l2=10, sample=16384, seed=seed)
        classifier.fit_examples([batch.examples for batch in batches], classes)
        if time.monotonic() > deadline:
            raise _OutOfTimeError
        return classifier

    area = sum(patch.area for patch in draw.patches)
    dense_pixels = int(draw.counts.sum()) if task.ink_only else area
    area = min(area, area * _DENSE_PIXELS // dense_pixels)
    try:
        batches = Draw(draw.dataset, task, area, _MOST_VALUES // features.width).batches(out_of_fold)
        sides = halves.both(batches)
        if not all(sides):
            return None
        scored = held_out.cross_score(fit, *sides)
        operator = WOperator.over(window, fit(batches), features, task)
    except _OutOfTimeError:
        return None
    unaided = [_first_level(batch, window, classes) for batch in batches]
    error, error_without = (held_out.measures(each, classes)["error"] for each in (scored, unaided))
    return Trial(operator, scored, error, error_without)


def _first_level(batch: Batch, window: int, classes: int) -> held_out.Scored:
    """Its probabilities are the features at the centre of the window."""
    source, targets, weights = batch.examples
    centres = np.arange(1 if classes == 2 else classes) * window**2 + window**2 // 2
    return held_out.Scored(source.read(np.arange(len(source)), centres) - np.float32(127.5), targets, weights)
