"""Two halves of the training pixels, so that a model of each can be judged on the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wopt.experiments.plan.draws import Batch

_BLOCK_SIDES = (128, 64, 32, 16, 8, 4)
_ATTEMPTS = 30
_LEAST_SHARE = 0.15  # of a class's pixels, on either side
_RARE = 0.002  # a class below this share of the pixels need not be on both sides


@dataclass(frozen=True)
class Halves:
    """Whole examples or, without `side_of_example`, the squares of a chessboard."""

    description: str
    side_of_example: np.ndarray | None = None
    block: int = 0

    def sides(self, example: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.side_of_example is not None:
            return np.full(len(rows), self.side_of_example[example])
        return ((rows ^ columns) & self.block) > 0

    def half(self, batches: Sequence[Batch], side: int) -> list[Batch]:
        kept = ((batch, self.sides(batch.page[0], batch.rows, batch.columns) == side) for batch in batches)
        return [batch.subset(keep) for batch, keep in kept if keep.any()]

    def both(self, batches: Sequence[Batch]) -> tuple[list[Batch], list[Batch]]:
        return self.half(batches, 0), self.half(batches, 1)


def halve(
    batches: Sequence[Batch], classes: int, groups: Sequence[int], least_groups: int, seed: int
) -> Halves | None:
    """By whole groups of examples if they are enough, else by blocks. None if no halves have every class."""
    counts = np.zeros((max(groups) + 1, max(classes, 1)))
    for batch in batches:
        counts[groups[batch.page[0]]] += _class_counts(batch.examples.targets, classes)
    totals = counts.sum(axis=0)
    needed = totals > (_RARE * totals.sum() if classes > 2 else 0)

    def fairness(one_side: np.ndarray) -> float:
        return float((np.minimum(one_side, totals - one_side)[needed] / totals[needed]).min())

    if np.count_nonzero(counts.any(axis=1)) >= least_groups:
        random = np.random.default_rng(seed)
        attempts = (random.permutation(len(counts)) % 2 == 1 for _ in range(_ATTEMPTS))
        best = max(attempts, key=lambda sides: fairness(counts[sides].sum(axis=0)))
        if fairness(counts[best].sum(axis=0)) >= _LEAST_SHARE:
            return Halves("images" if len(counts) == len(groups) else "groups of images", best[list(groups)])
    for block in _BLOCK_SIDES:
        halves = Halves(f"blocks of {block}x{block} pixels", block=block)
        one_side = np.zeros(len(totals))
        for batch in batches:
            sides = halves.sides(batch.page[0], batch.rows, batch.columns)
            one_side += _class_counts(batch.examples.targets[sides], classes)
        if fairness(one_side) >= _LEAST_SHARE:
            return halves
    return None


def _class_counts(targets: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(targets, minlength=classes) if classes else np.array([len(targets)])
