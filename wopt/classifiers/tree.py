"""The built-in decision tree."""

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.errors import random_seed, whole_number
from wopt.base.threads import checkpoint
from wopt.classifiers.base import Classifier, likeliest
from wopt.classifiers.bins import binned
from wopt.features.rows import Rows
from wopt.features.tables import Bits, Table
from wopt_ext import kernels

_NO_LIMIT = 2**31 - 1
_BETWEEN_BIT_VALUES = 127.5


class Tree(Classifier):
    """A Gini tree, or a least-squares one for regression. By default it grows until its leaves are pure.

    An inner node sends a row to `child` if its `feature` is at most `threshold`, and else to the
    node after that. A leaf has the feature -1, and its `child` is a row of `leaves`.
    """

    can_regress = True
    learned = ("feature", "threshold", "child", "leaves", "sizes")
    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    leaves: np.ndarray
    sizes: np.ndarray  # the training rows at each node

    def __init__(self, max_depth: int | None = None, min_leaf: int | None = None, seed: int = 0) -> None:
        """`min_leaf` is 1 on binary windows, and else a few rows, since grey pixels are noisy.

        `seed` orders the features, which settles ties between splits.
        """
        self.max_depth = None if max_depth is None else whole_number("max_depth", max_depth)
        self.min_leaf = None if min_leaf is None else whole_number("min_leaf", min_leaf)
        self.seed = random_seed(seed)

    def fit(self, rows: Rows) -> None:
        order = _shuffled(rows.table.width, self.seed)
        if isinstance(rows.table, Bits) and rows.classes:
            self._fit_bits(rows, order)
        else:
            self._fit_values(rows, order)

    def scores(self, table: Table) -> np.ndarray:
        return self.leaves.T.take(self._walk(table, np.arange(len(self.leaves), dtype=np.int32)), axis=1)

    def predict(self, table: Table) -> np.ndarray:
        return self._walk(table, likeliest(self.leaves.T))

    def check(self, features: int, outputs: int) -> None:
        require_array(self.feature, np.int32, (None,), "tree")
        require_array(self.child, np.int32, self.feature.shape, "tree")
        require_array(self.threshold, np.float32, self.feature.shape, "tree")
        require_array(self.leaves, np.float32, (None, outputs), "tree leaves")
        require_array(self.sizes, np.int32, self.feature.shape, "tree sizes")
        require(self.sizes.min() > 0, "tree sizes")
        inner, nodes = self.feature >= 0, len(self.feature)
        lowest = np.where(inner, np.arange(1, nodes + 1), 0)  # children come after parents: no cycles
        highest = np.where(inner, nodes - 2, len(self.leaves) - 1)
        require(((self.child >= lowest) & (self.child <= highest)).all(), "tree nodes")
        require(self.feature.min() >= -1 and self.feature.max() < features, "tree features")

    def _walk(self, table: Table, answers: np.ndarray) -> np.ndarray:
        if isinstance(table, Bits):
            return kernels.walk_bits(table.data, table.columns, self.feature, self.child, answers)
        return kernels.walk_values(
            table.data, table.columns, self.feature, self.threshold, self.child, answers
        )

    def _fit_bits(self, rows: Rows, order: np.ndarray) -> None:
        bits = rows.table.columns[order]
        ranks, feature_of_bit = np.full((2, 64 * len(rows.table.data)), -1, np.int32)
        ranks[bits] = np.arange(len(bits)) << 16 | bits
        feature_of_bit[bits] = order
        by_class = rows.memo.get("by class", lambda: _sorted_by_class(rows))
        bit, self.child, self.leaves, self.sizes = kernels.grow_bit_tree(
            *by_class, ranks, self.max_depth or _NO_LIMIT, self.min_leaf or 1, checkpoint
        )
        self.feature = _renumbered(bit, feature_of_bit)
        self.threshold = np.full(len(bit), _BETWEEN_BIT_VALUES, np.float32)

    def _fit_values(self, rows: Rows, order: np.ndarray) -> None:
        values = rows.table.as_values()
        memo_key = "bins" if values is rows.table else ("bins", rows.table.columns.tobytes())
        codes, edges = rows.memo.get(memo_key, lambda: binned(values.data))
        stored = values.columns[order]
        if rows.classes:
            slots, targets = rows.targets.copy(), np.ones(len(rows), np.float32)
        else:
            slots, targets = np.zeros(len(rows), np.uint8), rows.targets.copy()
        feature, code, self.child, self.leaves, self.sizes = kernels.grow_value_tree(
            codes[stored],
            slots,
            targets,
            len(rows.classes) or 1,
            self.max_depth or _NO_LIMIT,
            self.min_leaf or min(20, len(rows) // 5000 + 1),
            checkpoint,
        )
        self.feature, self.threshold = _renumbered(feature, order), edges[stored[feature], code]


def _shuffled(count: int, seed: int) -> np.ndarray:
    # A multiplicative hash: making a random generator would take a tenth of a small tree's time.
    mixed = (np.arange(count, dtype=np.uint64) + np.uint64(seed << 16)) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)).argsort()


def _renumbered(feature: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`numbers[feature]`, with leaves left at -1."""
    table = np.full(len(numbers) + 1, -1, np.int32)
    table[:-1] = numbers
    return table.take(feature)


def _sorted_by_class(rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The planes, and the rows and weight of each class, as the bit grower takes them."""
    words, targets, classes = rows.table.data, rows.targets, len(rows.classes)
    weights = np.bincount(targets, minlength=classes)
    if distinct := rows.distinct():
        words = np.vstack([words.take(distinct.first, axis=1), distinct.counts.astype(np.uint64)])
        targets = targets[distinct.first]
    by_class = words.take(targets.argsort(kind="stable"), axis=1)
    return by_class, np.bincount(targets, minlength=classes), weights
