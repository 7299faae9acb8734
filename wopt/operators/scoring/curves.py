"""ROC and precision-recall curves, from histograms of scores, so that their size is fixed."""

from threading import Lock
from typing import NamedTuple

import numpy as np

# Bins are even in log-odds, because a good model crowds its scores near 0 and 1.
_BINS_PER_UNIT, _LIMIT = 256, 17
_BINS = 2 * _LIMIT * _BINS_PER_UNIT + 1

_lock = Lock()


class Curve(NamedTuple):
    """One class against the rest, as the threshold falls. The first point is that of giving it nowhere."""

    false_positive_rate: np.ndarray
    recall: np.ndarray
    precision: np.ndarray

    @property
    def roc_auc(self) -> float:
        return float(np.trapezoid(self.recall, self.false_positive_rate))

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall steps."""
        return float(np.diff(self.recall) @ self.precision[1:])


class ScoreHistogram:
    """How one class's score is spread over its own pixels, and over the rest. Threads may share it."""

    def __init__(self) -> None:
        self._counts = np.zeros((_BINS, 2), np.int64)

    def merge(self, other: "ScoreHistogram") -> None:
        self._counts += other._counts

    def add(self, scores: np.ndarray, is_member: np.ndarray, pixels: np.ndarray | None = None) -> None:
        """Each score is that of one pixel, unless `pixels` counts them."""
        with np.errstate(divide="ignore", invalid="ignore"):
            chances = scores.clip(0, 1)
            log_odds = np.fmin(np.fmax(np.log(chances / (1 - chances)), -_LIMIT), _LIMIT)  # NaN goes lowest
        cells = ((log_odds + _LIMIT) * _BINS_PER_UNIT).astype(np.intp) * 2 + is_member
        counts = np.bincount(cells, pixels, 2 * _BINS).astype(np.int64, copy=False)
        with _lock:
            self._counts += counts.reshape(_BINS, 2)

    def curve(self) -> Curve | None:
        """None unless both the class and the rest have pixels."""
        false, hits = self._counts[self._counts.any(axis=1)][::-1].cumsum(axis=0).T
        if not (len(hits) and hits[-1] and false[-1]):
            return None
        precision = hits / (hits + false)
        return Curve(np.r_[0, false / false[-1]], np.r_[0, hits / hits[-1]], np.r_[precision[0], precision])
