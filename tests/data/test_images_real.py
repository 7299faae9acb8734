"""The public format suites under $WOPT_DATA/formats, against decoders that wopt does not use for them."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from wopt.data.images import IMAGE_SUFFIXES, read_image

pytestmark = pytest.mark.skipif("WOPT_DATA" not in os.environ, reason="needs WOPT_DATA")
FORMATS = Path(os.environ.get("WOPT_DATA", ""), "formats")


def reference(path, dtype):
    if path.name == "minisblack-2c-8b-alpha.tiff":  # premultiplied: neither Pillow nor OpenCV reads its alpha
        import imagecodecs

        grey, alpha = imagecodecs.tiff_decode(path.read_bytes()).astype(int)
        return np.minimum(grey + 255 - alpha, 255)
    if dtype == np.uint16 or path.suffix == ".gif":
        samples = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        samples = np.dstack([samples[..., 2::-1], samples[..., 3:]])
    else:
        with Image.open(path) as image:
            samples = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    if samples.shape[2] < 4:
        return samples
    white = np.iinfo(dtype).max
    opacity = samples[..., 3:] / white
    return np.round(samples[..., :3] * opacity + white * (1 - opacity))


def test_every_picture_reads_right():
    paths = [path for path in FORMATS.glob("*/*") if path.suffix in IMAGE_SUFFIXES]
    assert len(paths) > 150
    for path in paths:
        page = read_image(path)
        assert (np.atleast_3d(page) == np.atleast_3d(reference(path, page.dtype))).all(), path


@pytest.mark.parametrize("stem", ["minisblack-1c-8b", "miniswhite-1c-1b", "rgb-3c-8b", "rgb-3c-16b"])
def test_one_picture_in_several_formats(stem):
    first, *others = map(read_image, FORMATS.glob(f"libtiff/{stem}.*"))
    assert others
    for other in others:
        np.testing.assert_array_equal(other, first, strict=True)


def test_a_sixteen_bit_palette_is_within_one_level_of_its_eight_bit_copies():
    tiff, gif, bmp = (
        read_image(FORMATS / f"libtiff/palette-1c-8b.{kind}") for kind in ("tiff", "gif", "bmp")
    )
    np.testing.assert_array_equal(gif, bmp, strict=True)
    assert np.abs(tiff.astype(int) - bmp).max() <= 1
