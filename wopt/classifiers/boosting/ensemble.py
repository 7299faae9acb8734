"""A trained ensemble: a few flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.threads import checkpoint
from wopt.classifiers.base import winners
from wopt.classifiers.boosting.source import Source
from wopt_ext import kernels


class Stage(NamedTuple):
    """Trees that share a list of tests, each asking whether a feature exceeds a threshold."""

    features: np.ndarray  # int32 [test]
    thresholds: np.ndarray  # float32 [test]
    nodes: np.ndarray  # uint16 [tree, node]: the test asked; node 1 is the root, node i has 2 i and 2 i + 1
    leaves: np.ndarray  # int8 [tree, output, leaf]
    unit: float  # the score that a leaf of 1 adds

    def add(self, source: Source, rows: np.ndarray, scores: np.ndarray, margin: float) -> np.ndarray:
        """Add to the scores of these rows, and return those still undecided."""
        planes = source.flat, source.packed, source.positions, source.offsets[self.features]
        return kernels.add_stage(
            *planes, self.thresholds, self.nodes, self.leaves, self.unit, margin, rows, scores
        )


@dataclass(frozen=True)
class Ensemble:
    """Stages, laid end to end. A row leaves after the first at which its best class leads by `margin`."""

    base: np.ndarray  # float32 [output]: the scores before any tree
    margin: float | None  # None for regression
    test_counts: np.ndarray  # int32 [stage]
    features: np.ndarray
    thresholds: np.ndarray
    nodes: np.ndarray
    leaves: np.ndarray
    units: np.ndarray
    importance: np.ndarray  # float32 [feature]: each one's share of the gain

    @classmethod
    def of(
        cls, base: np.ndarray, margin: float | None, stages: Sequence[Stage], importance: np.ndarray
    ) -> Self:
        features, thresholds, nodes, leaves, units = zip(*stages, strict=True)
        return cls(
            base=base,
            margin=margin,
            test_counts=np.array(list(map(len, features)), np.int32),
            features=np.concatenate(features),
            thresholds=np.concatenate(thresholds),
            nodes=np.stack(nodes),
            leaves=np.stack(leaves),
            units=np.array(units, np.float32),
            importance=importance.astype(np.float32),
        )

    def __len__(self) -> int:
        return len(self.units)

    def __iter__(self) -> Iterator[Stage]:
        for index, ends in enumerate(pairwise([0, *accumulate(self.test_counts.tolist())])):
            tests = slice(*ends)
            trees = self.nodes[index], self.leaves[index], self.units[index]
            yield Stage(self.features[tests], self.thresholds[tests], *trees)

    def shortened(self, stages: int) -> Self:
        return self.of(self.base, self.margin, list(self)[:stages], self.importance)

    def scores(self, source: Source) -> np.ndarray:
        """float32 [output, row]: the values of a regression, the log-odds of two classes, or logits."""
        scores = np.repeat(self.base[:, None], len(source), axis=1)
        undecided = np.arange(len(source), dtype=np.int32)
        for stage in self:
            checkpoint()
            undecided = stage.add(source, undecided, scores, self.margin or np.inf)
            if not len(undecided):
                break
        return scores

    def labels(self, source: Source) -> np.ndarray:
        return winners(self.scores(source))

    def probabilities(self, source: Source) -> np.ndarray:
        """float32 [class, row]."""
        return kernels.softmax(self.scores(source))

    def check(self, features: int, classes: int | None) -> None:
        """Refuse arrays that do not suit these sizes, before an unchecked kernel sees them."""
        outputs = classes if classes and classes > 2 else 1
        require_array(self.base, np.float32, (outputs,), "boosting base")
        margin = self.margin
        require(margin is None if classes is None else isinstance(margin, float) and margin > 0, "margin")
        require_array(self.nodes, np.uint16, (None, None, None), "boosted trees")
        stages, trees, width = self.nodes.shape
        require(trees <= 256 and width in (64, 128, 256), "boosted trees")
        require_array(self.leaves, np.int8, (stages, trees, outputs, width), "boosted leaves")
        require_array(self.units, np.float32, (stages,), "boosted leaves")
        require_array(self.test_counts, np.int32, (stages,), "boosted tests")
        require((self.nodes.max(axis=(1, 2)) < self.test_counts).all(), "boosted nodes")
        require_array(self.features, np.int32, (int(self.test_counts.sum()),), "boosted features")
        require(self.features.min() >= 0 and self.features.max() < features, "boosted features")
        require_array(self.thresholds, np.float32, self.features.shape, "boosted thresholds")
        require_array(self.importance, np.float32, (features,), "feature importance")
