import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wopt.base.errors import WoptError
from wopt.filters import KERNELS, inclined_sobel, linear_filter


def naive(image, kernel, padding, stride):
    padded, (rows, columns) = np.pad(image.astype(float), padding), kernel.shape
    tops = range(0, padded.shape[0] - rows + 1, stride)
    lefts = range(0, padded.shape[1] - columns + 1, stride)
    return np.array([[(padded[y : y + rows, x : x + columns] * kernel).sum() for x in lefts] for y in tops])


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (4, 4), (2, 7), (13, 13)])
@pytest.mark.parametrize(("padding", "stride"), [(0, 1), (1, 1), (2, 3), (8, 2)])
def test_equals_naive(image, rng, shape, padding, stride):
    kernel = rng.normal(size=shape)
    result = linear_filter(image, kernel, padding=padding, stride=stride)
    sides = zip(image.shape, shape, strict=True)
    assert result.shape == tuple((n + 2 * padding - k) // stride + 1 for n, k in sides)
    assert_allclose(result, naive(image, kernel, padding, stride), atol=2e-5)


def test_channels_are_filtered_alone_and_integers_scaled(rng):
    rgb = rng.integers(256, size=(6, 7, 3), dtype=np.uint8)
    expected = np.dstack([naive(rgb[..., c] / 255, KERNELS["sharpen"], 0, 1) for c in range(3)])
    assert expected.min() < 0 and expected.max() > 1
    assert_allclose(linear_filter(rgb, "sharpen"), expected, atol=1e-5)
    assert_allclose(linear_filter(rgb * np.uint16(257), "sharpen", clip=True), expected.clip(0, 1), atol=1e-5)


def test_named_kernels():
    brighter_left = np.tile([1.0, 1, 0], (3, 1))
    assert_array_equal(linear_filter(brighter_left, "sobel_vertical"), [[4]])
    assert_array_equal(linear_filter(brighter_left, "sobel_horizontal"), [[0]])
    assert_allclose(linear_filter(brighter_left, "mean"), [[2 / 3]], rtol=1e-6)
    assert_array_equal(inclined_sobel(0), KERNELS["sobel_vertical"].T)
    assert_allclose(inclined_sobel(np.pi / 2), KERNELS["sobel_vertical"], atol=1e-12)


def test_a_kernel_of_zeros_gives_zeros(image):
    assert_array_equal(linear_filter(image, np.zeros((2, 2))), np.zeros((16, 69)))


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        ("sharpn", {}, "Did you mean 'sharpen'"),
        ([[1, 2], [3]], {}, "ragged"),
        ([1, 2], {}, "2-D array"),
        ([[np.nan]], {}, "finite"),
        (np.ones((19, 19)), {}, "does not fit"),
        ("mean", {"stride": 0}, "stride"),
        ("mean", {"padding": -1}, "padding"),
    ],
)
def test_mistakes(image, kernel, options, message):
    with pytest.raises(WoptError, match=message):
        linear_filter(image, kernel, **options)
