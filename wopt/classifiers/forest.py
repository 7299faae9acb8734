"""A forest: the mean of several trees."""

import numpy as np

from wopt.base.component import require
from wopt.base.errors import whole_number
from wopt.base.threads import checkpoint, thread_map
from wopt.classifiers.base import Classifier
from wopt.classifiers.tree import Tree
from wopt.features.rows import Rows
from wopt.features.tables import Table


class Forest(Classifier):
    """Each tree grows on a random half of the rows, and sees a random two thirds of the features."""

    can_regress = True
    learned = ("trees",)
    trees: list[Tree]

    def __init__(
        self, size: int = 30, max_depth: int | None = None, min_leaf: int | None = None, seed: int = 0
    ) -> None:
        self.size = whole_number("size", size, 1, 10_000)
        tree = Tree(max_depth, min_leaf, seed)
        self.max_depth, self.min_leaf, self.seed = tree.max_depth, tree.min_leaf, tree.seed

    def fit(self, rows: Rows) -> None:
        def grow(number: int) -> Tree:
            random, width = np.random.default_rng([self.seed, number]), rows.table.width
            features = random.permutation(width)[: (2 * width + 2) // 3].astype(np.int32)
            half = np.sort(random.permutation(len(rows))[: (len(rows) + 1) // 2])
            tree = Tree(self.max_depth, self.min_leaf)
            tree.fit(rows.take(half).select(features))
            tree.feature = np.where(tree.feature < 0, tree.feature, features[tree.feature])
            return tree

        self.trees = list(thread_map(grow, range(self.size)))

    def scores(self, table: Table) -> np.ndarray:
        total = np.zeros((self.trees[0].leaves.shape[1], len(table)))
        for tree in self.trees:
            checkpoint()
            total += tree.scores(table)
        return (total / len(self.trees)).astype(np.float32)

    def check(self, features: int, outputs: int) -> None:
        require(isinstance(self.trees, list) and self.trees, "forest")
        for tree in self.trees:
            require(isinstance(tree, Tree), "forest")
            tree.check(features, outputs)
