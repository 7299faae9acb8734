"""Line detectors: means along short straight lines, in evenly spread directions."""

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, whole_number
from wopt.filters.arrays import correlate_both_ways, each_channel
from wopt_ext import kernels


def line_detector(
    image: ArrayLike, length: int = 15, *, directions: int = 12, dark: bool = True
) -> np.ndarray:
    """How far the darkest (or brightest) line through each pixel stands out from the square around it."""
    points = line_points(length, directions)

    def strength(plane: np.ndarray) -> np.ndarray:
        line = extreme_line(plane, points, -1 if dark else 1)
        square = correlate_both_ways(plane, np.full(length, 1 / length))
        return square - line if dark else line - square

    return each_channel(strength, image, length // 2)


def line_points(length: int, directions: int) -> np.ndarray:
    """points[direction, k] = (row, column) in a square: a pixel apart on a line through its centre."""
    if whole_number("length", length) % 2 == 0:
        raise WoptError(f"Expected a line of odd length, so that it has a centre, found {length}.")
    turns = _angles(whole_number("directions", directions))
    headings, radius = np.c_[np.sin(turns), np.cos(turns)], length // 2
    points = headings[:, np.newaxis] * np.arange(-radius, radius + 1)[:, np.newaxis]
    # Rounding twice sends exact halves the same way in every direction.
    return points.round(6).round().astype(np.int64) + radius


def extreme_line(plane: np.ndarray, points: np.ndarray, sign: int) -> np.ndarray:
    """The highest (`sign` 1) or lowest (-1) mean of a line, wherever all the lines lie in the plane."""
    return _extreme_blend((plane, plane, plane), np.tile([1, 0, 0], (len(points), 1)), points, sign)


def extreme_ridge(
    curvature: np.ndarray, stretch: np.ndarray, shear: np.ndarray, points: np.ndarray, sign: int
) -> np.ndarray:
    """The same for the second derivative across each line, from the three parts of a Hessian."""
    turns = 2 * _angles(len(points))
    blends = np.c_[np.ones(len(points)), -np.cos(turns), -np.sin(turns)].round(6)
    return _extreme_blend((curvature, stretch, shear), blends, points, sign)


def _extreme_blend(
    parts: tuple[np.ndarray, ...], blends: np.ndarray, points: np.ndarray, sign: int
) -> np.ndarray:
    (height, width), spare = parts[0].shape, points.shape[1] - 1
    out = np.empty((height - spare, width - spare), np.float32)
    kernels.strongest_lines(*parts, (sign * blends).astype(np.float32), points @ (width, 1), out)
    return out if sign > 0 else np.negative(out, out=out)


def _angles(directions: int) -> np.ndarray:
    """From rightwards, turning downwards."""
    return np.pi * np.arange(directions) / directions
