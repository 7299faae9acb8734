"""Predicting each binary pattern once. On clean pages, such as scores, most have been seen before."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from wopt.data.tiles import Tile
from wopt.features.raw import Domain, Patterns
from wopt.features.tables import Bits
from wopt_ext import kernels

if TYPE_CHECKING:
    from wopt.operators.base import Operator

Predict = Callable[[Tile], np.ndarray]

_TRIAL_PIXELS, _MOST_NEW = 2**14, 0.7  # with a larger share of new patterns, looking them up does not pay


def predictor(operator: "Operator") -> Predict:
    """`operator.predict`, for a run during which the operator does not change."""
    window, task = operator.raw_window, operator.task
    if window is None or window.sum() > 64 or task.input.kind != "binary" or not task.target.values:
        return operator.predict
    return _Remembering(operator, Domain(window))


class _Remembering:
    def __init__(self, operator: "Operator", domain: Domain) -> None:
        self._operator, self._domain = operator, domain
        self._cache = np.zeros(kernels.CACHE_SLOTS, np.uint64)
        self._asked = self._new = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _Remembering, (self._operator, self._domain)  # a copy starts empty

    def __call__(self, tile: Tile) -> np.ndarray:
        if self._asked > _TRIAL_PIXELS and self._new > _MOST_NEW * self._asked:
            self._asked += len(tile) // 64  # so that it tries again now and then
            return self._operator.predict(tile)
        (patterns,) = self._domain.read(tile).table.data
        answers, missing = kernels.recall(self._cache, patterns)
        self._asked += len(patterns)
        if len(missing):
            unknown = patterns.take(missing)[None]
            groups, first = kernels.distinct_rows(unknown)
            new = Bits(unknown.take(first, axis=1), np.arange(len(self._domain.offsets)))
            stand_in: Any = Patterns(self._domain, new)
            fresh = np.ascontiguousarray(self._operator.predict(stand_in), np.uint8)
            kernels.memorise(self._cache, new.data[0], fresh)
            answers[missing] = fresh.take(groups)
            self._new += len(new)
        return answers
