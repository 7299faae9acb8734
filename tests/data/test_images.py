"""Reading files: the same picture gives the same page, whatever holds it."""

import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from wopt.base.errors import WoptError
from wopt.data.images import read_header, read_image, read_pages

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
BINARY = rng.integers(0, 2, (21, 35), np.uint8) * 255
GREY = rng.integers(0, 256, (21, 35), np.uint8)
RGB = rng.integers(0, 256, (21, 35, 3), np.uint8)
COLOURS = np.array([[9, 8, 7], [200, 0, 30], [9, 8, 7], [0, 255, 1]], np.uint8)
INDICES = GREY % 4


def assert_reads(path, expected):
    page = read_image(path)
    np.testing.assert_array_equal(page, expected, strict=True)
    assert page.flags.c_contiguous
    assert read_header(path).shape == expected.shape[:2]


def palette_image(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(np.asarray(colours, np.uint8).tobytes())
    return image


def png_bytes(rows, width, depth, colour_type, **chunks):
    header = struct.pack(">IIBBBBB", width, len(rows), depth, colour_type, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    parts = {"IHDR": header, **chunks, "IDAT": pixels, "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name.encode() + body + zlib.crc32(name.encode() + body).to_bytes(4)
        for name, body in parts.items()
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.any"


@pytest.mark.parametrize("width", [1, 7, 8, 9, 63, 64, 65])
@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM", "GIF", "BMP"])
def test_black_and_white_in_every_format(path, kind, mode, width):
    page = np.tile(BINARY, 2)[:, :width]
    Image.fromarray(page).convert(mode).save(path, kind)
    assert_reads(path, page)


@pytest.mark.parametrize("page", [GREY, RGB], ids=["grey", "rgb"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM", "BMP"])
def test_grey_and_colour_in_every_format(path, kind, page):
    Image.fromarray(page).save(path, kind)
    assert_reads(path, page)


@pytest.mark.parametrize("pages", [1, 2])
@pytest.mark.parametrize("photometric", [0, 1])
@pytest.mark.parametrize("compression", ["raw", "group3", "group4", "tiff_ccitt", "tiff_lzw", "packbits"])
def test_scanned_tiffs_of_either_polarity(path, compression, photometric, pages):
    image = Image.fromarray(BINARY > 0)
    more = [image.copy()] * (pages - 1)
    image.save(path, "TIFF", compression=compression, tiffinfo={262: photometric}, append_images=more)
    with tifffile.TiffFile(path) as tiff:
        assert tiff.pages.first.photometric == photometric
    np.testing.assert_array_equal(list(read_pages(path)), [BINARY] * pages)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize(
    "options", [{}, {"tile": (16, 16)}, {"bigtiff": True}, {"byteorder": ">"}, {"planarconfig": "separate"}]
)
@pytest.mark.parametrize("page", [RGB, RGB * np.uint16(16), RGB / np.float32(7)], ids=["8", "16", "float"])
def test_tiff_layouts(path, page, options, compression):
    stored = np.moveaxis(page, 2, 0) if "planarconfig" in options else page
    tifffile.imwrite(path, stored, photometric="rgb", compression=compression, **options)
    assert_reads(path, page)


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (GREY, {"photometric": "miniswhite"}, 255 - GREY),
        (GREY * np.uint16(9), {"photometric": "miniswhite"}, 65535 - GREY * np.uint16(9)),
        (GREY - np.int16(99), {}, GREY - np.float32(99)),
        (GREY.astype(np.int32), {}, GREY),
        (GREY / 4, {}, GREY / np.float32(4)),
        (BINARY > 0, {"tile": (16, 16), "photometric": "miniswhite"}, 255 - BINARY),
    ],
)
def test_tiff_sample_types(path, stored, options, expected, compression):
    tifffile.imwrite(path, stored, compression=compression, **options)
    assert_reads(path, expected)


@pytest.mark.parametrize(("bits", "scale"), [(2, 85), (4, 17)])
def test_shallow_grey_is_stretched(path, bits, scale):
    stored = GREY[:, :32] >> (8 - bits)
    tifffile.imwrite(path, stored, bitspersample=bits)
    assert_reads(path, stored * scale)
    path.write_bytes(b"P5 32 21 %d\n" % (2**bits - 1) + stored.tobytes())
    assert_reads(path, stored * scale)
    rows = np.packbits(np.unpackbits(stored[..., None], axis=2)[..., -bits:].reshape(21, -1), axis=1)
    path.write_bytes(png_bytes(rows, 32, bits, 0))
    assert_reads(path, stored * scale)


@pytest.mark.parametrize("page", [GREY * np.uint16(16), RGB * np.uint16(16)], ids=["grey", "rgb"])
def test_twelve_bit_values_are_kept(path, page):
    path.write_bytes(imagecodecs.png_encode(page))
    assert_reads(path, page)
    tifffile.imwrite(path, page, bitspersample=12)
    assert_reads(path, page)
    for maxval in (4095, 65535):
        path.write_bytes(b"P%d 35 21 %d\n" % (page.ndim + 3, maxval) + page.astype(">u2").tobytes())
        assert_reads(path, page)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"P1\n# a comment\n3 2\n101\n0 0 # another\n1", [[0, 255, 0], [255, 255, 0]]),
        (b"P2 3 1 11\r\n0 5\r\n11\r\n", [[0, 5, 11]]),
        (b"P2 2 1 1\n0 1", [[0, 255]]),
        (b"P3 1 1 255 1 2 3", [[[1, 2, 3]]]),
        (b"P5 2 1 1\n\0\1", [[0, 255]]),
        (b"P5 2 1 255\n\n#", [[10, 35]]),
        (b"P5\n#" + b"long " * 200 + b"\n2#between\n1 100\n\0d", [[0, 100]]),
    ],
)
def test_netpbm_as_written_by_hand(path, content, expected):
    path.write_bytes(content)
    assert_reads(path, np.array(expected, np.uint8))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "GIF", "BMP"])
@pytest.mark.parametrize(
    "colours",
    [COLOURS, [[3] * 3, [253] * 3], [[255] * 3, [0] * 3], [[0] * 3, [255] * 3], [[v] * 3 for v in range(4)]],
    ids=["colour", "near", "inverted", "black-white", "identity"],
)
def test_palettes_are_resolved(path, kind, colours):
    colours = np.array(colours, np.uint8)
    indices = INDICES % len(colours)
    palette_image(indices, colours).save(path, kind, optimize=False)
    assert_reads(path, colours[indices] if colours[0, 0] != colours[0, 1] else colours[indices, 0])


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "GIF", "BMP"])
def test_header_gives_the_palette(path, kind):
    palette_image(INDICES, COLOURS).save(path, kind, optimize=False)
    np.testing.assert_array_equal(read_header(path).palette[:4], COLOURS, strict=True)


def test_four_bit_bmp_of_small_greys(path):
    palette = b"".join(bytes([value] * 3 + [0]) for value in range(16))
    info = struct.pack("<IiiHHIIiiII", 40, 4, 1, 1, 4, 0, 4, 0, 0, 16, 0)
    path.write_bytes(b"BM" + struct.pack("<III", 122, 0, 118) + info + palette + b"\x01\x2f\0\0")
    assert_reads(path, np.uint8([[0, 1, 2, 15]]))


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_alpha_is_laid_over_white(path, kind):
    Image.fromarray(np.uint8([[[10, 20, 30, 255], [10, 20, 30, 0], [0, 100, 255, 51]]])).save(path, kind)
    assert_reads(path, np.uint8([[[10, 20, 30], [255, 255, 255], [204, 224, 255]]]))
    Image.fromarray(np.uint8([[[10, 255], [10, 0], [100, 51]]])).save(path, kind)
    assert_reads(path, np.uint8([[10, 255, 224]]))


def test_premultiplied_and_unspecified_extra_samples(path):
    stored = np.uint8([[[0, 20, 51, 51]]])
    tifffile.imwrite(path, stored, photometric="rgb", extrasamples=["assocalpha"])
    assert_reads(path, np.uint8([[[204, 224, 255]]]))
    tifffile.imwrite(path, stored, photometric="rgb", extrasamples=["unspecified"])
    assert_reads(path, stored[..., :3])


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_transparent_colour_is_white(path, kind):
    palette_image(INDICES, COLOURS).save(path, kind, transparency=1, optimize=False)
    assert_reads(path, np.where(INDICES[..., None] == 1, np.uint8(255), COLOURS[INDICES]))
    Image.fromarray(INDICES).save(path, kind, transparency=2, optimize=False)
    assert_reads(path, np.where(INDICES == 2, np.uint8(255), INDICES))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("PNG", "RGB", {}),
        ("JPEG", "RGB", {}),
        ("TIFF", "RGB", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("TIFF", "YCbCr", {"compression": "tiff_lzw"}),
    ],
)
def test_orientation_is_applied(path, kind, mode, options, orientation):
    image = Image.fromarray(RGB).convert(mode)
    image.save(path, kind, **options)
    expected = Image.fromarray(read_image(path))
    expected.getexif()[274] = orientation
    image.save(path, kind, exif=expected.getexif(), dpi=(300, 200), **options)
    assert_reads(path, np.asarray(ImageOps.exif_transpose(expected)))
    assert read_header(path).dpi == ((200, 300) if orientation > 4 else (300, 200))


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {}),
        ("JPEG", "CMYK", {}),
        ("TIFF", "CMYK", {}),
        ("TIFF", "YCbCr", {}),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("TIFF", "YCbCr", {"compression": "jpeg"}),
        ("TIFF", "CMYK", {"compression": "jpeg"}),
    ],
)
def test_other_colour_spaces_become_rgb(path, kind, mode, options):
    Image.new("RGB", (32, 16), (200, 90, 20)).convert(mode).save(path, kind, **options)
    np.testing.assert_allclose(read_image(path), np.full((16, 32, 3), (200, 90, 20)), atol=3)


def test_black_ink_darkens_cmyk(path):
    tifffile.imwrite(path, np.uint8([[[0, 255, 55, 51]]]), photometric="separated")
    assert_reads(path, np.uint8([[[204, 0, 160]]]))


def test_mpo_is_its_first_picture(path):
    first, second = Image.new("L", (16, 8), 50), Image.new("L", (8, 8), 200)
    first.save(path, "MPO", save_all=True, append_images=[second])
    assert_reads(path, np.asarray(first))


def test_damaged_exif_is_passed_over(path):
    Image.new("L", (16, 8), 50).save(path, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\x7f")
    assert_reads(path, np.full((8, 16), 50, np.uint8))
    assert read_header(path).dpi is None


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "JPEG"])
def test_dpi(path, kind):
    Image.fromarray(GREY).save(path, kind, dpi=(300, 72))
    assert read_header(path).dpi == (300, 72)


def test_stack_without_its_thumbnail(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(GREY[:4, :4], subfiletype=1)
        tiff.write(GREY)
        tiff.write(RGB[:9], compression="lzw")
    header = read_header(path)
    assert (header.shape, header.pages, header.dpi, header.palette) == (GREY.shape, 2, None, None)
    first, second = read_pages(path)
    np.testing.assert_array_equal(first, GREY)
    np.testing.assert_array_equal(second, RGB[:9])
    np.testing.assert_array_equal(read_image(path, 1), RGB[:9])
    with pytest.raises(WoptError, match="a stack of 2"):
        read_image(path)
    with pytest.raises(WoptError, match="from 0 to 1, found 2"):
        read_image(path, 2)


@pytest.mark.parametrize(
    ("kind", "options"), [("PNG", {}), ("TIFF", {}), ("GIF", {"disposal": 2}), ("BMP", {}), ("PPM", {})]
)
def test_pillows_pixel_limit_does_not_apply(path, monkeypatch, kind, options):
    page = np.tile(BINARY, (20, 20))
    Image.fromarray(page).save(path, kind, **options)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", page.size // 4)
    assert_reads(path, page)
    assert page.size // 4 == Image.MAX_IMAGE_PIXELS


def test_threads(tmp_path):
    paths = [tmp_path / f"picture.{suffix}" for suffix in ("png", "tif", "pgm", "gif", "bmp")]
    for path in paths:
        Image.fromarray(GREY).save(path)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(read_image, paths * 10)), [GREY] * 50)
