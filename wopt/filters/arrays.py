"""What the filters share: their working form of an image, and the one correlation."""

from collections.abc import Callable, Iterable
from functools import reduce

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
        return array / np.float32(white_level(array.dtype))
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
    if plane.strides[1] != plane.itemsize:
        plane = plane.copy()
    rows, columns = np.array(kernel.nonzero(), np.int64)
    out = np.empty((plane.shape[0] - kernel.shape[0] + 1, plane.shape[1] - kernel.shape[1] + 1), np.float32)
    kernels.sum_taps(plane, rows, columns, kernel[rows, columns].astype(np.float32), out)
    return out


def correlate_both_ways(plane: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Correlate with the outer product of `taps` and itself."""
    return correlate(correlate(plane, taps[:, np.newaxis]), taps[np.newaxis])


def extreme(planes: Iterable[np.ndarray], pick: np.ufunc) -> np.ndarray:
    """Fold `np.maximum` or `np.minimum` over planes, in the memory of the first."""
    return reduce(lambda best, plane: pick(best, plane, out=best), planes)


def trim(plane: np.ndarray, margin: int) -> np.ndarray:
    return plane[margin : plane.shape[0] - margin, margin : plane.shape[1] - margin]
