"""An evaluation, with what a report shows besides: curves and the worst pages, from the same pass."""

from collections import defaultdict
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.operators.base import Operator
from wopt.operators.scoring.answers import Answer, Contender, OnTile
from wopt.operators.scoring.curves import Curve, ScoreHistogram
from wopt.operators.scoring.evaluation import Onlooker, Score, SkipBorder, compare, evaluate, positive_for
from wopt.operators.scoring.measures import Confusion
from wopt.report.painters import ClassPainter, ShadePainter
from wopt.report.previews import Preview, preview

WORST_PAGES = 8
_SCORES_AT_ONCE = 2**22

Rank = tuple[float, tuple[int, int]]  # the worst page comes first, and of equals the earliest
Histograms = dict[float, ScoreHistogram]  # by class


class Exhibit(NamedTuple):
    rank: Rank
    name: str
    score: Score
    preview: Preview


class _Notes(NamedTuple):
    """Of one page."""

    histograms: Histograms
    has_scores: bool
    exhibit: Exhibit | None


class Findings:
    def __init__(self, subject: Operator | Contender, dataset: Dataset, skip_border: SkipBorder) -> None:
        self.subject, self.task, self.set_name = subject, subject.task, dataset.name
        self.worst: list[Exhibit] = []
        self._histograms, self._has_scores = defaultdict[float, ScoreHistogram](ScoreHistogram), False
        examiner = _Examiner(self.task, positive_for(self.task, dataset))
        self.evaluation = evaluate(subject, dataset, skip_border, Onlooker(examiner.compare, self._collect))

    def curves(self) -> dict[float, Curve]:
        """For each class that has one."""
        curves = ((value, histogram.curve()) for value, histogram in self._histograms.items())
        return {value: curve for value, curve in curves if curve} if self._has_scores else {}

    def _collect(self, notes: _Notes) -> None:
        self._has_scores |= notes.has_scores
        for value, histogram in notes.histograms.items():
            self._histograms[value].merge(histogram)
        if notes.exhibit:
            self.worst = nsmallest(WORST_PAGES, [*self.worst, notes.exhibit], key=lambda each: each.rank)


class _Examiner:
    """Takes each page's notes. On a cluster, each worker has a copy."""

    def __init__(self, task: Task, positive: float | None) -> None:
        self.task, self._positive, classes = task, positive, task.target.values
        # Of two classes, each one's curve follows from the other's.
        self._curved = [value for value in classes if len(classes) > 2 or value == positive]
        self._worst: list[Rank] = []  # if a race loses one, a page too many is drawn

    def compare(self, page: LabelledPage, scored: Bitmap, answer: Answer) -> tuple[Score, _Notes]:
        values = np.array([*answer.values, self.task.outside])
        outside = np.uint8(len(answer.values)) if answer.values else np.float32(self.task.outside)
        result = np.full(scored.shape, outside)
        histograms = {value: ScoreHistogram() for value in self._curved}

        def predict(tile: Tile) -> np.ndarray:
            # Labels do not come from the scores: a classifier may break ties, or decide, in its own way.
            predicted = answer.predict(tile)
            tile.write(result, predicted, outside)
            if answer.scores:
                self._add_scores(histograms, page, tile, answer.scores)
            return predicted

        score, exhibit = compare(page, scored, answer._replace(predict=predict)), None
        self._add_certainties(histograms, page, scored, answer, score)
        rank = -score.wrong / max(score.total, 1), page.number
        self._worst = worst = nsmallest(WORST_PAGES, [*self._worst, rank])
        if score.wrong and rank in worst:
            painter = (
                ClassPainter(page, result, values, self._positive)
                if answer.values
                else ShadePainter(page, result, score.wrong / score.total)
            )
            exhibit = Exhibit(rank, page.example.input.name, score, preview(page, scored, painter))
        return score, _Notes(histograms, answer.scores is not None, exhibit)

    def _add_scores(self, histograms: Histograms, page: LabelledPage, tile: Tile, scores_of: OnTile) -> None:
        classes = self.task.target.values
        meaning_of_code, size = page.ideal.by_code(page.meanings), _SCORES_AT_ONCE // len(classes)
        for batch in tile.batches():
            for start in range(0, len(batch), size):
                part = batch.at(batch.positions[start : start + size])
                ideals = meaning_of_code.take(part.read(page.ideal.codes))
                for value, scores in zip(classes, scores_of(part), strict=True):
                    if value in histograms:
                        histograms[value].add(scores, ideals == value)

    def _add_certainties(
        self, histograms: Histograms, page: LabelledPage, scored: Bitmap, answer: Answer, score: Score
    ) -> None:
        """A result that came without scores, as on the paper of an ink-only model, has a score of 1."""
        if not histograms or (answer.scores is None and len(histograms) > 1):
            return
        if answer.scores is None:
            assert isinstance(score, Confusion)
            ideals, results = np.array(list(score.counts)).reshape(-1, 2).T
            pixels = np.array(list(score.counts.values()))
        else:
            ideals, pixels = page.meanings, page.ideal.counts(scored - answer.inside)
            results = np.full(len(ideals), self.task.outside)
        for value, histogram in histograms.items():
            histogram.add((results == value).astype(np.float32), ideals == value, pixels)
