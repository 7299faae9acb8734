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


@pytest.mark.parametrize("rows", [0, 1, 256, 600])
def test_weighted_histograms(kernels, rng, rows):
    bins, weights = rng.integers(5, size=(11, rows), dtype=np.uint8), rng.random((11, rows), np.float32)
    expected = np.zeros((5, rows), np.float32)
    np.add.at(expected, (bins, np.arange(rows)), weights)
    assert_array_equal(kernels.weighted_histograms(bins, weights, 5), expected)
