"""How well models do on rows that they were not trained on."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wopt.base.threads import thread_map
from wopt.classifiers.base import winners
from wopt.classifiers.boost import Boost
from wopt.classifiers.boosting import Ensemble
from wopt.experiments.plan.draws import Batch


class Scored(NamedTuple):
    scores: np.ndarray  # (outputs, rows), as an ensemble gives them
    targets: np.ndarray
    weights: np.ndarray | None


def thinned(batches: Sequence[Batch], most_rows: int) -> list[Batch]:
    """Whole image rows, which are the quickest to read."""
    step = sum(len(batch.rows) for batch in batches) // most_rows + 1
    kept = ((batch._replace(copies=[]), (batch.rows - batch.rows[0]) % step == 0) for batch in batches)
    return [batch.subset(keep) for batch, keep in kept]


def score(ensemble: Ensemble, batches: Iterable[Batch]) -> list[Scored]:
    def on_batch(batch: Batch) -> Scored:
        source, targets, weights = batch.examples
        return Scored(ensemble.scores(source), targets, weights)

    return list(thread_map(on_batch, batches))


def cross_score(fit: Callable[[list[Batch]], Boost], first: list[Batch], second: list[Batch]) -> list[Scored]:
    """Each half, scored by a model of the other."""
    return score(fit(second).ensemble, first) + score(fit(first).ensemble, second)


def measures(scored: Sequence[Scored], classes: int, shift: float = 0) -> dict[str, float]:
    """The error and, for two classes, F1. `shift` is added to their log-odds."""
    sums = np.zeros(3)
    for scores, targets, weights in scored:
        faults = winners(scores + np.float32(shift)) != targets if classes else np.abs(scores[0] - targets)
        parts = np.ones(len(targets), bool), faults, (targets == 1) & (faults == 0)
        sums += [np.sum(part if weights is None else part * weights, dtype=float) for part in parts]
    total, wrong, hits = sums.tolist()
    found = {"error": wrong / total}
    if classes == 2 and hits:
        found["f1"] = 2 * hits / (2 * hits + wrong)
    return found
