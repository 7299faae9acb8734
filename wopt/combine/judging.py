"""Scoring trained operators, their average and NILC's combination on the same held-out pixels."""

from typing import NamedTuple

import numpy as np

from wopt.base.errors import WoptError
from wopt.combine.outputs import outputs_of, scored_classes
from wopt.combine.pattern import CombinationPattern
from wopt.combine.selection import select
from wopt.combine.vote import WeightedVote
from wopt.combine.vote_table import VoteTable
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import common_task
from wopt.data.tiles import Tile
from wopt.features.sample import Sample
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

_JUDGED_VALUES = 800_000  # rows times classes
_LAMBDA = 0.003  # members are few and good, so NILC need drop only the useless
_STEEPNESS = 10  # of the average's log-odds, over a mean probability from 0 to 1


class Entry(NamedTuple):
    name: str
    operator: Operator
    error: float


def judged(operators: list[Operator], names: list[str], held: Dataset) -> list[Entry]:
    """The operators, and then whichever combinations can be made."""
    task = common_task([operator.task for operator in operators])
    classes = len(task.target.values)

    def on_batch(tile: Tile, page: LabelledPage) -> list[np.ndarray]:
        return [page.targets(tile), *(outputs_of(operator, tile, task, True) for operator in operators)]

    sample = Sample.of(held, task, _JUDGED_VALUES // max(classes, 2))
    batches = sample.map(on_batch, max(operator.reach for operator in operators))
    targets, *outputs = (np.concatenate(each, axis=-1) for each in zip(*batches, strict=True))

    def error(given: np.ndarray) -> float:
        if not classes:
            return float(np.abs(given[0] - targets).mean())
        return float(np.mean((given[0] > 127.5 if classes == 2 else given.argmax(axis=0)) != targets))

    def combined(members: list[Operator], vote: WeightedVote) -> Operator:
        return WOperator.over(1, vote, CombinationPattern(*members, probabilities=True), task)

    entries = list(map(Entry, names, operators, map(error, outputs)))
    if not classes or len(operators) < 2 or targets.min() == targets.max():
        return entries
    # It has no weights to fit, so it can win where few pages are held out.
    average = combined(operators, _even_vote(len(operators), classes))
    entries.append(Entry("average", average, error(np.mean(outputs, axis=0))))
    try:
        indices, vote, progress = select(VoteTable.of(targets, classes), outputs, _LAMBDA, len(outputs))
    except WoptError:  # none beats a constant answer
        return entries
    if vote and len(indices) > 1:
        entries.append(
            Entry("combination", combined([operators[i] for i in indices], vote), progress.cv_error)
        )
    return entries


def _even_vote(members: int, classes: int) -> WeightedVote:
    weights = [*[_STEEPNESS / members] * members, -_STEEPNESS / 2]
    return WeightedVote.of(np.tile(weights, (len(scored_classes(classes)), 1)))
