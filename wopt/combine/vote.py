"""NILC's second level: a weighted vote, fitted by L1-penalised logistic regression."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.threads import checkpoint, thread_map
from wopt.classifiers.linear import Linear
from wopt.combine.outputs import scored_classes
from wopt.combine.vote_table import VoteTable
from wopt.data.meaning.task import Task
from wopt.features.rows import Rows
from wopt.features.tables import Table
from wopt_ext import kernels

_PENALTIES = 1 / np.logspace(-4, 4, 10)  # as 1 / C, strongest first
_HEAVY_SHARE, _ROUNDING = 0.55, 1e-6


class Fit(NamedTuple):
    weights: np.ndarray  # (scored classes, members + 1), on support from 0 to 1
    error: float  # cross-validated


def cross_validated_fit(table: VoteTable, members: Sequence[np.ndarray]) -> Fit:
    """Refit with the penalty that cross-validates best. Ties go to the stronger one."""
    problems = table.problems(members)

    def wrong_in(held_out: np.ndarray) -> np.ndarray:
        paths = []
        for problem in problems:
            checkpoint()
            paths.append(problem.solve(table.sizes - held_out, _PENALTIES))
        return table.wrong(problems, paths, held_out)

    wrong = np.sum(list(thread_map(wrong_in, table.fold_sizes())), axis=0)
    best = int(wrong.argmin())
    weights = np.array([problem.solve(table.sizes, _PENALTIES[: best + 1])[-1] for problem in problems])
    return Fit(weights, float(wrong[best]) / table.pixels)


class WeightedVote(Linear):
    """Over a `CombinationPattern`. A class's margin is a weighted sum of the members' support for it."""

    # Set by `nilc_precomputed`, which sees no task: the value in `y` of each class, positive last.
    values: tuple[float, ...] | None = None

    @classmethod
    def of(cls, weights: np.ndarray) -> "WeightedVote":
        vote = cls()
        vote._set(weights)
        return vote

    def fit(self, rows: Rows) -> None:
        classes, values = len(rows.classes), rows.table.as_values()
        planes = len(scored_classes(classes))
        require(values.data.dtype == np.uint8 and values.width % planes == 0, "features for a vote")
        members = list(values.data[values.columns].reshape(-1, planes, len(rows)))
        table = VoteTable.of(rows.targets, classes)
        for outputs in members:
            table = table.split(outputs)
        self._set(cross_validated_fit(table, members).weights)

    def margins(self, table: Table) -> np.ndarray:
        values, planes = table.as_values(), len(self.bias)
        return np.vstack(
            [
                kernels.weighted_sums(
                    values.data, values.columns[k::planes].copy(), self.weights[k : k + 1], self.bias[k:]
                )
                for k in range(planes)
            ]
        )

    def heavy_and_light(self) -> list[np.ndarray]:
        """Of two classes: the fewest members that hold most of the weight, and the others, at least one."""
        sizes = np.abs(self.weights[0])
        order = np.argsort(-sizes)
        count = int(sizes[order].cumsum().searchsorted(_HEAVY_SHARE * sizes.sum())) + 1
        return np.split(order, [min(count, len(order) - 1)])

    def predict_without(self, absent: np.ndarray, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The answers where these members' support is left at 0, and the rows that they could change."""
        (margins,), swings = self.margins(table), 255 * self.weights[0, absent]
        lowest, highest = -swings.clip(min=0).sum() - _ROUNDING, -swings.clip(max=0).sum() + _ROUNDING
        return (margins > 0).view(np.uint8), np.flatnonzero((margins > lowest) & (margins < highest))

    def check(self, features: int, outputs: int) -> None:
        planes = len(scored_classes(outputs))
        require(features % planes == 0, "vote")
        require_array(
            self.weights, np.float64, (planes, features // planes), "number of operators for this vote"
        )
        require_array(self.bias, np.float64, (planes,), "number of classes for this vote")

    def adopt(self, task: Task) -> Task:
        values, self.values = self.values, None
        if values is None:
            return task
        own: Any = task.target.values
        if len(values) == len(own) == 2:
            has_other_positive = (values[1] > values[0]) != (own[1] > own[0])
            if has_other_positive:
                self.bias = -self.bias - 255 * self.weights.sum(axis=1)
            return task
        task = task.including(values)
        places = np.searchsorted(task.target.values, values)
        weights = np.zeros((task.target.outputs, self.weights.shape[1]))
        bias = np.full(task.target.outputs, -1e9)  # never a class that `y` lacked
        if len(values) == 2:
            weights[places[1]], bias[places] = self.weights[0], (0, self.bias[0])
        else:
            weights[places], bias[places] = self.weights, self.bias
        self.weights, self.bias = weights, bias
        return task

    def _set(self, weights: np.ndarray) -> None:
        self.weights, self.bias = np.ascontiguousarray(weights[:, :-1] / 255), weights[:, -1].copy()
