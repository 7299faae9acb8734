"""Linear filters with any kernel, and the named kernels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, unknown, whole_number
from wopt.filters.arrays import as_matrix, correlate, each_channel

KERNELS = {
    "sobel_vertical": np.array([[1, 0, -1], [2, 0, -2], [1, 0, -1]], float),
    "sobel_horizontal": np.array([[1, 2, 1], [0, 0, 0], [-1, -2, -1]], float),
    "mean": np.full((3, 3), 1 / 9),
    "sharpen": np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], float),
}


def inclined_sobel(angle: float) -> np.ndarray:
    """The Sobel kernel for edges at `angle` radians: horizontal at 0, vertical at pi / 2."""
    return math.cos(angle) * KERNELS["sobel_horizontal"] + math.sin(angle) * KERNELS["sobel_vertical"]


def as_kernel(kernel: ArrayLike) -> np.ndarray:
    if isinstance(kernel, str):
        if kernel not in KERNELS:
            raise WoptError(unknown("kernel", kernel, KERNELS))
        return KERNELS[kernel]
    matrix = as_matrix(kernel, "a kernel")
    if not np.isfinite(matrix).all():
        raise WoptError("Expected a kernel of finite numbers, found NaN or infinity in it.")
    return matrix


def linear_filter(
    image: ArrayLike, kernel: ArrayLike, *, padding: int = 0, stride: int = 1, clip: bool = False
) -> np.ndarray:
    """The inner product of `kernel`, an array or a name in `KERNELS`, with each patch. It is not flipped.

    `padding` zeros go round the image, so a side of n pixels gives (n + 2 padding - k) // stride + 1.
    `clip` limits the result to [0, 1].
    """
    matrix = as_kernel(kernel)
    whole_number("padding", padding, 0)
    whole_number("stride", stride)

    def filtered(plane: np.ndarray) -> np.ndarray:
        plane = np.pad(plane, padding)
        if plane.shape[0] < matrix.shape[0] or plane.shape[1] < matrix.shape[1]:
            raise WoptError(
                f"A kernel of shape {matrix.shape} does not fit a padded image of shape {plane.shape}. "
                "Use more padding or a smaller kernel."
            )
        return np.ascontiguousarray(correlate(plane, matrix)[::stride, ::stride])

    result = each_channel(filtered, image)
    return result.clip(0, 1) if clip else result
