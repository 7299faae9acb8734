"""Recognising pictures of just two tones, whatever the tones are and however they were stored."""

from dataclasses import dataclass

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.pixels import LUMA


@dataclass(frozen=True)
class TwoTone:
    bright: Bitmap
    tones: np.ndarray  # the dark and the bright grey level or colour; equal on a blank page

    @property
    def shape(self) -> tuple[int, int]:
        return self.bright.shape

    @property
    def nbytes(self) -> int:
        return self.bright.nbytes

    def unpack(self) -> np.ndarray:
        return self.tones[self.bright.unpack()]


Picture = TwoTone | np.ndarray


def compact(pixels: np.ndarray) -> Picture:
    """Packed, if the page has at most two tones."""
    is_large = pixels.size > 2**18
    if is_large and _two_tones(pixels[::13, ::13]) is None:
        return pixels
    return _two_tones(pixels) or pixels


def unpacked(picture: Picture) -> np.ndarray:
    return picture.unpack() if isinstance(picture, TwoTone) else picture


def _two_tones(pixels: np.ndarray) -> TwoTone | None:
    first = pixels[0, 0]
    like_first = _equal_to(pixels, first)
    others = ~like_first
    if not (count := others.count()):
        return TwoTone(like_first if _is_white(first) else others, np.array([first, first]))
    second = pixels[others.first()]
    if _equal_to(pixels, second).count() < count:
        return None
    if _brightness(first) > _brightness(second):
        return TwoTone(like_first, np.array([second, first]))
    return TwoTone(others, np.array([first, second]))


def _equal_to(pixels: np.ndarray, tone: np.ndarray) -> Bitmap:
    if pixels.ndim == 2:
        return Bitmap.where(pixels, lambda part: part == tone)
    red, green, blue = tone
    return Bitmap.where(
        pixels, lambda rgb: (rgb[..., 0] == red) & (rgb[..., 1] == green) & (rgb[..., 2] == blue)
    )


def _brightness(tone: np.ndarray) -> float:
    return float(tone @ np.array(LUMA) if tone.ndim else tone)


def _is_white(tone: np.ndarray) -> bool:
    return 0.5 < _brightness(tone) <= 1 or _brightness(tone) > 127
