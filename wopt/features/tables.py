"""Feature tables: a row for each pixel. Features lie along the first axis, so each is contiguous."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wopt_ext import kernels


class Lookup(NamedTuple):
    """Stored feature j of row i is element (or bit) `positions[i] + steps[j]` of `source`."""

    source: np.ndarray
    positions: np.ndarray
    steps: np.ndarray

    @staticmethod
    def in_planes(planes: np.ndarray, positions: np.ndarray, steps: np.ndarray) -> "Lookup":
        """The same steps in each of these planes, flattened or not, one plane after another."""
        every_step = (np.arange(len(planes))[:, None] * planes[0].size + steps).ravel()
        return Lookup(planes.ravel(), positions, every_step)


class Table:
    """Feature j is stored feature `columns[j]`, so that selecting features copies nothing.

    A table made from a `Lookup` is filled only when `data` is asked for. Until then, a classifier
    may read just the features it needs, straight from the image.
    """

    def __init__(self, data: np.ndarray | Lookup, columns: np.ndarray | None = None) -> None:
        self.lookup = data if isinstance(data, Lookup) else None
        self._stored = [] if isinstance(data, Lookup) else [data]  # shared with selections
        if columns is None:
            columns = np.arange(len(data.steps if isinstance(data, Lookup) else data))
        self.columns = columns.astype(np.int32, copy=False)

    def __len__(self) -> int:
        return len(self.lookup.positions) if self.lookup else self.data.shape[1]

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def data(self) -> np.ndarray:
        if self.lookup and not self._stored:
            self._stored.append(self._fill(self.lookup))
        return self._stored[0]

    def select(self, features: np.ndarray | slice) -> Self:
        table = type(self)(self.lookup or self.data, np.ascontiguousarray(self.columns[features]))
        table._stored = self._stored
        return table

    def take(self, rows: np.ndarray | slice) -> Self:
        if isinstance(rows, slice):
            return type(self)(np.ascontiguousarray(self.data[:, rows]), self.columns)
        return type(self)(self.data.take(rows, axis=1), self.columns)

    def filled(self) -> "Table":
        """With only the data, which lets go of the tile that the table was read from."""
        return type(self)(self.data, self.columns)

    def weighted_sums(self, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
        """`weights @ features + bias`, as float64 (sums, rows)."""
        values = self.as_values()
        return kernels.weighted_sums(values.data, values.columns, weights, bias)

    def as_values(self) -> "Values":
        raise NotImplementedError

    def matrix(self) -> np.ndarray:
        """Rows by features, as scikit-learn takes them. A set bit is 255."""
        values = self.as_values()
        return values.data[values.columns].T

    def _fill(self, lookup: Lookup) -> np.ndarray:
        raise NotImplementedError


class Values(Table):
    """`data` is (features, rows), of uint8, uint16 or float32."""

    @property
    def features(self) -> np.ndarray:
        """(features, rows). It may be `data` itself."""
        is_all = np.array_equal(self.columns, np.arange(len(self.data)))
        return self.data if is_all else self.data[self.columns]

    def as_values(self) -> "Values":
        return self

    def _fill(self, lookup: Lookup) -> np.ndarray:
        return kernels.gather_patterns(*lookup)


class Bits(Table):
    """`data` is (words, rows) of uint64, with stored feature j in bit j % 64 of word j // 64."""

    def as_values(self) -> Values:
        octets = self.data.view(np.uint8).reshape(len(self.data), len(self), 8)
        values = np.empty((self.width, len(self)), np.uint8)
        for feature, bit in zip(values, self.columns.tolist(), strict=True):
            np.negative(octets[bit >> 6, :, bit >> 3 & 7] >> (bit & 7) & 1, out=feature)
        return Values(values)

    def _fill(self, lookup: Lookup) -> np.ndarray:
        return kernels.pack_patterns(*lookup)


def pack_words(flags: np.ndarray, word_bytes: int = 8) -> np.ndarray:
    """Each row of flags as unsigned words, the lowest bit first."""
    octets = np.packbits(flags, axis=1, bitorder="little")
    octets = np.pad(octets, [(0, 0), (0, -octets.shape[1] % word_bytes)])
    return np.ascontiguousarray(octets).view(f"u{word_bytes}")


def join_rows(tables: Sequence[Table]) -> Table:
    """One table from several that have the same features."""
    first = tables[0]
    return type(first)(np.concatenate([table.data for table in tables], axis=1), first.columns)
