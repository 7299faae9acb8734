import numpy as np
import pytest
from numpy.testing import assert_array_equal

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.tiles import Page, Tile
from wopt.features.planes import FilterPlanes, ring
from wopt.filters import filter_image

PLANES = [
    "sobel_vertical(red)",
    {"name": "hessian_max(normalised(green))", "rings": [0, 3]},
    {"name": "grey - closing(shrink(factor=4))", "offsets": [[-9, 2]]},
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def features(extractor, image):
    """As (row, column, feature), by way of a training set."""
    ideal = np.zeros(image.shape[:2], np.uint8)
    ideal[::2] = 255
    return extractor.extract_dataset([(image, ideal)])[0].reshape(*ideal.shape, -1)


def test_each_feature_is_its_named_plane_at_its_offset(rng):
    image = rng.integers(256, size=(43, 77, 3), dtype=np.uint8)
    extractor = FilterPlanes("1x3", planes=PLANES)
    table = features(extractor, image)
    assert table.dtype == np.uint8 and table.shape[2] == len(extractor) == 3 + 9 + 1
    for feature, description in enumerate(extractor.feature_names()):
        name, _, place = description.partition(" at ")
        row, column = map(int, (place or "0, 0").split(","))
        moved = np.roll(filter_image(name, image), (-row, -column), (0, 1))
        assert_array_equal(table[9:-9, 9:-9, feature], moved[9:-9, 9:-9], description)


@pytest.mark.parametrize("side", [8, 40])
def test_tiled_equals_untiled(rng, side):
    image = rng.integers(256, size=(19, 83, 3), dtype=np.uint8)
    extractor = FilterPlanes(planes=PLANES)
    whole = features(extractor, image)
    page = Page(image, Bitmap.full(image.shape))
    for box in page.boxes(side):
        table = extractor.extract(Tile(page, box, extractor.reach + side, page.inside))
        assert table.lookup is not None
        assert_array_equal(table.matrix(), whole[box.slices].reshape(-1, len(extractor)))


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 4080), (np.float32, 0.001)])
def test_deep_images_use_every_code(dtype, white):
    ramp = np.arange(256).reshape(16, 16)
    assert_array_equal(features(FilterPlanes(), (ramp * white / 255).astype(dtype))[..., 0], ramp)


def test_binary_images_have_bright_ink_on_dark_paper():
    image = np.zeros((9, 9), np.uint8)
    image[4, 4] = 255
    table = features(FilterPlanes(planes=["dilation", "normalised"]), image)
    assert_array_equal(table[..., 0], np.pad(np.full((3, 3), 255), 3))
    assert_array_equal(table[..., 1] > 128, image > 0)


def test_rings():
    assert ring(0).tolist() == [[0, 0]]
    assert [len(ring(distance)) for distance in (1, 2, 9)] == [8, 8, 8]


@pytest.mark.parametrize(
    ("planes", "message"),
    [
        ("grey", "a list"),
        ([], "1 to 256"),
        ([{"name": "grey"}], "either rings or offsets"),
        ([{"name": "grey", "rings": [-1]}], "a ring"),
        ([{"name": "grey", "offsets": [[0.5, 1]]}], "integer offsets"),
        ([{"name": "gray", "rings": [0]}], "Did you mean 'grey'"),
    ],
)
def test_wrong_settings(planes, message):
    with pytest.raises(WoptError, match=message):
        FilterPlanes(planes=planes)
