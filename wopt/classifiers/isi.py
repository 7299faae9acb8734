"""ISI, incremental splitting of intervals: an operator as a union of hit-or-miss transforms."""

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.errors import WoptError
from wopt.base.threads import checkpoint
from wopt.classifiers.base import Classifier
from wopt.features.rows import Rows
from wopt.features.tables import Bits, Table, pack_words
from wopt_ext import kernels

HIT, MISS = 1, -1  # a point must be ink, or must be paper; 0 leaves it free


class ISI(Classifier):
    """Gives the positive class to the patterns that any of its intervals holds.

    It takes two classes, and features that are bits: binary pixels, or the votes of operators.
    A training pattern that occurs in both classes belongs to the one where it is commoner.
    """

    learned = ("intervals", "sizes")
    intervals: np.ndarray  # int8 (intervals, features), the most used first
    sizes: np.ndarray  # int64: the positive training pixels that each is the first to hold

    @classmethod
    def of(cls, intervals: np.ndarray) -> "ISI":
        """From intervals that were learned elsewhere."""
        isi = cls()
        isi.intervals = np.ascontiguousarray(intervals, np.int8)
        isi.sizes = np.zeros(len(intervals), np.int64)
        return isi

    def fit(self, rows: Rows) -> None:
        _check_task(rows)
        bits = _as_bits(rows.table)
        patterns, groups = _distinct_patterns(bits)
        positive_pixels = np.bincount(groups, rows.targets)
        is_positive = 2 * positive_pixels > np.bincount(groups)
        positives, negatives = patterns[is_positive], patterns[~is_positive]
        # Climbing the lattice from the empty pattern gives fewer and wider intervals than other orders.
        negatives = negatives[np.bitwise_count(negatives).sum(axis=1).argsort(kind="stable")]
        fixed, value = kernels.split_intervals(positives, negatives, checkpoint)
        order = np.bitwise_count(fixed).sum(axis=1).argsort(kind="stable")
        for _ in range(2):  # widest first, then most used first; each pass drops those that add nothing
            holders = kernels.first_holders(positives, fixed[order], value[order], checkpoint)
            sizes = np.bincount(holders, positive_pixels[is_positive], len(order))
            ranks = (-sizes).argsort(kind="stable")[: np.count_nonzero(sizes)]
            order, sizes = order[ranks], sizes[ranks]
        self.intervals = _unpacked(fixed[order], bits) * (2 * _unpacked(value[order], bits) - 1)
        self.sizes = sizes.round().astype(np.int64)

    def predict(self, table: Table) -> np.ndarray:
        bits = _as_bits(table)
        patterns, groups = _distinct_patterns(bits)
        fixed, value = _packed(self.intervals != 0, bits), _packed(self.intervals == HIT, bits)
        return (kernels.first_holders(patterns, fixed, value, checkpoint) >= 0).view(np.uint8).take(groups)

    def scores(self, table: Table) -> np.ndarray:
        held = self.predict(table)
        return np.array([1 - held, held], np.float32)

    def check(self, features: int, outputs: int) -> None:
        require(outputs == 2, "number of classes for ISI")
        require(isinstance(self.sizes, np.ndarray) and self.sizes.ndim == 1, "interval sizes")
        require_array(self.sizes, np.int64, self.sizes.shape, "interval sizes")
        require_array(self.intervals, np.int8, (len(self.sizes), features), "intervals")
        require(((self.intervals >= MISS) & (self.intervals <= HIT)).all(), "intervals")
        require((self.sizes >= 0).all(), "interval sizes")


def _check_task(rows: Rows) -> None:
    if len(rows.classes) != 2:
        raise WoptError(
            f"ISI tells two classes apart, but the ideals have {len(rows.classes)}. Use the classifier tree."
        )
    if not isinstance(rows.table, Bits):
        values = rows.table.matrix()
        if ((values != 0) & (values != 255)).any():
            raise WoptError(
                "ISI takes the pixels of binary images, or votes, but these features are not binary. "
                "Threshold grey images with --binarize otsu or --binarize LEVEL, or use the classifier tree."
            )


def _as_bits(table: Table) -> Bits:
    if isinstance(table, Bits):
        return table
    return Bits(pack_words(table.matrix() > 127).T, np.arange(table.width))


def _distinct_patterns(bits: Bits) -> tuple[np.ndarray, np.ndarray]:
    """uint64 (patterns, words), and which of them each row is."""
    words = np.ascontiguousarray(bits.data & _packed(np.ones((1, bits.width), bool), bits).T)
    groups, first = kernels.distinct_rows(words)
    return np.ascontiguousarray(words.T[first]), groups


def _packed(flags: np.ndarray, like: Bits) -> np.ndarray:
    """A flag for each feature, put where the table stores that feature."""
    stored = np.zeros((len(flags), 64 * len(like.data)), bool)
    stored[:, like.columns] = flags
    return pack_words(stored)


def _unpacked(words: np.ndarray, like: Bits) -> np.ndarray:
    stored = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    return stored.view(np.int8).take(like.columns, axis=1)
