"""A table whose features are linear mixtures of others."""

from functools import cached_property
from typing import Any

import numpy as np

from wopt.features.tables import Values
from wopt_ext import kernels


class Mixtures(Values):
    """`mixing @ source`. A linear classifier folds `mixing` into its weights, and never needs the product."""

    def __init__(self, mixing: np.ndarray, source: np.ndarray) -> None:
        super().__init__(source, np.arange(len(mixing)))
        self._mixing, self._source = mixing, source

    def __len__(self) -> int:
        return self._source.shape[1]

    @cached_property
    def data(self) -> np.ndarray:
        return kernels.mix_features(self._mixing, self._source)

    def weighted_sums(self, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
        every = np.arange(len(self._mixing), dtype=np.int32)
        folded = kernels.weighted_sums(self._mixing, every, weights, np.zeros(len(weights)))
        return Values(self._source).weighted_sums(folded, bias)

    def filled(self) -> Values:
        return Values(self.data)

    def select(self, features: np.ndarray | slice) -> Any:
        return self.filled().select(features)

    def take(self, rows: np.ndarray | slice) -> Any:
        return self.filled().take(rows)
