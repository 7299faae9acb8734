"""Boosting, a stage at a time."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from wopt.base.progress import track
from wopt.base.threads import thread_map
from wopt.classifiers.boosting.ensemble import Ensemble, Stage
from wopt.classifiers.boosting.groves import average, grow_grove
from wopt.classifiers.boosting.parts import Examples, TrainingPart, ValidationPart, in_pieces
from wopt.classifiers.boosting.sampling import Sampler
from wopt.classifiers.boosting.settings import Settings

_GROVES = 2  # fixed, so that the model does not depend on the thread count
_MEMORY = 0.8  # how much of a feature's past gain still counts after a stage
_CURIOSITY = 0.3  # the appeal of a feature with no gain, against the mean


class Progress(NamedTuple):
    """Where training stands. The loss and error are those of the validation rows, if any."""

    stages: int
    undecided: float  # the share of training rows still within the margin
    loss: float | None  # log loss, or mean squared error
    error: float | None  # the share of wrong classes, or mean absolute error


def boost(
    training: Sequence[Examples],
    classes: int | None,
    settings: Settings,
    *,
    validation: Sequence[Examples] = (),
    patience: int = 10,
    deadline: float = np.inf,
    callback: Callable[[Progress], object] | None = None,
) -> Ensemble:
    """Train for this many classes or, given None, for regression.

    With validation rows, training stops `patience` stages after their lowest error, and keeps the stages
    up to it. No stage but the first begins unless it can end by `deadline`, on `time.monotonic`'s clock.
    However it stopped, `stages=len(result)` repeats the result.
    """
    base = _prior(training, classes)
    margin = None if classes is None else settings.margin
    parts = list(thread_map(partial(TrainingPart, base=base, margin=margin), in_pieces(training)))
    held_out = list(thread_map(partial(ValidationPart, base=base, margin=margin), in_pieces(validation)))
    rows = sum(len(part.source) for part in parts)
    stages: list[Stage] = []
    gains: list[np.ndarray] = []
    recent = np.zeros(len(training[0].source.offsets))
    kept, lowest = 0, np.inf
    for index in track(range(settings.stages), "Boosting", settings.stages):
        started = time.monotonic()
        appeal = recent + (_CURIOSITY * recent.mean() or 1)
        grow = partial(grow_grove, Sampler(parts, settings.sample), appeal, settings)
        randoms = [np.random.default_rng([settings.seed, index, grove]) for grove in range(_GROVES)]
        groves, grove_gains = zip(*thread_map(grow, randoms), strict=True)
        stages.append(average(groves))
        gains.append(np.sum(grove_gains, axis=0))
        recent = _MEMORY * recent + _shares(gains[-1])
        list(thread_map(methodcaller("add", stages[-1]), [*parts, *held_out]))

        undecided = sum(len(part.undecided) for part in parts)
        loss = error = None
        if held_out:
            totals = np.sum([part.totals for part in held_out], axis=0)
            loss, error = (totals[:2] / totals[2]).tolist()
        if error is None or error <= lowest or not kept:
            kept, lowest = len(stages), error or 0.0
        if callback:
            callback(Progress(len(stages), undecided / rows, loss, error))
        now = time.monotonic()
        if not undecided or len(stages) - kept >= patience or now + (now - started) > deadline:
            break
    return Ensemble.of(base, margin, stages[:kept], _shares(np.sum(gains[:kept], axis=0)))


def _prior(training: Sequence[Examples], classes: int | None) -> np.ndarray:
    """The best constant scores, with rare classes raised so that none starts near the margin."""
    if classes is None:
        total = sum(np.sum(y if w is None else y * w, dtype=float) for _, y, w in training)
        weight = sum(len(y) if w is None else np.sum(w, dtype=float) for _, y, w in training)
        return np.array([total / weight], np.float32)
    counts = np.sum([np.bincount(y, w, max(classes, 2)) for _, y, w in training], axis=0)
    logits = np.log(counts / counts.sum() + 0.01)
    return (np.diff(logits) if classes <= 2 else logits).astype(np.float32)


def _shares(gains: np.ndarray) -> np.ndarray:
    return gains / (gains.sum() or 1)
