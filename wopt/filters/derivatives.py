"""Gaussian smoothing, and its derivatives by central differences. The border is reflected."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, positive_number
from wopt.filters.arrays import correlate, correlate_both_ways, each_channel, magnitude

_DIFFERENCES = {0: (0, 1, 0), 1: (-0.5, 0, 0.5), 2: (1, -2, 1)}


def gaussian_taps(sigma: float) -> np.ndarray:
    """A sampled Gaussian that is cut at three sigmas and sums to 1."""
    radius = math.ceil(3 * positive_number("sigma", sigma))
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return taps / taps.sum()


def difference_kernel(dy: int, dx: int) -> np.ndarray:
    """The 3x3 kernel that differentiates `dy` times downwards and `dx` times to the right."""
    if dy not in _DIFFERENCES or dx not in _DIFFERENCES:
        raise WoptError(f"Expected derivatives of order 0, 1 or 2, found dy={dy!r} and dx={dx!r}.")
    return np.outer(_DIFFERENCES[dy], _DIFFERENCES[dx]).astype(float)


# The Hessian's eigenvalues are CURVATURE plus and minus the length of (STRETCH, SHEAR).
CURVATURE = (difference_kernel(0, 2) + difference_kernel(2, 0)) / 2
STRETCH = (difference_kernel(0, 2) - difference_kernel(2, 0)) / 2
SHEAR = difference_kernel(1, 1)


def gaussian(image: ArrayLike, sigma: float, *, dy: int = 0, dx: int = 0) -> np.ndarray:
    """Smooth, then differentiate `dy` times downwards and `dx` times to the right."""
    return _differences(image, sigma, difference_kernel(dy, dx))[0]


def gradient_magnitude(image: ArrayLike, sigma: float) -> np.ndarray:
    return magnitude(*_differences(image, sigma, difference_kernel(1, 0), difference_kernel(0, 1)))


def laplacian(image: ArrayLike, sigma: float) -> np.ndarray:
    return _differences(image, sigma, 2 * CURVATURE)[0]


def hessian(image: ArrayLike, sigma: float) -> tuple[np.ndarray, ...]:
    """The second derivatives (yy, xy, xx)."""
    return _differences(image, sigma, difference_kernel(2, 0), SHEAR, difference_kernel(0, 2))


def hessian_eigenvalues(image: ArrayLike, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """(larger, smaller). The larger is high on dark lines, and the smaller is low on bright ones."""
    curvature, stretch, shear = _differences(image, sigma, CURVATURE, STRETCH, SHEAR)
    spread = magnitude(stretch, shear)
    return curvature + spread, curvature - spread


def _differences(image: ArrayLike, sigma: float, *kernels: np.ndarray) -> tuple[np.ndarray, ...]:
    taps = gaussian_taps(sigma)
    smooth = each_channel(lambda plane: correlate_both_ways(plane, taps), image, len(taps) // 2 + 1)
    return tuple(each_channel(partial(correlate, kernel=kernel), smooth) for kernel in kernels)
