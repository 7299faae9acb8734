"""Examples with their scores so far, in parts that threads can update side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wopt.classifiers.base import winners
from wopt.classifiers.boosting.ensemble import Stage
from wopt.classifiers.boosting.source import Source
from wopt_ext import kernels

_PART_ROWS = 1 << 17


class Examples(NamedTuple):
    source: Source
    targets: np.ndarray  # class indices or, for regression, values
    weights: np.ndarray | None = None


def in_pieces(examples: Sequence[Examples]) -> Iterator[Examples]:
    for source, targets, weights in examples:
        if len(targets) != len(source) or (weights is not None and len(weights) != len(source)):
            raise ValueError("Expected one target, and one weight if any, for each row.")
        for start in range(0, len(source), _PART_ROWS):
            rows = slice(start, start + _PART_ROWS)
            piece = replace(source, positions=source.positions[rows])
            yield Examples(piece, targets[rows], None if weights is None else weights[rows])


class Part:
    """Rows leave training at the same margin at which they would leave the finished ensemble."""

    def __init__(self, examples: Examples, base: np.ndarray, margin: float | None) -> None:
        self.source = examples.source
        self.margin, self.regress = margin or np.inf, margin is None
        self.targets = np.ascontiguousarray(examples.targets, np.float32)
        self.weights = None if examples.weights is None else np.asarray(examples.weights, np.float32)
        self.scores = np.repeat(base[:, None], len(self.source), axis=1)
        self.undecided = np.arange(len(self.source), dtype=np.int32)
        self.assess(self.undecided)

    def add(self, stage: Stage) -> None:
        changed = self.undecided
        self.undecided = stage.add(self.source, changed, self.scores, self.margin)
        self.assess(changed)

    def assess(self, changed: np.ndarray) -> None:
        raise NotImplementedError

    def weigh(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights[rows]


class TrainingPart(Part):
    def assess(self, changed: np.ndarray) -> None:
        slopes = kernels.slope_sizes(self.scores, self.targets, self.undecided, self.regress)
        self.hardness = self.weigh(slopes, self.undecided)
        self.total_hardness = float(self.hardness.sum())
        self.total_squares = float((self.hardness * slopes).sum()) if self.regress else 0.0


class ValidationPart(Part):
    """Keeps `totals`: the summed loss, error and weight."""

    def __init__(self, examples: Examples, base: np.ndarray, margin: float | None) -> None:
        self.faults = np.zeros((3, len(examples.source)), np.float32)
        self.faults[2] = 1 if examples.weights is None else examples.weights
        super().__init__(examples, base, margin)

    def assess(self, changed: np.ndarray) -> None:
        scores, targets = self.scores.take(changed, axis=1), self.targets[changed]
        if self.regress:
            error = np.abs(scores[0] - targets)
            loss = error**2
        else:
            error = winners(scores) != targets
            loss = -np.log(kernels.softmax(scores)[targets.astype(np.intp), np.arange(len(changed))])
        self.faults[0, changed] = self.weigh(loss, changed)
        self.faults[1, changed] = self.weigh(error, changed)
        self.totals = self.faults.sum(axis=1).astype(float)
