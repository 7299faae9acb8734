"""How well models do on rows that they were not trained on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wopt.base.threads import thread_map
from wopt.classifiers.boosting import Ensemble
from wopt.classifiers.boosting.ensemble import winners
from wopt.experiments.plan.draws import Batch


class Scored(NamedTuple):
    page: tuple[int, int]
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
        return Scored(batch.page, ensemble.scores(source), targets, weights)

    return list(thread_map(on_batch, batches))


def measures(scored: Sequence[Scored], classes: int, shift: float = 0) -> dict[str, float]:
    """The error and, for two classes, the mean F1 of the pages. `shift` is added to their log-odds."""
    sums: dict[tuple[int, int], np.ndarray] = defaultdict(lambda: np.zeros(3))
    for page, scores, targets, weights in scored:
        faults = winners(scores + np.float32(shift)) != targets if classes else np.abs(scores[0] - targets)
        parts = np.ones(len(targets), bool), faults, (targets == 1) & (faults == 0)
        sums[page] += [np.sum(part if weights is None else part * weights, dtype=float) for part in parts]
    total, wrong, hits = np.array(list(sums.values())).T
    result = {"error": float(wrong.sum() / total.sum())}
    if classes == 2 and (defined := hits + wrong > 0).any():
        result["mean_f1"] = float(np.mean(2 * hits[defined] / (2 * hits + wrong)[defined]))
    return result
