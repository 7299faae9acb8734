"""The kind of image that a model takes, and bringing a picture to that kind where it is safe."""

import logging
from collections.abc import Iterable
from typing import Literal, cast, get_args

import msgspec
import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.polarity import is_plainly_inverted, lean, opposite, plain_ink
from wopt.data.meaning.reading import Binarize, Ink, Reading
from wopt.data.meaning.two_tone import Picture, TwoTone, unpacked
from wopt.data.pixels import to_grey

log = logging.getLogger(__name__)

Depth = Literal["uint8", "uint16", "float32"]
DEPTH_NAMES = {"uint8": "8-bit", "uint16": "16-bit", "float32": "float"}


class InputKind(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    kind: Literal["binary", "grey", "colour"]
    depth: Depth = "uint8"
    low: float = 0  # the range of the training pages; for binary ones, their two tones
    high: float = 255
    ink: Ink | None = None  # grey and colour pages have one if they look like strokes on paper
    ink_share: float = 0  # of a typical training page
    binarize: Binarize | None = None
    saw_grey: bool = False  # among colour pages

    @property
    def channels(self) -> int:
        return 3 if self.kind == "colour" else 1

    @property
    def pixel_bytes(self) -> float:
        return 1 / 8 if self.kind == "binary" else self.channels * np.dtype(self.depth).itemsize

    @property
    def is_deep(self) -> bool:
        """Whether its shades have more than 8 bits."""
        return self.kind != "binary" and self.depth != "uint8"

    def __str__(self) -> str:
        if self.kind == "binary":
            return f"binary, {self.ink} ink"
        return f"{DEPTH_NAMES[self.depth]} {self.kind}"

    def agrees_with(self, other: "InputKind") -> bool:
        return str(self) == str(other) and self.binarize == other.binarize

    def own_values(self, pixels: np.ndarray) -> np.ndarray:
        """Undo the coding of ink as 255."""
        if self.kind != "binary":
            return pixels
        tones = np.array([self.low, self.high], self.depth)
        return np.where(pixels, *(tones[::-1] if self.ink == "white" else tones))

    def prepare(self, picture: Picture, name: str, reading: Reading) -> Bitmap | np.ndarray:
        """The ink of a binary picture, or the pixels of any other."""
        if self.kind == "binary":
            return self._ink(picture, name, reading)
        if reading.binarize is not None:
            raise WoptError(f"{name}: the model takes {self} images, so leave out --binarize.")
        pixels = unpacked(picture)
        pixels = self._at_depth(to_grey(pixels) if self.kind == "grey" else pixels, name)
        if self.kind == "colour" and pixels.ndim == 2:
            if not self.saw_grey:
                log.warning("%s is grey, but the model has seen only colour images.", name)
            pixels = np.dstack([pixels] * 3)
        return self._with_own_ink(pixels, name, reading.ink)

    def _ink(self, picture: Picture, name: str, reading: Reading) -> Bitmap:
        level = self.binarize if reading.binarize is None else reading.binarize
        given, picture = picture, binarized(picture, level)
        if not isinstance(picture, TwoTone):
            raise WoptError(
                f"{name}: the model takes binary images, but this one is {describe(picture)}. "
                "Threshold it with --binarize otsu or --binarize LEVEL, or train on images like it."
            )
        if picture is not given and picture.bright.share() in (0, 1):
            log.warning("%s: is blank once it is binarized at %s.", name, level)
        ink = picture.bright if (reading.ink or self.ink) == "white" else ~picture.bright
        if is_plainly_inverted(ink, self.ink_share):
            if reading.ink is None:
                raise self._inverted(name, f"{ink.share():.0%} of this page is {self.ink}")
            log.warning("%s: is read with %s ink, as asked, but looks inverted.", name, reading.ink)
        return ink

    def _with_own_ink(self, pixels: np.ndarray, name: str, stated: Ink | None) -> np.ndarray:
        if self.ink is None or stated == self.ink:
            return pixels
        if stated is None:
            if plain_ink(lean(pixels)) == opposite(self.ink):
                raise self._inverted(name, "this page looks like their negative")
            return pixels
        white = _full_scale(self.depth, self.low, self.high) or self.low + self.high
        return _as_depth((np.float32(white) - pixels).clip(min(self.low, 0), None), self.depth)

    def _inverted(self, name: str, evidence: str) -> WoptError:
        other = opposite(self.ink)
        return WoptError(
            f"{name}: expected {self.ink} ink on {other}, as in the training pages, but {evidence}. "
            f"If its ink is {other}, give --ink {other}; to take it as it is, --ink {self.ink}. "
            "One set cannot mix polarities."
        )

    def _at_depth(self, pixels: np.ndarray, name: str) -> np.ndarray:
        if pixels.dtype == self.depth == "uint8":
            return pixels
        low, high = float(pixels.min()), float(pixels.max())
        theirs, ours = _full_scale(pixels.dtype.name, low, high), _full_scale(self.depth, self.low, self.high)
        if pixels.dtype == self.depth or not (theirs or ours):
            slack = 8 * (self.high - self.low)
            fits = self.depth == "float32" or 0 <= low <= high <= 65535
            if fits and self.low - slack <= low and high <= self.high + slack:
                if 0 <= low < high < self.high / 15:  # as 12 bits are to 16
                    log.warning(
                        "%s: its values reach only %g, and those of the training pages %g. "
                        "Unless it is just dark, rescale it to match.",
                        *(name, high, self.high),
                    )
                return _as_depth(pixels, self.depth)
        elif theirs and ours:
            return _as_depth(pixels * np.float32(ours) / np.float32(theirs), self.depth)
        raise WoptError(
            f"{name}: expected {self} values from about {self.low:g} to {self.high:g}, as in the training "
            f"pages, found {describe(pixels)} ones from {low:g} to {high:g}. No conversion is sure to be "
            "right: rescale it to match, or train on images like it."
        )


def deepest(depths: Iterable[str]) -> Depth:
    return cast(Depth, max(depths, key=get_args(Depth).index))


def describe(picture: Picture) -> str:
    if isinstance(picture, TwoTone):
        return "binary"
    return f"{DEPTH_NAMES[picture.dtype.name]} {'colour' if picture.ndim == 3 else 'grey'}"


def binarized(picture: Picture, level: Binarize | None) -> Picture:
    if level is None or isinstance(picture, TwoTone):
        return picture
    grey = to_grey(picture)
    threshold = _otsu_level(grey) if level == "otsu" else level
    return TwoTone(Bitmap.where(grey, lambda part: part > threshold), np.array([0, 255], np.uint8))


def _otsu_level(grey: np.ndarray) -> float:
    import cv2

    low, step = 0.0, 1.0
    if grey.dtype.kind == "f":  # OpenCV takes integers
        low, step = float(grey.min()), float(np.ptp(grey)) / 65535 or 1
        grey = np.round((grey - low) / step).astype(np.uint16)
    return low + step * cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]


def _full_scale(depth: str, low: float, high: float) -> int | None:
    """The value of white, if the range leaves no doubt. That of 12-bit data in 16 bits is unknown."""
    if low < 0 or high > 65535:
        return None
    if depth == "float32" and high <= 16:
        return 1 if high <= 1 else None
    if high <= 255:
        return 255
    return 65535 if high > 16383 and depth == "uint16" else None


def _as_depth(pixels: np.ndarray, depth: str) -> np.ndarray:
    is_rounded = pixels.dtype.kind == "f" and depth != "float32"
    return (np.round(pixels) if is_rounded else pixels).astype(depth, copy=False)
