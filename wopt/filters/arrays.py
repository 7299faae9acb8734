"""What the filters share: their working form of an image, and the one correlation.

A plane is a 2-D float32 array in which the pixels of a row are adjacent in memory, as the kernels need.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError
from wopt.data.pixels import white_level
from wopt_ext import kernels


def to_unit(image: ArrayLike) -> np.ndarray:
    """As float32. Unsigned integers of 8 and 16 bits are scaled to [0, 1]; others keep their values."""
    array = np.asarray(image)
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "biuf":
        raise WoptError(
            "Expected an image of numbers, shaped (rows, columns) or (rows, columns, channels), "
            f"found {array.dtype} of shape {array.shape}."
        )
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return np.divide(array, white_level(array.dtype), dtype=np.float32, order="C")
    return np.ascontiguousarray(array, np.float32)


def each_channel(
    function: Callable[[np.ndarray], np.ndarray], image: ArrayLike, margin: int = 0
) -> np.ndarray:
    """Apply a function of one float32 plane to each channel, reflected by `margin` past its border."""
    array = to_unit(image)
    if array.ndim == 3:
        return np.stack([each_channel(function, plane, margin) for plane in array.transpose(2, 0, 1)], -1)
    return function(np.pad(array, margin, "reflect") if margin else array)


def as_matrix(values: ArrayLike, subject: str) -> np.ndarray:
    try:
        matrix = np.asarray(values)
    except ValueError:
        raise WoptError(f"Expected {subject} whose rows have one length, found ragged rows.") from None
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise WoptError(
            f"Expected {subject}: a 2-D array of numbers. Found {matrix.dtype} of shape {matrix.shape}."
        )
    return matrix


def correlate(plane: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """The inner product of `kernel` with every patch that lies wholly in a float32 plane.

    Zero taps cost nothing, and a pixel's result does not depend on where the plane was cut.
    """
    rows, columns = kernel.nonzero()
    steps = rows * (plane.strides[0] // plane.itemsize) + columns
    out = np.empty((plane.shape[0] - kernel.shape[0] + 1, plane.shape[1] - kernel.shape[1] + 1), np.float32)
    kernels.sum_taps(plane, steps.astype(np.int64), kernel[rows, columns].astype(np.float32), out)
    return out


def correlate_both_ways(plane: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Correlate with the outer product of `taps` and itself."""
    return correlate(correlate(plane, taps[:, np.newaxis]), taps[np.newaxis])


def magnitude(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Many times faster than `np.hypot`."""
    out = np.empty(first.shape, np.float32)
    kernels.vector_lengths(
        first.reshape(len(first), -1), second.reshape(len(first), -1), out.reshape(len(first), -1)
    )
    return out


def trim(plane: np.ndarray, margin: int) -> np.ndarray:
    return plane[margin : plane.shape[0] - margin, margin : plane.shape[1] - margin]
