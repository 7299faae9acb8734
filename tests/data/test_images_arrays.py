"""Arrays of any usual kind become pages."""

import numpy as np
import pytest

from wopt.base.errors import WoptError
from wopt.data.images import read_image, read_pages, to_grey

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.array([[True, False]]), np.uint8([[255, 0]])),
        (np.uint8([[255, 0]]).view(bool), np.uint8([[255, 0]])),  # as Pillow gives 1-bit images
        (np.uint8([[0, 1]]), np.uint8([[0, 1]])),
        (np.array([[0, 1]], ">u2"), np.uint16([[0, 1]])),
        (np.int64([[0, 255]]), np.uint8([[0, 255]])),
        (np.int32([[0, 256]]), np.uint16([[0, 256]])),
        (np.int8([[-1, 5]]), np.float32([[-1, 5]])),
        (np.uint64([[0, 2**40]]), np.float32([[0, 2**40]])),
        (np.float64([[0.5, -3]]), np.float32([[0.5, -3]])),
        (np.uint8([[[4], [5]]]), np.uint8([[4, 5]])),
        (np.uint8([[[4, 4, 4], [5, 5, 5]]]), np.uint8([[4, 5]])),
        (np.uint16([[[4, 65535], [5, 0]]]), np.uint16([[4, 65535]])),
        (np.int64([[[1, 2, 3, 255]]]), np.uint8([[[1, 2, 3]]])),
        (np.float64([[[0, 0.5, 1, 0.5]]]), np.float32([[[0.5, 0.75, 1]]])),
        (np.uint8([[1, 2, 3], [4, 5, 6]]).T[::-2], np.uint8([[3, 6], [1, 4]])),
        (np.broadcast_to(np.uint8(7), (2, 2)), np.uint8([[7, 7], [7, 7]])),
    ],
)
def test_conversion(array, expected):
    before = array.copy()
    (page,) = read_pages(array)
    np.testing.assert_array_equal(page, expected, strict=True)
    assert page.flags.c_contiguous
    np.testing.assert_array_equal(array, before)


def test_a_page_is_shared_but_protected():
    array = np.zeros((3, 4), np.uint8)
    page = read_image(array)
    assert np.shares_memory(page, array)
    assert array.flags.writeable
    assert not page.flags.writeable


def test_one_coloured_pixel_keeps_an_image_in_colour():
    array = np.zeros((400, 400, 3), np.uint8)
    array[-1, -1, 2] = 1
    assert read_image(array).shape == (400, 400, 3)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((0, 4)), "empty"),
        (np.zeros(4), r"found \(4,\)"),
        (np.zeros((3, 8, 8)), "channels last"),
        (np.array([[np.nan, 0]]), "NaN"),
        (np.array([[-np.inf, 0]]), "infinity"),
        (np.array([[1e300]]), "too large"),
        (np.int32([[2**24 + 1]]), "exactly"),
        (np.int64([[2**63 - 1]]), "exactly"),
        (np.array([[1j]]), "complex"),
        (np.array([["a"]]), "bools, integers or floats"),
        (np.full((1, 1, 4), 255.0), "alpha from 0 to 1"),
        (np.broadcast_to(False, (50_000, 50_000)), "at most"),
    ],
)
def test_refusal(array, cause):
    with pytest.raises(WoptError, match=cause):
        read_image(array)


@pytest.mark.parametrize(
    ("dtype", "white", "error"), [(np.uint8, 255, 0.51), (np.uint16, 65535, 2), (np.float32, 1, 1e-6)]
)
def test_luma(dtype, white, error):
    rgb = (np.random.default_rng(0).random((300, 301, 3)) * white).astype(dtype)
    rgb[0, 0] = white
    grey = to_grey(read_image(rgb))
    assert grey.dtype == dtype
    assert grey[0, 0] == pytest.approx(white)
    np.testing.assert_allclose(grey, rgb @ [0.299, 0.587, 0.114], atol=error)
    assert to_grey(grey) is grey
