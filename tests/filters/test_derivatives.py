import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from wopt import filters
from wopt.base.errors import WoptError


def naive_gaussian(image, sigma, margin):
    radius = int(np.ceil(3 * sigma))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    kernel = np.exp(-(y**2 + x**2) / (2 * sigma**2))
    patches = sliding_window_view(np.pad(image, radius + margin, "reflect"), kernel.shape)
    return (patches * kernel).sum((2, 3)) / kernel.sum()


@pytest.mark.parametrize("sigma", [0.5, 1.7, 7])
def test_derivatives_equal_naive(image, sigma):
    smooth = naive_gaussian(image, sigma, 1)
    dy, dx = np.gradient(smooth)
    inner = np.s_[1:-1, 1:-1]
    yy, xx = np.diff(smooth, 2, axis=0)[:, 1:-1], np.diff(smooth, 2, axis=1)[1:-1]
    xy = np.gradient(dy, axis=1)[inner]
    eigenvalues = np.linalg.eigvalsh(np.moveaxis([[yy, xy], [xy, xx]], (0, 1), (2, 3)))
    for result, expected in [
        (filters.gaussian(image, sigma), smooth[inner]),
        (filters.gaussian(image, sigma, dy=1), dy[inner]),
        (filters.gaussian(image, sigma, dx=2), xx),
        (filters.gradient_magnitude(image, sigma), np.hypot(dy, dx)[inner]),
        (filters.laplacian(image, sigma), yy + xx),
        (filters.hessian(image, sigma), (yy, xy, xx)),
        (filters.hessian_eigenvalues(image, sigma), (eigenvalues[..., 1], eigenvalues[..., 0])),
    ]:
        assert_allclose(result, expected, atol=3e-6)


def test_line_detector_equals_naive(image):
    patches = sliding_window_view(np.pad(image, 2, "reflect"), (5, 5))
    lines = np.array(
        [
            sum(patches[..., 2 + round(t * np.sin(a)), 2 + round(t * np.cos(a))] for t in range(-2, 3)) / 5
            for a in np.arange(8) * np.pi / 8
        ]
    )
    square = patches.mean((2, 3))
    assert_allclose(filters.line_detector(image, 5, directions=8), square - lines.min(0), atol=1e-6)
    assert_allclose(
        filters.line_detector(image, 5, directions=8, dark=False), lines.max(0) - square, atol=1e-6
    )


def test_line_detector_turns_with_the_image(image):
    assert_allclose(filters.line_detector(np.rot90(image)), np.rot90(filters.line_detector(image)), atol=1e-6)


def test_any_memory_layout_and_channels(image):
    rgb = np.asfortranarray(np.dstack([image, 1 - image, image**2]) * 255).astype(np.uint8)[::-1]
    expected = np.dstack([filters.gradient_magnitude(rgb[..., c].copy(), 1) for c in range(3)])
    assert_allclose(filters.gradient_magnitude(rgb, 1), expected, rtol=0)


def test_mistakes(image):
    with pytest.raises(WoptError, match="sigma"):
        filters.gaussian(image, 0)
    with pytest.raises(WoptError, match="order"):
        filters.gaussian(image, 1, dx=3)
    with pytest.raises(WoptError, match="odd length"):
        filters.line_detector(image, 4)
    with pytest.raises(WoptError, match="Expected an image"):
        filters.gaussian(image[0], 1)
