"""An evaluation, with what a report shows besides: curves and the worst pages, from the same pass."""

from bisect import insort
from threading import Lock
from typing import NamedTuple

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.dataset import Dataset
from wopt.data.examples import LabelledPage
from wopt.data.tiles import Tile
from wopt.operators.answers import Answer, Contender, OnTile
from wopt.operators.base import Operator
from wopt.operators.curves import Curve, ScoreHistogram
from wopt.operators.evaluation import Score, SkipBorder, compare, evaluate, positive_for
from wopt.operators.measures import Confusion
from wopt.report.painters import ClassPainter, ShadePainter
from wopt.report.previews import Preview, preview

WORST_PAGES = 8
_SCORES_AT_ONCE = 2**22


class Exhibit(NamedTuple):
    rank: tuple[float, tuple[int, int]]  # the worst comes first, and of equals the earliest
    name: str
    score: Score
    preview: Preview


class Findings:
    def __init__(self, subject: Operator | Contender, dataset: Dataset, skip_border: SkipBorder) -> None:
        self.subject, self.task, self.set_name = subject, subject.task, dataset.name
        self.worst: list[Exhibit] = []
        self._positive, classes = positive_for(self.task, dataset), self.task.target.values
        # Of two classes, each one's curve follows from the other's.
        self._histograms = {
            value: ScoreHistogram() for value in classes if len(classes) > 2 or value == self._positive
        }
        self._has_scores, self._lock = False, Lock()
        self.evaluation = evaluate(subject, dataset, skip_border, self._compare)

    def curves(self) -> dict[float, Curve]:
        """For each class that has one."""
        curves = ((value, histogram.curve()) for value, histogram in self._histograms.items())
        return {value: curve for value, curve in curves if curve} if self._has_scores else {}

    def _compare(self, page: LabelledPage, scored: Bitmap, answer: Answer) -> Score:
        values = np.array([*answer.values, self.task.outside])
        outside = np.uint8(len(answer.values)) if answer.values else np.float32(self.task.outside)
        result = np.full(scored.shape, outside)

        def predict(tile: Tile) -> np.ndarray:
            # Labels do not come from the scores: a classifier may break ties, or decide, in its own way.
            predicted = answer.predict(tile)
            tile.write(result, predicted, outside)
            if answer.scores:
                self._add_scores(page, tile, answer.scores)
            return predicted

        score = compare(page, scored, answer._replace(predict=predict))
        self._add_certainties(page, scored, answer, score)
        rank = -score.wrong / max(score.total, 1), page.number
        if score.wrong and self._is_among_worst(rank):
            painter = (
                ClassPainter(page, result, values, self._positive)
                if answer.values
                else ShadePainter(page, result, score.wrong / score.total)
            )
            exhibit = Exhibit(rank, page.example.input.name, score, preview(page, scored, painter))
            with self._lock:
                insort(self.worst, exhibit, key=lambda each: each.rank)
                del self.worst[WORST_PAGES:]
        return score

    def _is_among_worst(self, rank: tuple[float, tuple[int, int]]) -> bool:
        with self._lock:
            return len(self.worst) < WORST_PAGES or rank < self.worst[-1].rank

    def _add_scores(self, page: LabelledPage, tile: Tile, scores_of: OnTile) -> None:
        self._has_scores, classes = True, self.task.target.values
        meaning_of_code, size = page.ideal.by_code(page.meanings), _SCORES_AT_ONCE // len(classes)
        for batch in tile.batches():
            for start in range(0, len(batch), size):
                part = batch.at(batch.positions[start : start + size])
                ideals = meaning_of_code.take(part.read(page.ideal.codes))
                for value, scores in zip(classes, scores_of(part), strict=True):
                    if value in self._histograms:
                        self._histograms[value].add(scores, ideals == value)

    def _add_certainties(self, page: LabelledPage, scored: Bitmap, answer: Answer, score: Score) -> None:
        """A result that came without scores, as on the paper of an ink-only model, has a score of 1."""
        if not self._histograms or (answer.scores is None and len(self._histograms) > 1):
            return
        if answer.scores is None:
            assert isinstance(score, Confusion)
            ideals, results = np.array(list(score.counts)).reshape(-1, 2).T
            pixels = np.array(list(score.counts.values()))
        else:
            ideals, pixels = page.meanings, page.ideal.counts(scored - answer.inside)
            results = np.full(len(ideals), self.task.outside)
        for value, histogram in self._histograms.items():
            histogram.add((results == value).astype(np.float32), ideals == value, pixels)
