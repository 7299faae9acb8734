"""What cannot be read gives one message, with the file and the cause, and nothing else."""

import contextlib
import io
import logging
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from wopt.base.errors import WoptError
from wopt.data.images import read_header, read_image, read_pages

IMAGE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 20), np.uint8))
SAMPLES = {
    "png": ("L", "PNG", {}),
    "png-1-bit": ("1", "PNG", {}),
    "png-palette": ("P", "PNG", {}),
    "tiff": ("L", "TIFF", {}),
    "tiff-lzw": ("RGB", "TIFF", {"compression": "tiff_lzw"}),
    "tiff-g4": ("1", "TIFF", {"compression": "group4"}),
    "tiff-stack": ("L", "TIFF", {"append_images": [IMAGE.copy()]}),
    "pbm": ("1", "PPM", {}),
    "pgm": ("L", "PPM", {}),
    "gif": ("L", "GIF", {}),
    "bmp": ("RGB", "BMP", {}),
    "jpeg": ("L", "JPEG", {}),
}


def encode(mode, kind, options):
    buffer = io.BytesIO()
    IMAGE.convert(mode).save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.png"


@pytest.fixture(autouse=True)
def nothing_leaks(capfd, caplog, recwarn):
    yield
    assert capfd.readouterr() == ("", "")
    assert caplog.get_records("call") == []
    assert [str(warning.message) for warning in recwarn] == []


def assert_refused(path, cause, read=read_image):
    with pytest.raises(WoptError, match=cause) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}: ")


def test_missing_file_and_folder(path):
    assert_refused(path, "No such file")
    assert_refused(path.parent, "a folder")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty file"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "expected a PNG, TIFF"),
        (b"P5 is a name", "header is damaged"),
        (b"P5 0 4 255\n", "empty"),
        (b"P5 1 1 70000\n\0\0\0", "maximum value"),
        (b"P5 1 1 1\n\xff", "up to 1"),
        (b"P2 2 1 255\n7 300", "found 300"),
        (b"P2 2 1 255\n7", "truncated"),
        (b"P2 2 1 255\n7 x", "truncated"),
        (b"P1 2 1\n12", "found 2"),
    ],
)
def test_not_a_picture(path, content, cause):
    path.write_bytes(content)
    assert_refused(path, cause)


def test_neither_a_name_nor_an_array():
    with pytest.raises(WoptError, match="found list"):
        read_image([[0, 1]])


@pytest.mark.parametrize("kind", ["GIF", "PNG"])
def test_animation(path, kind):
    IMAGE.save(path, kind, save_all=True, append_images=[IMAGE.rotate(180)])
    assert_refused(path, "animation", read_header)


def test_tiffs_that_are_no_plain_picture(path):
    tifffile.imwrite(path, np.zeros((4, 4, 5), np.uint8), photometric="minisblack", planarconfig="contig")
    assert_refused(path, "5 separate channels")
    tifffile.imwrite(path, np.zeros((4, 4, 3), np.uint8), photometric="cielab")
    assert_refused(path, "CIELAB")
    tifffile.imwrite(path, np.zeros((5, 4, 6), np.uint8), imagej=True, truncate=True)
    assert_refused(path, "only some of its pages")
    tifffile.imwrite(path, np.float32([[1, np.nan]]))
    assert_refused(path, "NaN")


def test_too_many_pixels_are_refused_from_the_header(path):
    path.write_bytes(b"P4 50000 50000\n")
    assert_refused(path, "at most 2,147,483,648 pixels, found 50,000 x 50,000", read_header)
    png = bytearray(encode("1", "PNG", {}))
    png[16:24] = struct.pack(">II", 50_000, 60_000)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    path.write_bytes(png)
    assert_refused(path, "found 60,000 x 50,000")


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_truncated_file_is_never_read_wrong(path, sample):
    content = encode(*SAMPLES[sample])
    path.write_bytes(content)
    whole = list(read_pages(path))
    for length in range(1, len(content), 7):
        path.write_bytes(content[:length])
        with contextlib.suppress(WoptError):
            np.testing.assert_array_equal(list(read_pages(path)), whole)


@pytest.mark.parametrize("sample", SAMPLES)
def test_damage_raises_nothing_but_wopt_errors(path, sample, monkeypatch):
    monkeypatch.setattr("wopt.data.pixels.MAX_PIXELS", 10**6)
    rng = np.random.default_rng(0)
    content = np.frombuffer(encode(*SAMPLES[sample]), np.uint8)
    for _ in range(50):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
        path.write_bytes(damaged)
        with contextlib.suppress(WoptError):
            assert all(page.size for page in read_pages(path))


def test_the_host_programs_own_logging_is_left_alone():
    assert logging.getLogger("tifffile").filter(logging.makeLogRecord({}))
