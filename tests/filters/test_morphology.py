import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wopt import filters
from wopt.base.errors import WoptError
from wopt.filters import INITIALIZERS, closing, dilation, erosion, initialize, opening

ELEMENTS = {
    "even square": np.ones((4, 4), bool),
    "corner": np.array([[1, 1, 1], [1, 0, 0]]),
    "without origin": np.array([[0, 0, 0, 1, 1]], bool),
    "taller than the image": np.ones((40, 1), bool),
    "weights": np.array([[-0.5, 0.25, 0, -1], [0.125, -np.inf, -0.25, 0.5]]),
}


@pytest.fixture(params=ELEMENTS)
def element(request):
    return ELEMENTS[request.param]


def naive(image, element, sign):
    weights = element if element.dtype.kind == "f" else np.where(element, 0, -np.inf)
    padded, result = np.pad(sign * image, 50, constant_values=-np.inf), np.full(image.shape, -np.inf)
    for (row, column), weight in np.ndenumerate(weights):
        top, left = 50 + sign * (row - element.shape[0] // 2), 50 + sign * (column - element.shape[1] // 2)
        if weight > -np.inf:
            result = np.maximum(
                result, padded[top : top + image.shape[0], left : left + image.shape[1]] + weight
            )
    return sign * result


def test_equals_naive(image, element):
    dilated, eroded = naive(image, element, 1), naive(image, element, -1)
    assert_array_equal(dilation(image, element), dilated)
    assert_array_equal(erosion(image, element), eroded)
    assert_array_equal(filters.morphological_gradient(image, element), dilated - eroded)
    assert_array_equal(filters.white_top_hat(image, element), image - naive(eroded, element, 1))
    assert_array_equal(filters.black_top_hat(image, element), naive(dilated, element, -1) - image)


def test_adjunction(image, element):
    least = dilation(image, element)
    assert (image <= erosion(least, element)).all()
    # Any lower bound breaks both sides of the adjunction together.
    for pixel in [(0, 1), (8, 30), (16, 60)]:
        lower = least.copy()
        lower[pixel] -= 1 / 64
        assert not (image <= erosion(lower, element)).all()


def test_opening_and_closing_are_idempotent_and_ordered(image, element):
    opened, closed = opening(image, element), closing(image, element)
    assert (opened <= image).all() and (image <= closed).all() and (opened < closed).any()
    assert_array_equal(opening(opened, element), opened)
    assert_array_equal(closing(closed, element), closed)


def test_a_side_is_a_flat_square_and_channels_are_alone(rng):
    rgb = rng.integers(256, size=(5, 6, 3), dtype=np.uint8)
    expected = np.dstack([naive(rgb[..., c] / 255, np.ones((2, 2), bool), 1) for c in range(3)])
    assert_allclose(dilation(rgb, 2), expected, rtol=1e-6)


def test_disk():
    assert_array_equal(filters.disk(3), [[0, 1, 0], [1, 1, 1], [0, 1, 0]])
    assert [filters.disk(size).sum() for size in (1, 2, 5)] == [1, 4, 21]


@pytest.mark.parametrize("name", INITIALIZERS)
def test_initializers_are_seeded_elements(image, name):
    weights = initialize(name, (3, 4), seed=5)
    assert_array_equal(weights, initialize(name.title().replace("_", ""), (3, 4), seed=5))
    assert_allclose(erosion(image, weights), naive(image, weights, -1), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "lowest", "highest", "mean", "centre"),
    [
        ("Zeros", 0, 0, 0, 0),
        ("Ones", 1, 1, 1, 1),
        ("RandomUniform", -0.05, 0.05, 0, None),
        ("Quadratic", -0.9, 0, -0.4, 0),
        ("RandomLattice", -1, 1, 0, None),
        ("RandomNegativeLattice", -1, 0, -0.5, None),
        ("MinusOnesZeroCenter", -1, 0, -48 / 49, 0),
        ("SignedOnes", -1, 1, 0, None),
        ("SparseZeros", -1, 0, -0.95, None),
        ("SparseNumZeros", -1, 0, -48 / 49, None),
        ("RandomwithMinLattice", -1, 1, -1 / 49, -1),
        ("RandomwithZeroLattice", -1, 1, 0, 0),
        ("RandomwithMaxLattice", -1, 1, 1 / 49, 1),
    ],
)
def test_initializers_follow_their_definitions(name, lowest, highest, mean, centre):
    weights = initialize(name, (2000, 7, 7))
    assert_allclose([weights.min(), weights.max(), weights.mean()], [lowest, highest, mean], atol=0.01)
    centres = set(weights[:, 3, 3].tolist())
    assert len(centres) > 1 if centre is None else centres == {centre}


def test_initializer_settings(image):
    normal = initialize("RandomNormal", 200, mean=1)
    assert_allclose([normal.mean(), normal.std()], [1, 0.05], atol=0.002)
    assert not np.array_equal(normal, initialize("RandomNormal", 200, mean=1, seed=1))
    assert_array_equal((initialize("SparseNumZeros", (9, 4, 5), th=3) == 0).sum((1, 2)), 4)
    assert_array_equal(dilation(image, initialize("MinusOnesZeroCenter", 4)), image)


def test_mistakes(image):
    with pytest.raises(WoptError, match="at least one tap"):
        dilation(image, np.zeros((3, 3), bool))
    with pytest.raises(WoptError, match="Did you mean 'quadratic'"):
        initialize("quadratc", 3)
    with pytest.raises(WoptError, match="it takes t, c, seed"):
        initialize("quadratic", 3, th=1)
    with pytest.raises(WoptError, match="from 0 to 8"):
        initialize("sparse_num_zeros", 3, th=9)
