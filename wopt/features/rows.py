"""What a classifier trains on."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from wopt.base.threads import Memo
from wopt.features.tables import Bits, Table
from wopt_ext import kernels


class Distinct(NamedTuple):
    first: np.ndarray  # for each distinct row, where it first occurs
    groups: np.ndarray  # for each row, which distinct row it is
    counts: np.ndarray


@dataclass(frozen=True)
class Rows:
    table: Table
    targets: np.ndarray  # uint8 class indices, or float32 values for regression
    classes: tuple[float, ...]  # each class's value in the ideals; empty for regression
    # For work on `table.data` as a whole, which every selection of features can reuse.
    memo: Memo = field(default_factory=Memo)

    def __len__(self) -> int:
        return len(self.targets)

    def select(self, features: np.ndarray) -> "Rows":
        return replace(self, table=self.table.select(features))

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.table.take(rows), self.targets[rows], self.classes)

    def distinct(self) -> Distinct | None:
        """The rows with equal ones merged, or None where too few are equal for that to pay."""
        return self.memo.get("distinct", self._distinct)

    def _distinct(self) -> Distinct | None:
        if not isinstance(self.table, Bits) or not self.classes:
            return None

        def group(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            return kernels.distinct_rows(np.vstack([self.table.data[:, rows], self.targets[rows]]))

        probe = slice(None, None, len(self) // 8192 + 1)
        if len(group(probe)[1]) > 0.7 * len(self.targets[probe]):
            return None
        groups, first = group(slice(None))
        return Distinct(first, groups, np.bincount(groups))
