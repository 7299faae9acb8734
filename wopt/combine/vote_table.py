"""The second set as NILC sees it: groups of pixels that have the same class and the same votes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wopt.combine.outputs import scored_classes, support
from wopt_ext import kernels

FOLDS = 5
_TOLERANCE = 1e-5  # of the optimality conditions, as a share of the penalty


@dataclass(frozen=True)
class Problem:
    """One class against the rest, on the distinct patterns of support for it."""

    x: np.ndarray  # (patterns, members + 1): support from 0 to 1, then a constant
    pattern_of_group: np.ndarray
    is_positive: np.ndarray  # for each group

    def solve(self, sizes: np.ndarray, penalties: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """For each penalty, the weights and bias that minimise the summed loss plus penalty * L1 norm.

        The norm is that of weights on support coded from 0 to 255, which gives lambda its meaning.
        """
        counts = np.bincount(2 * self.pattern_of_group + self.is_positive, sizes, 2 * len(self.x))
        scale = np.full(self.x.shape[1], 1 / 255)
        scale[-1] = 1
        start = np.zeros(len(scale)) if start is None else start
        positives, negatives = counts[1::2].copy(), counts[::2].copy()
        return kernels.logistic_path(
            self.x, positives, negatives, np.outer(penalties, scale), start, _TOLERANCE
        )[0]

    def margins(self, weights: np.ndarray) -> np.ndarray:
        """(fits, groups) for (fits, members + 1)."""
        return np.einsum("fj,pj->fp", weights, self.x).take(self.pattern_of_group, axis=1)


@dataclass(frozen=True)
class VoteTable:
    classes: int
    targets: np.ndarray  # of each row
    row_of_pixel: np.ndarray | None  # where a row stands for several equal pixels
    row_weights: np.ndarray | None
    group_of_row: np.ndarray
    first_rows: np.ndarray
    sizes: np.ndarray  # of each group, in pixels

    @staticmethod
    def of(targets: np.ndarray, classes: int, row_of_pixel: np.ndarray | None = None) -> "VoteTable":
        weights = None if row_of_pixel is None else np.bincount(row_of_pixel)
        pixels = np.array([len(targets if row_of_pixel is None else row_of_pixel)])
        one_group = np.zeros(len(targets), np.int32), np.zeros(1, np.int32), pixels
        return VoteTable(classes, targets, row_of_pixel, weights, *one_group).split(targets[None])

    @property
    def pixels(self) -> int:
        return len(self.targets if self.row_of_pixel is None else self.row_of_pixel)

    @property
    def group_targets(self) -> np.ndarray:
        return self.targets[self.first_rows]

    def split(self, outputs: np.ndarray) -> "VoteTable":
        """A table whose groups also agree in these outputs."""
        groups, first, sizes = self.group_of_row, self.first_rows, self.sizes
        for plane in outputs:
            groups, first, sizes = kernels.split_groups(groups, first, sizes, plane, self.row_weights)
        return replace(self, group_of_row=groups, first_rows=first, sizes=sizes)

    def problems(self, members: Sequence[np.ndarray]) -> list[Problem]:
        """The table must have been split by each member's outputs."""
        by_group, targets = [outputs.take(self.first_rows, axis=1) for outputs in members], self.group_targets

        def problem(index: int) -> Problem:
            patterns = np.zeros((len(targets), len(members) // 8 * 8 + 8), np.uint8)
            for column, outputs in enumerate(by_group):
                patterns[:, column] = support(outputs, index, self.classes)
            patterns[:, len(members)] = 255
            pattern_of_group, first = kernels.distinct_rows(np.ascontiguousarray(patterns.view(np.uint64).T))
            return Problem(patterns[first, : len(members) + 1] / 255, pattern_of_group, targets == index)

        return [problem(index) for index in scored_classes(self.classes)]

    def wrong(
        self, problems: Sequence[Problem], weights: Sequence[np.ndarray], sizes: np.ndarray
    ) -> np.ndarray:
        """How many of these pixels each fit gets wrong. `weights` is (problems, fits, members + 1)."""
        highest = problems[0].margins(weights[0])
        answers = (highest > 0).astype(np.uint8) if self.classes == 2 else np.zeros(highest.shape, np.uint8)
        for index in range(1, len(problems)):
            margins = problems[index].margins(weights[index])
            answers[margins > highest] = index
            np.maximum(highest, margins, out=highest)
        return ((answers != self.group_targets) * sizes).sum(axis=1)

    def fold_sizes(self) -> np.ndarray:
        """(folds, groups). A fold is a run of each class's pixels, so that it is mostly pages of its own."""
        groups = self.group_of_row if self.row_of_pixel is None else self.group_of_row.take(self.row_of_pixel)
        targets, sizes = self.group_targets.take(groups), np.zeros((FOLDS, len(self.sizes)))
        for index in range(self.classes):
            for fold, run in zip(sizes, np.array_split(groups[targets == index], FOLDS), strict=True):
                fold += np.bincount(run, minlength=len(fold))
        return sizes
