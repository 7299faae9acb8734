"""Filters as functions on arrays, and as named planes. docs/filters.md describes them."""

from wopt.filters.contrast import normalise_contrast
from wopt.filters.derivatives import gaussian, gradient_magnitude, hessian, hessian_eigenvalues, laplacian
from wopt.filters.elements import INITIALIZERS, disk, initialize
from wopt.filters.linear import KERNELS, inclined_sobel, linear_filter
from wopt.filters.lines import line_detector
from wopt.filters.morphology import (
    black_top_hat,
    closing,
    dilation,
    erosion,
    morphological_gradient,
    opening,
    white_top_hat,
)
from wopt.filters.planes import Planes, filter_image

__all__ = [
    "INITIALIZERS",
    "KERNELS",
    "Planes",
    "black_top_hat",
    "closing",
    "dilation",
    "disk",
    "erosion",
    "filter_image",
    "gaussian",
    "gradient_magnitude",
    "hessian",
    "hessian_eigenvalues",
    "inclined_sobel",
    "initialize",
    "laplacian",
    "line_detector",
    "linear_filter",
    "morphological_gradient",
    "normalise_contrast",
    "opening",
    "white_top_hat",
]
