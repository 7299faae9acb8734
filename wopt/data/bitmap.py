"""Binary images and masks, eight pixels to a byte."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wopt.data.pixels import bands
from wopt_ext import kernels


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def grown(self, margin: int, page_shape: tuple[int, ...]) -> "Box":
        """This box with a margin, as far as the page goes."""
        top, left = max(self.top - margin, 0), max(self.left - margin, 0)
        bottom = min(self.top + self.height + margin, page_shape[0])
        right = min(self.left + self.width + margin, page_shape[1])
        return Box(top, left, bottom - top, right - left)


class Bitmap:
    """Rows are whole bytes, the lowest bit first. Bits past a row's end are zero."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        height, width = shape[:2]
        self.shape = height, width
        row_bytes = (width + 7) // 8
        self.words = np.zeros(height * row_bytes // 8 + 2, np.uint64)  # kernels read whole words
        self.flat = self.words.view(np.uint8)
        self.rows = self.flat[: height * row_bytes].reshape(height, row_bytes)

    @classmethod
    def where(cls, pixels: np.ndarray, test: Callable[[np.ndarray], np.ndarray] = np.asarray) -> "Bitmap":
        bitmap = cls(pixels.shape)
        for rows in bands(pixels.shape):
            bitmap.rows[rows] = np.packbits(test(pixels[rows]), axis=1, bitorder="little")
        return bitmap

    @classmethod
    def full(cls, shape: tuple[int, ...], border: tuple[int, int] = (0, 0)) -> "Bitmap":
        """All set, but for `border` rows and columns at each side."""
        bitmap = cls(shape)
        row = np.zeros(shape[1], bool)
        row[border[1] : shape[1] - border[1]] = True
        bitmap.rows[border[0] : shape[0] - border[0]] = np.packbits(row, bitorder="little")
        return bitmap

    @property
    def nbytes(self) -> int:
        return self.words.nbytes

    def count(self) -> int:
        return int(np.bitwise_count(self.words).sum())

    def share(self) -> float:
        return self.count() / (self.shape[0] * self.shape[1])

    def positions(self) -> np.ndarray:
        """The set bits, counted along rows of whole bytes."""
        return kernels.set_bits(self.words, self.count())

    def first(self) -> tuple[int, int]:
        """The row and column of the first set bit."""
        index = int((self.words != 0).argmax())
        word = int(self.words[index])
        return divmod(64 * index + (word & -word).bit_length() - 1, 8 * self.rows.shape[1])

    def unpack(self) -> np.ndarray:
        """Bytes of 0 and 1."""
        return np.unpackbits(self.rows, axis=1, count=self.shape[1], bitorder="little")

    def crop(self, box: Box) -> "Bitmap":
        """The box must start at a multiple of 8 columns, and end at one or at the right edge."""
        part = Bitmap(box[2:])
        part.paste(self, box, 0, 0)
        return part

    def paste(self, source: "Bitmap", box: Box, top: int, left: int) -> None:
        """Copy a box of `source` to this place. Both left edges must be multiples of 8."""
        part = source.rows[box.top : box.top + box.height, box.left // 8 : (box.left + box.width + 7) // 8]
        self.rows[top : top + box.height, left // 8 : left // 8 + part.shape[1]] = part

    def __and__(self, other: "Bitmap") -> "Bitmap":
        return self._combined(np.bitwise_and, other)

    def __xor__(self, other: "Bitmap") -> "Bitmap":
        return self._combined(np.bitwise_xor, other)

    def __sub__(self, other: "Bitmap") -> "Bitmap":
        return self ^ (self & other)

    def __invert__(self) -> "Bitmap":
        return self ^ Bitmap.full(self.shape)

    def _combined(self, operation: np.ufunc, other: "Bitmap") -> "Bitmap":
        result = Bitmap(self.shape)
        operation(self.words, other.words, out=result.words)
        return result


def as_array(picture: Bitmap | np.ndarray) -> np.ndarray:
    """A bitmap gives bytes of 0 and 1."""
    return picture.unpack() if isinstance(picture, Bitmap) else picture


def part_of(picture: Bitmap | np.ndarray, box: Box) -> np.ndarray:
    """Any box of a picture. A bitmap gives bytes of 0 and 1."""
    if not isinstance(picture, Bitmap):
        return picture[box.slices]
    spare = box.left % 8
    rows = picture.rows[box.slices[0], box.left // 8 : (box.left + box.width + 7) // 8]
    return np.unpackbits(rows, axis=1, bitorder="little")[:, spare : spare + box.width]
