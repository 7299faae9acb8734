import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize(("outputs", "features", "rows"), [(1, 1, 1), (4, 3, 64), (7, 30, 131), (2, 2, 0)])
def test_mixing_adds_in_order(kernels, rng, dtype, outputs, features, rows):
    weights = rng.normal(size=(outputs, features)).astype(np.float32)
    values = (rng.random((features, rows)) * 255).astype(dtype)
    expected = np.zeros((outputs, rows), np.float32)
    for weight, feature in zip(weights.T, values, strict=True):
        expected += weight[:, None] * feature
    assert_array_equal(kernels.mix_features(weights, values), expected)


def test_mixing_refuses_too_few_weights(kernels):
    with pytest.raises(ValueError, match="each feature"):
        kernels.mix_features(np.ones((2, 3), np.float32), np.ones((4, 5), np.float32))


@pytest.mark.parametrize("positions", [np.r_[:0], np.r_[3], np.r_[3:140], np.r_[3:70, 80:280:3]])
def test_window_histograms(kernels, rng, positions):
    bins, weights = rng.integers(5, size=300, dtype=np.uint8), rng.random(300, np.float32)
    steps, expected = np.array([-3, -1, 0, 1, 2, 20]), np.zeros((5, len(positions)), np.float32)
    for step in steps:
        expected[bins[positions + step], np.arange(len(positions))] += weights[positions + step]
    assert_array_equal(kernels.window_histograms(bins, weights, positions, steps, 5), expected)
