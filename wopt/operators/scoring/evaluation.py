"""Scoring an operator, or stored results, on a set: tile by tile, without building result images."""

import logging
from collections import Counter
from collections.abc import Callable
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.survey import positive_class
from wopt.data.meaning.targets import Classes, Shades
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import value_names
from wopt.data.tiles import Tile
from wopt.operators.base import Operator
from wopt.operators.scoring.answers import Answer, Applied, Contender
from wopt.operators.scoring.measures import Confusion, Deviation, Evaluation
from wopt.operators.tiling import map_tiles

log = logging.getLogger(__name__)

Score = Confusion | Deviation
SkipBorder = bool | tuple[int, int]  # True for the contender's own border, or else rows and columns


class _Scored(NamedTuple):
    name: str
    score: Score
    region: str
    digest: int
    notes: Any = None


class Onlooker(NamedTuple):
    """`compare` scores a page wherever it is, and takes notes. `collect` gets each page's, here."""

    compare: Callable[[LabelledPage, Bitmap, Answer], tuple[Score, Any]]
    collect: Callable[[Any], None]


def compare(page: LabelledPage, scored: Bitmap, answer: Answer) -> Score:
    return (_confusion if isinstance(page.task.target, Classes) else _deviation)(page, scored, answer)


def evaluate(
    subject: Operator | Contender,
    dataset: Dataset,
    skip_border: SkipBorder = False,
    onlooker: Onlooker | None = None,
) -> Evaluation:
    contender = Applied(subject) if isinstance(subject, Operator) else subject
    task, positive = contender.task, positive_for(contender.task, dataset)
    border = skip_border and (skip_border if isinstance(skip_border, tuple) else contender.border)
    compare_and_note, collect = onlooker or (lambda *page: (compare(*page), None), lambda notes: None)

    def score_page(page: LabelledPage) -> _Scored:
        scored = page.scored & Bitmap.full(page.page.shape, border) if border else page.scored
        score, notes = compare_and_note(page, scored, contender.answer(page))
        return _Scored(page.example.input.name, score, page.region_name, page.example.input.digest, notes)

    pages, confusion, target = [], Confusion(), task.target
    for page in dataset.spread(task, score_page, "Evaluating"):
        collect(page.notes)
        if isinstance(score := page.score, Confusion):
            confusion.counts.update(score.counts)
            score = score.condensed(positive)
        pages.append(page._replace(score=score, notes=None))
    region = " or ".join(sorted({page.region for page in pages}))
    if border:
        region += ", less {} rows and {} columns at each border".format(*border)
    scores = [page[:2] for page in pages]
    pooled = confusion if isinstance(target, Classes) else _sum([score for _, score in scores], target)
    if not pooled.total:
        raise WoptError(f"{dataset.name}: there is nothing to score: no pixel lies in {region}.")
    seen = [page.name for page in pages if page.digest in contender.training_pages]
    evaluation = Evaluation(scores, pooled, target.values, positive, region, seen)
    _warn(evaluation, task, dataset)
    return evaluation


def positive_for(task: Task, dataset: Dataset) -> float | None:
    target, named = task.target, dataset.reading.positive
    if not isinstance(target, Classes):
        return None
    return target.positive if named is None else positive_class(named, target.values, target.palette)


def _confusion(page: LabelledPage, scored: Bitmap, answer: Answer) -> Confusion:
    ideal, inside = page.ideal, answer.inside
    meanings, meaning_of_value = np.unique(page.meanings, return_inverse=True)
    results = [*answer.values, page.task.outside]
    row_start = ideal.by_code(meaning_of_value * len(results))
    counts, lock = np.zeros((len(meanings), len(results)), int), Lock()

    def count(tile: Tile) -> None:
        cells = row_start.take(tile.read(ideal.codes))
        cells += answer.predict(tile)
        tile_counts = np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        with lock:
            counts[:] += tile_counts

    map_tiles(count, page.page, answer.reach, scored if scored is inside else scored & inside)
    if scored is not inside and (paper := scored - inside).count():
        np.add.at(counts[:, -1], meaning_of_value, ideal.counts(paper))
    confusion = Counter[tuple[float, float]]()
    for row, column in np.argwhere(counts).tolist():
        confusion[float(meanings[row]), results[column]] += int(counts[row, column])
    return Confusion(confusion)


def _deviation(page: LabelledPage, scored: Bitmap, answer: Answer) -> Deviation:
    target, kind = page.task.target, page.task.input
    assert isinstance(target, Shades)

    def between(result: np.ndarray | float, tile: Tile) -> Deviation:
        differences = np.abs(page.targets(tile).astype(float) - result)
        return Deviation(
            target.peak, len(tile), float(differences.sum()), float(np.square(differences).sum())
        )

    def of_result(tile: Tile) -> Deviation:
        deviation = between(answer.predict(tile), tile)
        if kind.kind == "grey" and kind.depth == target.depth:
            deviation.untouched = between(tile.read(page.page.pixels), tile)
        return deviation

    parts = map_tiles(of_result, page.page, answer.reach, scored & answer.inside)
    parts += map_tiles(lambda tile: between(page.task.outside, tile), page.page, 0, scored - answer.inside)
    return _sum(parts, target)


def _sum(parts: list, target: Shades) -> Deviation:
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
