"""Scoring an operator on a set, tile by tile, without ever building the result images."""

import logging
from collections import Counter
from typing import NamedTuple

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.dataset import Dataset
from wopt.data.examples import LabelledPage
from wopt.data.survey import positive_class
from wopt.data.targets import Classes, Shades
from wopt.data.task import Task
from wopt.data.tiles import Tile
from wopt.data.values import value_names
from wopt.operators.base import Operator
from wopt.operators.measures import Confusion, Deviation, Evaluation
from wopt.operators.tiling import in_batches, map_tiles

log = logging.getLogger(__name__)


class _Scored(NamedTuple):
    name: str
    score: Confusion | Deviation
    region: str
    digest: int


def evaluate(operator: Operator, dataset: Dataset, skip_border: bool = False) -> Evaluation:
    task = operator.task
    positive = positive_for(task, dataset)

    def score(page: LabelledPage) -> _Scored:
        scored = page.scored & Bitmap.full(page.page.shape, operator.border) if skip_border else page.scored
        compare = _confusion if isinstance(task.target, Classes) else _deviation
        source = page.example.input
        return _Scored(source.name, compare(operator, page, scored), page.region_name, source.digest)

    pages, known = dataset.map(task, score, "Evaluating"), operator.training_pages
    region = " or ".join(sorted({page.region for page in pages}))
    if skip_border:
        region += ", less {} rows and {} columns at each border".format(*operator.border)
    seen = [page.name for page in pages if page.digest in known]
    evaluation = Evaluation([page[:2] for page in pages], task.target.values, positive, region, seen)
    if not evaluation.pooled.total:
        raise WoptError(f"{dataset.name}: there is nothing to score: no pixel lies in {region}.")
    _warn(evaluation, task, dataset)
    return evaluation


def positive_for(task: Task, dataset: Dataset) -> float | None:
    target, named = task.target, dataset.reading.positive
    if not isinstance(target, Classes):
        return None
    return target.positive if named is None else positive_class(named, target.values, target.palette)


def _confusion(operator: Operator, page: LabelledPage, scored: Bitmap) -> Confusion:
    task, ideal = page.task, page.ideal
    meanings, meaning_of_value = np.unique(page.meanings, return_inverse=True)
    results = [*task.target.values, task.outside]
    row_start = ideal.by_code(meaning_of_value * len(results))

    def count(tile: Tile) -> np.ndarray:
        cells = row_start.take(tile.read(ideal.codes))
        cells += in_batches(operator.predict, tile)
        return np.bincount(cells, minlength=len(meanings) * len(results))

    inside = page.page.inside
    counts = np.zeros((len(meanings), len(results)), int)
    for tile_counts in map_tiles(
        count, page.page, operator.reach, scored if scored is inside else scored & inside
    ):
        counts += tile_counts.reshape(counts.shape)
    if scored is not inside and (paper := scored - inside).count():
        np.add.at(counts[:, -1], meaning_of_value, ideal.counts(paper))
    confusion = Counter[tuple[float, float]]()
    for row, column in np.argwhere(counts).tolist():
        confusion[float(meanings[row]), results[column]] += int(counts[row, column])
    return Confusion(confusion)


def _deviation(operator: Operator, page: LabelledPage, scored: Bitmap) -> Deviation:
    target, inside, pixels = page.task.target, page.page.inside, page.page.pixels
    assert isinstance(target, Shades)

    def between(result: np.ndarray | float, tile: Tile) -> Deviation:
        differences = np.abs(page.targets(tile).astype(float) - result)
        return Deviation(
            target.peak, len(tile), float(differences.sum()), float(np.square(differences).sum())
        )

    def of_result(tile: Tile) -> Deviation:
        deviation = between(target.own_values(in_batches(operator.predict, tile)), tile)
        if page.task.input.kind == "grey" and page.task.input.depth == target.depth:
            deviation.untouched = between(tile.read(pixels), tile)
        return deviation

    parts = map_tiles(of_result, page.page, operator.reach, scored & inside)
    parts += map_tiles(lambda tile: between(page.task.outside, tile), page.page, 0, scored - inside)
    return sum(parts, Deviation(target.peak))


def _warn(evaluation: Evaluation, task: Task, dataset: Dataset) -> None:
    if seen := evaluation.seen_in_training:
        log.warning(
            "%d of the %d test images were in the training set, so these figures flatter the model. "
            "The first is %s.",
            *(len(seen), len(evaluation.pages), seen[0]),
        )
    if isinstance(evaluation.pooled, Confusion):
        strays = {ideal for ideal, _ in evaluation.pooled.counts} - {*task.target.values, task.outside}
        if strays:
            log.warning(
                "%s: the ideals hold values that the model never gives (%s). They count as errors; "
                "--ignore leaves one out.",
                *(dataset.name, value_names(tuple(sorted(strays)))),
            )
