"""Flat and non-flat grey morphology.

An element is a side (a flat square), an array of bools or integers (flat; non-zero is a tap), or an
array of float weights (non-flat; -inf is no tap). Its origin is at (rows // 2, columns // 2).
Taps outside the image are skipped, so a pixel with none inside becomes infinite.
"""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, whole_number
from wopt.filters.arrays import as_matrix, each_channel, to_unit


def dilation(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    """The maximum over offsets u of image(x + u) + element(u)."""
    weights = as_weights(element)
    return each_channel(lambda plane: sweep(plane, weights, 1), image)


def erosion(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    """The minimum over offsets u of image(x - u) - element(u)."""
    weights = as_weights(element)
    return each_channel(lambda plane: sweep(plane, weights, -1), image)


def opening(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    return dilation(erosion(image, element), element)


def closing(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    return erosion(dilation(image, element), element)


def white_top_hat(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    """The bright details that the element does not fit into."""
    return to_unit(image) - opening(image, element)


def black_top_hat(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    """The dark details that the element does not fit into."""
    return closing(image, element) - to_unit(image)


def morphological_gradient(image: ArrayLike, element: ArrayLike) -> np.ndarray:
    return dilation(image, element) - erosion(image, element)


def as_weights(element: ArrayLike) -> np.ndarray:
    """Any element as a square of float32 weights with an odd side, and the origin in the middle."""
    if isinstance(element, int | np.integer):
        whole_number("an element's side", element)
        element = np.ones((element, element), bool)
    matrix = as_matrix(element, "an element")
    weights = matrix if matrix.dtype.kind == "f" else np.where(matrix, 0, -np.inf)
    if not np.isfinite(weights.max()):
        raise WoptError("Expected an element with at least one tap, and no weight that is NaN or +inf.")
    radius = max(weights.shape) // 2
    padding = [(radius - side // 2, radius - (side - 1) // 2) for side in weights.shape]
    return np.pad(weights.astype(np.float32), padding, constant_values=-np.inf)


def sweep(plane: np.ndarray, weights: np.ndarray, sign: int) -> np.ndarray:
    """Dilate (`sign` 1) or erode (-1) a float32 plane: one flat pass for each distinct weight."""
    import cv2

    flat, pick = (cv2.dilate, np.maximum) if sign > 0 else (cv2.erode, np.minimum)
    weights = weights[::sign, ::sign]

    def layer(weight: np.float32) -> np.ndarray:
        taps = (weights == weight).view(np.uint8)
        result = flat(plane, taps, borderType=cv2.BORDER_CONSTANT, borderValue=(-sign * np.inf,))
        return result + sign * weight if weight else result

    return reduce(pick, map(layer, np.unique(weights[weights > -np.inf])))
