"""Every build must give the bits of plain float32 NumPy."""

from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from wopt_ext import LEVELS

pytestmark = [
    pytest.mark.parametrize("kernels", [import_module(f"wopt_ext.{level}") for level in LEVELS], ids=LEVELS),
    pytest.mark.parametrize("width", [1, 63, 64, 65, 200]),
]


def test_sum_taps(kernels, width, rng):
    image, weights = rng.random((9, width + 5), np.float32), rng.random(7, np.float32)
    rows, columns = rng.integers(5, size=(2, 7))
    out = np.empty((5, width), np.float32)
    kernels.sum_taps(image[:, 1:], rows * (width + 5) + columns, weights, out)
    taps = zip(weights, rows, columns + 1, strict=True)
    assert_array_equal(out, sum(w * image[y : y + 5, x : x + width] for w, y, x in taps))


def test_strongest_lines(kernels, width, rng):
    parts, blends = rng.random((3, 44, width + 4), np.float32), rng.normal(size=(5, 3)).astype(np.float32)
    points, out = rng.integers(5, size=(5, 4, 2)), np.empty((40, width), np.float32)
    kernels.strongest_lines(*parts, blends, points @ (width + 4, 1), out)
    blended = [a * parts[0] + b * parts[1] + c * parts[2] for a, b, c in blends]
    lines = zip(blended, points, strict=True)
    means = [sum(plane[y : y + 40, x : x + width] / 4 for y, x in line) for plane, line in lines]
    assert_array_equal(out, np.max(means, 0))


def test_vector_lengths(kernels, width, rng):
    (first, second), out = rng.random((2, 3, width), np.float32), np.empty((3, width), np.float32)
    kernels.vector_lengths(first, second, out)
    assert_array_equal(out, np.sqrt(first * first + second * second))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_mix_channels(kernels, width, rng, dtype):
    rgb, out = (255 * rng.random((3, width, 3))).astype(dtype), np.empty((3, width), np.float32)
    kernels.mix_channels(rgb.reshape(3, -1), 0.3, -0.7, 0.1, 5, out)
    red, green, blue = np.moveaxis(rgb.astype(np.float32) - 5, 2, 0)
    assert_array_equal(out, 0.3 * red + -0.7 * green + 0.1 * blue)


def test_encode_plane(kernels, width, rng):
    values, out = rng.normal(size=(3, width)).astype(np.float32), np.empty((3, width), np.uint8)
    kernels.encode_plane(values, 0, out)
    assert_array_equal(out, (0.5 + 255 * values).clip(0, 255).astype(np.uint8))
    kernels.encode_plane(values, 0.5, out)
    assert_array_equal(out, (128.5 + 127 * (values / (abs(values) + 0.5))).astype(np.uint8))
