"""Masks: white is inside, except that a mask equal to its input means the ink."""

from enum import Enum

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.two_tone import Picture, TwoTone
from wopt.data.pixels import to_grey


class Special(Enum):
    INK = "the ink"


Mask = Bitmap | Special | None


def as_mask(picture: Picture, source: Picture) -> Mask:
    """The mask that a picture stands for, beside the input `source`."""
    if isinstance(picture, TwoTone):
        is_input = isinstance(source, TwoTone) and not (picture.bright ^ source.bright).count()
        return Special.INK if is_input else picture.bright
    if isinstance(source, np.ndarray) and picture.shape == source.shape and np.array_equal(picture, source):
        return Special.INK
    grey = to_grey(picture)
    highest = grey.max()
    numbers_regions = grey.dtype.kind != "f" and highest <= 16
    return Bitmap.where(grey, lambda part: part > (0 if numbers_regions else highest / 2))


def inside_of(mask: Mask, pixels: Bitmap | np.ndarray, name: str) -> Bitmap:
    if mask is None:
        return Bitmap.full(pixels.shape)
    if isinstance(mask, Bitmap):
        return mask
    if not isinstance(pixels, Bitmap):
        raise no_ink(name)
    return pixels


def no_ink(name: str) -> WoptError:
    return WoptError(
        f"{name}: a mask equal to its input means the ink, but the inputs are not all binary. "
        "Leave the mask out, or threshold the inputs with --binarize otsu."
    )
