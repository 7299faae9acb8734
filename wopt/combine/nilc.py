"""NILC on the fly: candidates are trained on one set, and chosen and combined on another."""

from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from wopt.base.errors import WoptError, whole_number
from wopt.base.progress import track
from wopt.combine.candidates import RandomOperators
from wopt.combine.outputs import outputs_of
from wopt.combine.pattern import CombinationPattern
from wopt.combine.selection import Lambdas, Progress, Selection, checked_lambdas, is_auto, select
from wopt.combine.vote_table import VoteTable
from wopt.data import windows
from wopt.data.dataset import Dataset, SetLike, as_dataset
from wopt.data.meaning.task import Task, common_task
from wopt.data.parts import split
from wopt.data.windows import Window, WindowLike
from wopt.features.raw import Domain, Patterns
from wopt.features.sample import Sample, affordable_rows
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

MakeOperators = Callable[[Dataset, Window], Iterable[Operator]]

SECOND_LEVEL_SHARE = 0.4
_BATCH_ROWS = 2**17


def nilc(
    set1: SetLike,
    set2: SetLike | None = None,
    make_operators: MakeOperators | None = None,
    domain: WindowLike = "9x7",
    lamb: Lambdas = 4.2,
    max_iter: int = 50,
    max_age: int = 10,
    *,
    probabilities: bool = False,
    precomputed: bool = False,
    **reading: Any,
) -> tuple[WOperator, Progress]:
    """Combine the best few of the operators that `make_operators(set1, domain)` yields.

    Without `set2`, `set1` is split in two. Of several lambdas, cross-validation on set 2 picks one.
    With `precomputed`, all candidates are trained first; the result is the same.
    """
    max_iter, max_age = whole_number("max_iter", max_iter), whole_number("max_age", max_age)
    lamb, window = lamb if is_auto(lamb) else checked_lambdas(lamb), windows.as_window(domain)
    first, second = levels(set1, set2, **reading)
    if not first.task.target.values:
        raise WoptError(
            f"{first.name}: NILC combines classes, but the ideals are shades of grey. Use wopt train, "
            "or give --ideals classes if they are labels."
        )
    first.domain = Domain(window)
    judge = _SecondSet(second, second.task_after(first.task), first.domain, probabilities)
    make = make_operators or RandomOperators(seed=first.reading.seed)
    made = make(first, window, max_iter) if isinstance(make, RandomOperators) else make(first, window)
    operators: list[Operator] = []
    arriving = iter(track(islice(made, max_iter), "Candidates", max_iter))

    def candidates() -> Iterator[np.ndarray]:
        yield from map(judge.outputs, operators)  # those of a first attempt
        for operator in arriving:
            operators.append(operator)
            yield judge.outputs(operator)

    def attempt() -> Selection:
        return select(judge.table, list(candidates()) if precomputed else candidates(), lamb, max_age)

    try:
        indices, vote, progress = attempt()
    except _SeesMore:
        judge.arrange(merged=False)
        indices, vote, progress = attempt()
    finally:
        if isinstance(make, RandomOperators) and isinstance(made, Generator):
            made.close()  # stops the candidates that are being trained ahead
    assert vote
    pattern = CombinationPattern(*(operators[index] for index in indices), probabilities=probabilities)
    operator = WOperator.over(window, vote, pattern, common_task([judge.task, pattern.task]))
    operator.remember(first, second)
    operator.record["nilc"] = dict(progress)
    return operator, progress


def levels(set1: SetLike, set2: SetLike | None, **reading: Any) -> tuple[Dataset, Dataset]:
    """The sets of the two levels."""
    first = as_dataset(set1, **reading)
    if set2 is None:
        return split(first, SECOND_LEVEL_SHARE)
    return first, as_dataset(set2, **reading) if isinstance(set2, Dataset) else Dataset(set2, first.reading)


class _SeesMore(Exception):
    """A candidate may tell apart pixels that were merged for having the same pattern in the domain."""


class _SecondSet:
    """Gives each candidate's outputs on the same rows. Those within the domain need no new extraction."""

    def __init__(self, dataset: Dataset, task: Task, domain: Domain, probabilities: bool) -> None:
        self.task, self._domain, self._probabilities = task, domain, probabilities
        self._sample = Sample.of(dataset, task, affordable_rows(dataset, task, domain.row_bytes(task)))
        rows = domain.rows(self._sample)
        if rows.targets.min() == rows.targets.max():
            raise WoptError(f"{dataset.name}: expected at least two classes inside the masks, found one.")
        self.arrange(merged=True)

    def arrange(self, merged: bool) -> None:
        task, domain, rows = self.task, self._domain, self._domain.rows(self._sample)
        self._distinct = distinct = rows.distinct() if merged else None
        if distinct:
            rows = rows.take(distinct.first)
        self.table = VoteTable.of(rows.targets, task.target.outputs, distinct.groups if distinct else None)
        starts = range(0, len(rows), _BATCH_ROWS)
        self._batches = [
            Patterns(domain, rows.table.take(slice(start, start + _BATCH_ROWS))) for start in starts
        ]

    def outputs(self, operator: Operator) -> np.ndarray:
        if not isinstance(operator, Operator):
            raise WoptError(f"Expected make_operators to give trained operators, found {operator!r}.")
        if common_task([self.task, operator.task]).target != self.task.target:
            raise WoptError(
                f"A candidate gives {operator.task.target}, but the sets have {self.task.target}."
            )

        def outputs(pixels: Any, *_: Any) -> np.ndarray:
            return outputs_of(operator, pixels, self.task, self._probabilities)

        if self._domain.holds(operator.raw_window):
            return np.concatenate([outputs(batch) for batch in self._batches], axis=1)
        if self._distinct:
            raise _SeesMore
        return np.concatenate(self._sample.map(outputs, operator.reach), axis=1)
