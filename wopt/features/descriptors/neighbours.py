"""Neighbours in flattened tiles, where a shift of a whole plane is one contiguous slice."""

import numpy as np


class Neighbours:
    """For every pixel, those up to `distance` away. At the tile's edges, which no one reads, they wrap."""

    def __init__(self, planes: np.ndarray, width: int, distance: int = 1) -> None:
        self._size, self._width, self._spare = planes.shape[1], width, distance * (width + 1)
        self._padded = np.pad(planes, [(0, 0), (self._spare, self._spare)])

    def __getitem__(self, offset: tuple[int, int]) -> np.ndarray:
        start = self._spare + offset[0] * self._width + offset[1]
        return self._padded[:, start : start + self._size]


def length(down: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Several times faster than `np.hypot`."""
    return np.sqrt(down * down + right * right)
