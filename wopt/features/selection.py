"""Window selection: RAW features of the points that tell most about the ideal."""

from typing import Any

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.errors import WoptError, random_seed, whole_number
from wopt.base.threads import checkpoint
from wopt.data import windows
from wopt.data.meaning.task import Task
from wopt.data.windows import Window, WindowLike
from wopt.features.raw import RAWFeatureExtractor
from wopt.features.sample import Sample
from wopt_ext import kernels

_LEVELS = 16  # for grey pixels and grey ideals
_PROBES_AT_ONCE = 128


class Selection(RAWFeatureExtractor):
    """Keeps the best `points` of its window, or else the better half. `scores` rates each point."""

    learned = ("scores",)
    scores: np.ndarray | None = None
    _ranking_rows: int

    def __init__(self, window: WindowLike | None = None, points: int | None = None) -> None:
        super().__init__(window)
        self.points = None if points is None else whole_number("points", points)

    def rate(self, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A score for each of (features, rows). Higher is better."""
        raise NotImplementedError

    @property
    def chosen_window(self) -> Window:
        """The points that were kept, in a window of the same shape."""
        if self.scores is None:
            raise WoptError(
                f"This {type(self).__name__} has chosen no window yet. "
                "Train its operator, then read operator.extractor.chosen_window."
            )
        return self._best_points

    @property
    def offsets(self) -> np.ndarray:
        return windows.offsets(self._best_points)

    @property
    def raw_window(self) -> Window:
        return self._best_points

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        require(state["scores"] is not None, "point scores")
        return super().rebuild(settings, state)

    def bind(self, task: Task) -> None:
        super().bind(task)
        if self.scores is not None:
            require_array(self.scores, np.float64, (int(self.own_window.sum()),), "point scores")

    def fit(self, sample: Sample) -> None:
        every, task = RAWFeatureExtractor(self.window), sample.task
        every.bind(task)
        rows = every.rows(Sample.within(sample.dataset, task, 4 * len(every), self._ranking_rows))
        labels = rows.targets if rows.classes else _levels(rows.targets)
        scores = self.rate(rows.table.as_values().features, labels)
        self.scores = scores.reshape(task.input.channels, -1).sum(axis=0)

    @property
    def _best_points(self) -> Window:
        """Before `fit`, any points will do: only their number is asked for."""
        places = np.flatnonzero(self.own_window)
        if self.scores is not None:
            places = places[np.argsort(-self.scores, kind="stable")]
        window = np.zeros_like(self.own_window)
        window.flat[places[: self.points or (len(places) + 1) // 2]] = 1
        return window


class MutualInformation(Selection):
    """Rates a point by the bits that it alone tells about the ideal."""

    _ranking_rows = 200_000

    def rate(self, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
        classes, labels = int(labels.max()) + 1, labels.astype(np.intp)

        def information(values: np.ndarray) -> float:
            joint = np.bincount(labels * _LEVELS + _levels(values), minlength=classes * _LEVELS)
            joint = joint.reshape(classes, _LEVELS)
            return _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint)

        return np.array([information(values) for values in features])


class Relief(Selection):
    """Rates a point by how much more it differs between near patterns of two classes than of one.

    Each of `probes` random patterns is compared with its nearest `neighbours` of either kind
    (Kira and Rendell, 1992; Kononenko, 1994). So it finds points that matter only together.
    """

    _ranking_rows = 20_000

    def __init__(
        self,
        window: WindowLike | None = None,
        points: int | None = None,
        *,
        probes: int = 4000,
        neighbours: int = 3,
        seed: int = 0,
    ) -> None:
        super().__init__(window, points)
        self.probes = whole_number("probes", probes)
        self.neighbours = whole_number("neighbours", neighbours)
        self.seed = random_seed(seed)

    def rate(self, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
        # Shuffled, so that ties between neighbours favour no page.
        order = np.random.default_rng(self.seed).permutation(len(labels))
        features, labels = features.take(order, axis=1).astype(np.float32, copy=False), labels[order]
        features -= features.min()
        features /= features.max() or 1
        probes = np.arange(min(self.probes, len(labels)))
        scores = np.zeros(len(features))
        for label in np.unique(labels[probes]):
            in_class = labels == label
            patterns = features.T[probes[in_class[probes]]]
            hits, misses = features.compress(in_class, 1), features.compress(~in_class, 1)
            if hits.shape[1] > 1 and misses.size:
                scores += self._gaps(patterns, misses) - self._gaps(patterns, hits, among_them=True)
        return scores / len(probes)

    def _gaps(self, patterns: np.ndarray, pool: np.ndarray, among_them: bool = False) -> np.ndarray:
        """For each feature, the sum over the patterns of its mean difference from their nearest in `pool`.

        With `among_them`, the patterns are the pool's first, and none is its own neighbour.
        """
        gaps, squares = np.zeros(len(pool)), np.square(pool).sum(axis=0)
        neighbours = min(self.neighbours, pool.shape[1] - among_them)
        for start in range(0, len(patterns), _PROBES_AT_ONCE):
            checkpoint()
            some = patterns[start : start + _PROBES_AT_ONCE]
            rows = np.arange(len(some))
            distances = kernels.mix_features(np.multiply(some, -2, order="C"), pool)
            distances += squares  # each pattern's own square would not change its order
            if among_them:
                distances[rows, start + rows] = np.inf
            for _ in range(neighbours):
                nearest = distances.argmin(axis=1)
                distances[rows, nearest] = np.inf
                gaps += np.abs(pool[:, nearest].T - some).sum(axis=0, dtype=float)
        return gaps / neighbours


def _levels(values: np.ndarray) -> np.ndarray:
    """Equal steps between the lowest and the highest value."""
    above = values - np.float64(values.min())
    return np.minimum(above * _LEVELS / (above.max() or 1), _LEVELS - 1).astype(np.uint8)


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())
