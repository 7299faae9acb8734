"""Contrast normalisation, by two figures that are measured once a page on a sparse grid.

A dark surround, such as a retina's, hardly moves either: the level comes from the middle of the page,
and the spread from what a median filter takes away, which is not the edge of a surround.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, unknown
from wopt.filters.arrays import each_channel

_MOST_SAMPLES = 2**18
_LEAST_STRIDE = 4  # so that five samples span more than a thin stroke


class Contrast(NamedTuple):
    level: float  # the typical brightness
    spread: float  # the difference in brightness that becomes 1


def normalise_contrast(image: ArrayLike, by: str = "details") -> np.ndarray:
    """Bring each channel's typical brightness to 0, and the measure `by`, a name in `SPREADS`, to 1."""
    return each_channel(lambda plane: normalise(plane, *measure_contrast(sparse_grid(plane), by)), image)


def normalise(plane: np.ndarray, level: float, spread: float) -> np.ndarray:
    result = plane - np.float32(level)
    result *= np.float32(1 / spread)
    return result


def sparse_grid(page: np.ndarray) -> np.ndarray:
    """Every few pixels. Unlike a smoothed thumbnail, it keeps the full depth of thin strokes."""
    stride = max(_LEAST_STRIDE, math.ceil(math.sqrt(page.shape[0] * page.shape[1] / _MOST_SAMPLES)))
    return np.ascontiguousarray(page[::stride, ::stride])


def measure_contrast(grid: np.ndarray, by: str) -> Contrast:
    """Measure a float32 `sparse_grid`."""
    check_spread(by)
    level = float(np.median(_without_margins(grid, 6)))
    grid = _without_margins(grid, 20)  # where a scan shows the edge of its sheet
    # Flat or noiseless pages have next to no spread, and must not be amplified without bound.
    return Contrast(level, max(SPREADS[by](grid), float(np.ptp(grid)) / 64) or abs(level) or 1)


def check_spread(by: str) -> None:
    if by not in SPREADS:
        raise WoptError(unknown("measure of contrast", by, SPREADS))


def _without_margins(grid: np.ndarray, parts: int) -> np.ndarray:
    return grid[tuple(slice(side // parts, side - side // parts) for side in grid.shape)]


def _of_details(grid: np.ndarray) -> float:
    """How far the strongest hundredth of fine details stand out. Steady for thin lines of many depths."""
    import cv2

    return float(np.quantile(np.abs(grid - cv2.medianBlur(grid, 5)), 0.99))


def _of_strokes(grid: np.ndarray) -> float:
    """The typical depth of what Otsu's rule parts from the background. Steady however much ink there is."""
    import cv2

    depths = _depths(grid)
    # The very deepest are clipped, or a few specks would make a class of their own.
    codes = cv2.convertScaleAbs(depths, alpha=255 / (float(np.quantile(depths, 0.998) or depths.max()) or 1))
    strong = depths[codes >= cv2.threshold(codes, 0, 1, cv2.THRESH_OTSU)[0]]
    # On a blank page, the grain of the paper must not pass for strokes.
    return max(1.4 * float(np.median(strong)), 8 * float(np.median(depths)))


def _depths(grid: np.ndarray) -> np.ndarray:
    """How far each sample lies from a wide median, less the median's own slope: edges are not strokes."""
    import cv2

    # OpenCV takes wide medians of bytes only. A few hot pixels must not use up their range.
    low, high = cv2.minMaxLoc(cv2.medianBlur(grid, 3))[:2]
    unit = (high - low) / 255 or 1
    background = cv2.medianBlur(((grid - low) / unit).clip(0, 255).round().astype(np.uint8), 15)
    slope = cv2.morphologyEx(background, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.maximum(np.abs(grid - low - np.float32(unit) * background) - np.float32(unit) * slope, 0)


SPREADS: dict[str, Callable[[np.ndarray], float]] = {"details": _of_details, "strokes": _of_strokes}
