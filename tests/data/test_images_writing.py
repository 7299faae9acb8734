"""What wopt writes, wopt and other programs read back."""

import weakref

import numpy as np
import pytest
import tifffile
from PIL import Image

from wopt.base.errors import WoptError
from wopt.data.image_writing import read_stamp, write_image
from wopt.data.images import read_header, read_image, read_pages

pytestmark = pytest.mark.filterwarnings("error")

RGB = np.random.default_rng(0).integers(0, 256, (11, 13, 3), np.uint8)
GREY = RGB[..., 0]
PALETTE = np.uint8([[0, 0, 0], [255, 0, 0], [1, 2, 3]])


@pytest.fixture(params=["png", "tif", "TIFF"])
def path(tmp_path, request):
    return tmp_path / "new folder" / f"résultat.{request.param}"


@pytest.mark.parametrize(
    "page", [GREY, GREY % 2, GREY % 2 * 255, RGB, GREY * np.uint16(200), RGB * np.uint16(200), GREY[:3, :1]]
)
def test_round_trip(path, page):
    write_image(path, [page], dpi=(300, 150), stamp='modèle "a"\n ')
    np.testing.assert_array_equal(read_image(path), page, strict=True)
    assert read_header(path).dpi == (300, 150)
    assert read_stamp(path) == 'modèle "a"\n '
    with Image.open(path) as image:
        assert image.info["dpi"] == pytest.approx((300, 150), abs=0.02)
        if page.dtype == np.uint8:
            np.testing.assert_array_equal(image.convert("L" if page.ndim == 2 else "RGB"), page)


@pytest.mark.parametrize("width", [1, 7, 8, 9, 63, 64, 65])
def test_black_and_white_png_has_one_bit(tmp_path, width):
    page = np.tile(GREY, 5)[:, :width] % 2 * 255
    write_image(tmp_path / "a.png", [page])
    with Image.open(tmp_path / "a.png") as image:
        assert image.mode == "1"
        np.testing.assert_array_equal(image.convert("L"), page)


def test_palette(path):
    write_image(path, [GREY % 3], palette=PALETTE)
    np.testing.assert_array_equal(read_image(path), PALETTE[GREY % 3])
    np.testing.assert_array_equal(read_header(path).palette[:3], PALETTE)
    with Image.open(path) as image:
        assert image.mode == "P"
        np.testing.assert_array_equal(image, GREY % 3)
    with pytest.raises(WoptError, match="indices below 3"):
        write_image(path, [GREY % 4], palette=PALETTE)


@pytest.mark.parametrize("classic_bytes", [2**31, 1500, 0])
def test_a_stack_becomes_bigtiff_only_when_it_must(tmp_path, monkeypatch, classic_bytes):
    monkeypatch.setattr("wopt.data.image_writing._CLASSIC_TIFF_BYTES", classic_bytes)
    pages = [GREY / np.float32(divisor) for divisor in range(1, 6)]
    write_image(tmp_path / "a.tif", iter(pages), stamp="mine")
    np.testing.assert_array_equal(list(read_pages(tmp_path / "a.tif")), np.stack(pages), strict=True)
    assert read_stamp(tmp_path / "a.tif") == "mine"
    assert read_header(tmp_path / "a.tif").dpi is None
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.is_bigtiff == (classic_bytes < 2**31)
        assert tiff.asarray().shape == (5, 11, 13)
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


def test_a_stack_is_streamed(tmp_path):
    written = []

    def next_page():
        assert all(page() is None for page in written)
        page = GREY.copy()
        written.append(weakref.ref(page))
        return page

    write_image(tmp_path / "a.tif", (next_page() for _ in range(3)))
    assert read_header(tmp_path / "a.tif").pages == 3


def test_a_failure_keeps_the_old_file(path):
    def pages():
        yield RGB
        raise KeyboardInterrupt

    write_image(path, [GREY])
    with pytest.raises(KeyboardInterrupt):
        write_image(path, pages())
    np.testing.assert_array_equal(read_image(path), GREY)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "pages", "cause"),
    [
        ("a.jpg", [GREY], "ends in .png"),
        ("a.png", [GREY, GREY], "Name it .tif"),
        ("a.png", [GREY / np.float32(2)], "Name it .tif"),
        ("a.png", [], "no page"),
        ("a.tif", [], "no page"),
        ("a.tif", [GREY.astype(np.int64)], "found int64"),
        ("a.png", GREY, r"shape \(13,\)"),
    ],
)
def test_refusal(tmp_path, name, pages, cause):
    with pytest.raises(WoptError, match=cause):
        write_image(tmp_path / name, pages)
    assert list(tmp_path.iterdir()) == []


def test_other_files_have_no_stamp(path):
    assert read_stamp(path) is None
    write_image(path, [GREY])
    assert read_stamp(path) is None
    Image.fromarray(GREY).save(path)
    assert read_stamp(path) is None
    path.write_text("labels")
    assert read_stamp(path) is None
    assert read_stamp(path.parent) is None
