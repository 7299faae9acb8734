"""Rows of features that are read from image planes only when needed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wopt_ext import kernels


@dataclass(frozen=True)
class Source:
    """Feature j of row i is `flat[positions[i] + offsets[j]]`. Positions increase.

    `flat` holds uint8, uint16 or float32 values or, if `packed`, a bitmap with 8 spare bytes.
    Rows are read fastest where their positions are adjacent.
    """

    flat: np.ndarray
    positions: np.ndarray
    offsets: np.ndarray
    packed: bool = False

    def __post_init__(self) -> None:
        if not len(self):
            return
        size = 8 * (len(self.flat) - 7) if self.packed else len(self.flat)
        first, last = self.positions[0] + self.offsets.min(), self.positions[-1] + self.offsets.max()
        if first < 0 or last >= size or (self.positions[1:] <= self.positions[:-1]).any():
            raise ValueError("Positions must increase and, with every offset, lie inside the planes.")

    def __len__(self) -> int:
        return len(self.positions)

    @classmethod
    def of_values(cls, values: np.ndarray) -> Self:
        """From a table of values[feature, row]."""
        features, n = values.shape
        return cls(np.ravel(values), np.arange(n), n * np.arange(features))

    @classmethod
    def of_words(cls, words: np.ndarray, features: int) -> Self:
        """From a table that holds feature j in bit j % 64 of words[j // 64, row]."""
        n = words.shape[1]
        stride = -(-n // 512) * 512
        bitmap = np.zeros(len(words) * stride + 1, np.uint64)
        for plane, word in zip(bitmap[:-1].reshape(len(words), stride), words, strict=True):
            plane[:] = kernels.transpose_bits(np.ascontiguousarray(word)[:, None]).ravel()
        return cls(bitmap.view(np.uint8), np.arange(n), stride * np.arange(features), packed=True)

    def read(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        """A table of words if packed, else of values."""
        gather = kernels.pack_patterns if self.packed else kernels.gather_patterns
        return gather(self.flat, self.positions[rows], self.offsets[features])
