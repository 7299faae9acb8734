"""The NILC loop (Montagner, Hirata, Hirata and Canu, ICIP 2016). docs/nilc.md gives its steps."""

from collections.abc import Iterable, Sequence
from itertools import compress
from operator import methodcaller
from typing import Any, Literal, NamedTuple

import numpy as np

from wopt.base.errors import WoptError, positive_number
from wopt.base.threads import checkpoint, thread_map
from wopt.combine.outputs import scored_classes, support
from wopt.combine.vote import WeightedVote, cross_validated_fit
from wopt.combine.vote_table import VoteTable

Lambdas = float | Sequence[float] | Literal["auto"]

_AUTO_SHARES = (0.55, 0.25, 0.1, 0.03, 0.01, 0.003, 0.001)  # of the largest lambda that can select anything


class Progress(dict[str, Any]):
    """`val_error`, `num_operators` and `best_iteration` have an entry for each iteration.

    `lamb` and `cv_error` are those of the chosen combination, and `sweep` has them for each lambda.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Selection(NamedTuple):
    indices: list[int]
    vote: WeightedVote | None
    progress: Progress


class _Combination:
    """The members at the optimum for one lambda."""

    def __init__(self, table: VoteTable, lamb: float) -> None:
        self.table, self.lamb = table, lamb
        self.members: dict[int, np.ndarray] = {}
        self.error = np.nan
        classes = len(scored_classes(table.classes))
        self._weights, self._free_weights = np.zeros((2, classes, 1))
        self._residuals: list[np.ndarray] = []  # y - p, for each scored class and group

    def offer(self, index: int, outputs: np.ndarray) -> bool:
        """Admit the candidate if it is the first, or if it breaks optimality."""
        finer = self.table.split(outputs)
        if self._residuals and self._steepest_slope(finer, outputs) <= self.lamb:
            return False
        self.table, self.members = finer, self.members | {index: outputs}
        self._weights, self._free_weights = (
            np.insert(w, -1, 0, axis=1) for w in (self._weights, self._free_weights)
        )
        self._refit()
        return True

    def _steepest_slope(self, finer: VoteTable, outputs: np.ndarray) -> float:
        parents, by_group = self.table.group_of_row[finer.first_rows], outputs.take(finer.first_rows, axis=1)
        sums = (
            (support(by_group, index, finer.classes) * finer.sizes * residuals[parents]).sum()
            for index, residuals in zip(scored_classes(finer.classes), self._residuals, strict=True)
        )
        return max(map(abs, sums)) / finer.pixels

    def _refit(self) -> None:
        table, penalty = self.table, np.array([self.lamb * self.table.pixels])
        problems, self._residuals = table.problems(list(self.members.values())), []
        for problem, weights in zip(problems, self._weights, strict=True):
            checkpoint()
            weights[:] = problem.solve(table.sizes, penalty, weights)[0]
            self._residuals.append(
                problem.is_positive - (1 + np.tanh(problem.margins(weights[None])[0] / 2)) / 2
            )
        kept = _in_use(self._weights)
        if not kept.all():
            self.members = dict(item for item, keep in zip(self.members.items(), kept, strict=False) if keep)
            self._weights, self._free_weights = (
                w.compress(kept, axis=1) for w in (self._weights, self._free_weights)
            )
            problems = table.problems(list(self.members.values()))
        for problem, weights in zip(problems, self._free_weights, strict=True):
            checkpoint()
            weights[:] = problem.solve(table.sizes, np.ones(1), weights)[0]
        self.error = (
            float(table.wrong(problems, list(self._free_weights[:, None]), table.sizes)[0]) / table.pixels
        )


def select(table: VoteTable, candidates: Iterable[np.ndarray], lamb: Lambdas, max_age: int) -> Selection:
    """Run NILC for each lambda on the candidates' outputs, which are computed once and only when needed."""
    lambdas = _auto_lambdas(table) if is_auto(lamb) else checked_lambdas(lamb)
    runs = _selections([_Run(table, each, max_age) for each in lambdas], candidates)
    if not runs[0].progress.val_error:
        raise WoptError("NILC got no candidate operators.")
    if not any(run.indices for run in runs):
        advice = (
            "Try more candidates or examples" if is_auto(lamb) else "Try a smaller lambda, or --lambda auto"
        )
        raise WoptError(
            f"NILC selected no operator with lambda {', '.join(f'{each:g}' for each in lambdas)}. "
            f"On this data only a lambda below {_largest_lambda(table):.3g} can select one, and only if "
            f"the candidates beat a constant answer. {advice}."
        )
    best = min(
        (run for run in runs if run.indices), key=lambda run: (run.progress.cv_error, len(run.indices))
    )
    best.progress["sweep"] = [
        {"lambda": run.progress.lamb, "operators": len(run.indices), "cv_error": run.progress.cv_error}
        for run in runs
    ]
    return best


def is_auto(lamb: Lambdas) -> bool:
    return isinstance(lamb, str) and lamb == "auto"


def checked_lambdas(lamb: Any) -> list[float]:
    several = list(lamb) if isinstance(lamb, Iterable) and not isinstance(lamb, str) else [lamb]
    return [positive_number("lambda", each) for each in several or [lamb]]


class _Run:
    """NILC with one lambda."""

    def __init__(self, table: VoteTable, lamb: float, max_age: int) -> None:
        self.progress = Progress(val_error=[], num_operators=[], best_iteration=[], lamb=lamb, cv_error=None)
        self._combination, self._max_age = _Combination(table, lamb), max_age
        self._best: dict[int, np.ndarray] = {}
        self._best_table, self._best_error, self._best_iteration = table, np.inf, -1

    def step(self, iteration: int, outputs: np.ndarray) -> bool:
        """Whether to go on."""
        combination, progress = self._combination, self.progress
        admitted = combination.offer(iteration, outputs)
        if admitted and combination.members and combination.error < self._best_error:
            self._best, self._best_table = combination.members, combination.table
            self._best_error, self._best_iteration = combination.error, iteration
        progress.val_error.append(combination.error)
        progress.num_operators.append(len(combination.members))
        progress.best_iteration.append(max(self._best_iteration, 0))
        return iteration - self._best_iteration < self._max_age

    def selection(self) -> Selection:
        if not self._best:
            return Selection([], None, self.progress)
        weights, self.progress["cv_error"] = cross_validated_fit(self._best_table, list(self._best.values()))
        kept = _in_use(weights)
        indices = [index for index, keep in zip(self._best, kept, strict=False) if keep]
        return Selection(indices, WeightedVote.of(weights[:, kept]), self.progress)


def _selections(runs: list[_Run], candidates: Iterable[np.ndarray]) -> list[Selection]:
    """The runs keep in step, each in a thread, so that a candidate's outputs are not held for long."""
    going = runs
    for iteration, outputs in enumerate(candidates):
        going = list(compress(going, list(thread_map(methodcaller("step", iteration, outputs), going))))
        if not going:
            break
    return list(thread_map(_Run.selection, runs))


def _in_use(weights: np.ndarray) -> np.ndarray:
    """The members that have a weight for some class, and the bias."""
    return np.append(weights[:, :-1].any(axis=0), True)


def _largest_lambda(table: VoteTable) -> float:
    """Above this, not even a perfect operator would get a weight."""
    shares = np.bincount(table.group_targets, table.sizes, table.classes) / table.pixels
    return 255 / 2 * float(shares[scored_classes(table.classes)].max())


def _auto_lambdas(table: VoteTable) -> list[float]:
    return [float(f"{share * _largest_lambda(table):.2g}") for share in _AUTO_SHARES]
