"""Samples of the rows that still matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wopt.classifiers.boosting.parts import TrainingPart
from wopt_ext import kernels

_EASY_SHARE = 0.05  # of the mean hardness, added to every row's: it bounds the weights of easy rows


class Sample(NamedTuple):
    """Rows lie along the last axes, padded with weightless ones to a multiple of 512."""

    table: np.ndarray
    scores: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


class Sampler:
    """Draws about `size` undecided rows, with chances tied to their hardness and weights that undo that."""

    def __init__(self, parts: Sequence[TrainingPart], size: int) -> None:
        self.parts = [part for part in parts if len(part.undecided)]
        self.packed, self.regress = parts[0].source.packed, parts[0].regress
        count = sum(len(part.undecided) for part in parts)
        hardness = sum(part.total_hardness for part in parts) + 1e-20
        # Leaves are bytes, so they need a scale: log-odds have one, and residuals take their typical size.
        squares = sum(part.total_squares for part in parts)
        self.spread = 2 * squares / hardness + 1e-20 if self.regress else 1.0
        self.floor = hardness / count * (1 if self.regress else _EASY_SHARE)
        self.scale = 1 / self.floor
        if count > size:
            self.scale = size / (hardness + count * self.floor)
            probe = np.concatenate([part.hardness[:: count // 16384 + 1] for part in parts])
            for _ in range(6):  # chances stop at 1, so the others rise to fill the sample
                self.scale *= max(1, min(2, size / count / float(self.chances(probe).mean())))

    def chances(self, hardness: np.ndarray) -> np.ndarray:
        return np.minimum((hardness + self.floor) * self.scale, 1)

    def draw(self, features: np.ndarray, random: np.random.Generator) -> Sample:
        pieces = []
        for part in self.parts:
            drawn = kernels.draw_rows(part.hardness, self.floor, self.scale, random.integers(2**63))
            rows = part.undecided[drawn]
            weights = part.weigh(1 / self.chances(part.hardness[drawn]), rows)
            table, scores = part.source.read(rows, features), part.scores.take(rows, axis=1)
            pieces.append(Sample(table, scores, part.targets[rows], weights))
        spare = 512 - sum(len(piece.weights) for piece in pieces) % 512
        pieces.append(Sample(*(np.zeros((*array.shape[:-1], spare), array.dtype) for array in pieces[0])))
        sample = Sample(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces, strict=True)))
        if self.regress:
            residuals = (sample.targets - sample.scores[0]) / self.spread
            return sample._replace(scores=np.zeros_like(sample.scores), targets=residuals)
        return sample
