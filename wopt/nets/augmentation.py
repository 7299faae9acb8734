"""Random changes to a training crop, of float32 (rows, columns, channels), that leave its ideal valid."""

from collections.abc import Collection

import cv2
import numpy as np

_WARP, _GAIN, _OFFSET, _GRAIN, _SHOW_THROUGH = 0.15, 0.25, 0.1, 0.04, 0.6  # the most that they change
_WORN_SHARE = 0.4  # of the crops, for each kind of wear


def random_matrix(random: np.random.Generator, augment: Collection[str]) -> np.ndarray:
    """From (column, row) in a crop to the same in its page."""
    matrix = np.eye(2)
    if "mirror" in augment and random.random() < 0.5:
        matrix[0, 0] = -1
    if "turns" in augment:
        matrix = matrix @ np.linalg.matrix_power([[0, 1], [-1, 0]], int(random.integers(4)))
    if "warps" in augment and random.random() < 0.5:
        scale = 1 + random.uniform(-_WARP, _WARP)
        matrix = matrix @ (scale * np.eye(2) + random.uniform(-_WARP, _WARP, (2, 2)) / 2)
    return matrix


def retoned(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    gain, offset = random.uniform(-1, 1, (2, 1)) + 0.3 * random.uniform(-1, 1, (2, image.shape[2]))
    return image + ((image - 0.5) * np.float32(_GAIN * gain) + np.float32(_OFFSET * offset))


def worn(image: np.ndarray, back: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As on old paper: grain, and the crop `back` showing through from the other side."""
    if random.random() < _WORN_SHARE:
        ghost = _blurred(np.nan_to_num(back[:, ::-1], nan=0.5), random.uniform(0.7, 2.5))
        image = image + (ghost - np.median(ghost, axis=(0, 1))) * (_SHOW_THROUGH * random.uniform(0.25, 1))
    if random.random() < _WORN_SHARE:
        grain = _blurred(random.standard_normal(image.shape[:2], np.float32), random.uniform(0.4, 2))
        image = image + grain * (random.uniform(0, _GRAIN) / max(float(grain.std()), 0.1))
    return image


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return np.atleast_3d(cv2.GaussianBlur(image, (0, 0), sigma))
