"""An ideal image, held as small codes with a value for each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap, Box, as_array
from wopt.data.meaning.two_tone import Picture, TwoTone
from wopt.data.meaning.values import colour_values
from wopt_ext import kernels

_MOST_CODES = 2**16


@dataclass(frozen=True)
class Ideal:
    codes: Bitmap | np.ndarray
    used: np.ndarray  # the codes that occur, increasing
    values: np.ndarray  # of each used code
    depth: str
    exact: np.ndarray | None = None  # the pixels of a float image with too many values to code exactly

    @staticmethod
    def of(picture: Picture, name: str) -> "Ideal":
        if isinstance(picture, TwoTone):
            tones = picture.tones
            values = colour_values(tones) if tones.ndim == 2 else tones.astype(float)
            used = _used(picture.bright)
            return Ideal(picture.bright, used, values[used], "uint8" if tones.ndim == 2 else tones.dtype.name)
        if picture.ndim == 3 or picture.dtype.kind == "f":
            return _coded(picture, name)
        used = _used(picture)
        return Ideal(picture, used, used.astype(float), picture.dtype.name)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + (0 if self.exact is None else self.exact.nbytes)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.counts(Bitmap.full(self.codes.shape))

    def counts(self, region: Bitmap) -> np.ndarray:
        """How many pixels of the region have each value."""
        return _count(self.codes, region)[self.used]

    def counts_in(self, region: Bitmap, box: Box) -> np.ndarray:
        codes = self.codes
        part = codes.crop(box) if isinstance(codes, Bitmap) else np.ascontiguousarray(codes[box.slices])
        return _count(part, region.crop(box))[self.used]

    def by_code(self, by_value: np.ndarray) -> np.ndarray:
        """Spread an entry for each value into a table that codes index."""
        table = np.zeros(self.used[-1] + 1, by_value.dtype)
        table[self.used] = by_value
        return table

    def where(self, value: float) -> Bitmap:
        if self.exact is not None:
            return Bitmap.where(self.exact, lambda part: part == value)
        return Bitmap.where(as_array(self.codes), self.by_code(self.values == value).take)


def _count(codes: Bitmap | np.ndarray, region: Bitmap) -> np.ndarray:
    if isinstance(codes, Bitmap):
        ones = (codes & region).count()
        return np.array([region.count() - ones, ones])
    return kernels.count_codes(codes, region.rows, 256**codes.itemsize)


def _used(codes: Bitmap | np.ndarray) -> np.ndarray:
    return np.flatnonzero(_count(codes, Bitmap.full(codes.shape)))


def _coded(pixels: np.ndarray, name: str) -> Ideal:
    """Label images are long runs of one value, so only the first pixel of each run is sorted."""
    flat = pixels.reshape(-1, *pixels.shape[2:])
    changes = flat[1:] != flat[:-1]
    if pixels.ndim == 3:
        changes = changes[:, 0] | changes[:, 1] | changes[:, 2]
    starts = np.concatenate([[0], np.flatnonzero(changes) + 1])
    run_values = colour_values(flat[starts]) if pixels.ndim == 3 else flat[starts]
    values = np.unique(run_values)
    if len(values) <= _MOST_CODES:
        run_codes = values.searchsorted(run_values).astype(np.uint8 if len(values) <= 256 else np.uint16)
        codes = np.repeat(run_codes, np.diff(starts, append=len(flat))).reshape(pixels.shape[:2])
        depth = "uint8" if pixels.ndim == 3 else "float32"
        return Ideal(codes, np.arange(len(values)), values.astype(float), depth)
    if pixels.ndim == 3:
        raise WoptError(
            f"{name}: expected labels or a grey image as the ideal, found {len(values):,} colours. "
            "Are the input and the ideal swapped?"
        )
    low, step = float(values[0]), (float(values[-1]) - float(values[0])) / (_MOST_CODES - 1)
    codes = np.round((pixels.astype(float) - low) / step).astype(np.uint16)
    used = _used(codes)
    return Ideal(codes, used, low + step * used, "float32", pixels)
