"""Line detectors: means along short straight lines, in evenly spread directions."""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, whole_number
from wopt.filters.arrays import correlate, correlate_both_ways, each_channel, extreme


@cache
def line_kernel(length: int, angle: float) -> np.ndarray:
    """The mean of `length` points, a pixel apart and rounded to pixels, on a line through the centre.

    The angle turns from rightwards to downwards.
    """
    whole_number("length", length)
    if length % 2 == 0:
        raise WoptError(f"Expected a line of odd length, so that it has a centre, found {length}.")
    radius = length // 2
    points = np.outer((math.sin(angle), math.cos(angle)), np.arange(-radius, radius + 1))
    # Rounding twice sends exact halves the same way in every direction.
    rows, columns = points.round(6).round().astype(int) + radius
    kernel = np.zeros((length, length))
    np.add.at(kernel, (rows, columns), 1 / length)
    kernel.flags.writeable = False
    return kernel


def angles(directions: int) -> list[float]:
    whole_number("directions", directions)
    return [math.pi * turn / directions for turn in range(directions)]


def extreme_line(plane: np.ndarray, length: int, directions: int, pick: np.ufunc) -> np.ndarray:
    """The highest or lowest mean of a line, wherever all the lines lie in the plane."""
    return extreme((correlate(plane, line_kernel(length, angle)) for angle in angles(directions)), pick)


def line_detector(
    image: ArrayLike, length: int = 15, *, directions: int = 12, dark: bool = True
) -> np.ndarray:
    """How far the darkest (or brightest) line through each pixel stands out from the square around it."""

    def strength(plane: np.ndarray) -> np.ndarray:
        line = extreme_line(plane, length, directions, np.minimum if dark else np.maximum)
        square = correlate_both_ways(plane, np.full(length, 1 / length))
        return square - line if dark else line - square

    whole_number("length", length)
    return each_channel(strength, image, length // 2)
