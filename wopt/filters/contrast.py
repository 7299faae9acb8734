"""Contrast normalisation, by two figures that are measured once a page on a sparse grid."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wopt.filters.arrays import each_channel

_MOST_SAMPLES = 2**18
_LEAST_STRIDE = 4  # so that five samples span more than a stroke


class Contrast(NamedTuple):
    level: float  # the typical brightness
    spread: float  # how far the strongest details stand out from their surroundings


def normalise_contrast(image: ArrayLike) -> np.ndarray:
    """Bring each channel's typical brightness to 0 and the contrast of its details to about 1."""
    return each_channel(lambda plane: normalise(plane, *measure_contrast(sparse_grid(plane))), image)


def normalise(plane: np.ndarray, level: float, spread: float) -> np.ndarray:
    result = plane - np.float32(level)
    result *= np.float32(1 / spread)
    return result


def sparse_grid(page: np.ndarray) -> np.ndarray:
    """Every few pixels. Unlike a smoothed thumbnail, it keeps the full depth of thin strokes."""
    stride = max(_LEAST_STRIDE, math.ceil(math.sqrt(page.shape[0] * page.shape[1] / _MOST_SAMPLES)))
    return np.ascontiguousarray(page[::stride, ::stride])


def measure_contrast(grid: np.ndarray) -> Contrast:
    """Measure a float32 `sparse_grid`. A dark surround, such as a retina's, hardly moves either figure.

    The level comes from the middle of the page. The spread comes from what a median filter takes
    away, and a median filter leaves the edge of a surround in place.
    """
    import cv2

    rows, columns = (slice(side // 6, side - side // 6) for side in grid.shape)
    level = float(np.median(grid[rows, columns]))
    details = np.abs(grid - cv2.medianBlur(grid, 5))
    spread = float(np.quantile(details, 0.99))
    # Bare or noiseless pages have next to no details, and must not be amplified without bound.
    return Contrast(level, max(spread, float(np.ptp(grid)) / 32, abs(level) / 128) or 1)
