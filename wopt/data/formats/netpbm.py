"""PBM, PGM and PPM: a line of text, then bare samples that NumPy reads as they are.

Pillow would reduce 16-bit colour to 8 bits and rescale 12-bit grey.
"""

import math
import re
from typing import BinaryIO

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.formats.picture import Picture, StoredPage, truncated
from wopt.data.pixels import stretch_to_8_bits

_COMMENT = rb"#[^\r\n]*+"
_NUMBER = rb"(?:\s|%b)++(\d{1,12}+)" % _COMMENT
_HEADER = re.compile(rb"P(?:[14]|([2356]))%b%b(?(1)%b)(?:%b)?\s" % (_NUMBER, _NUMBER, _NUMBER, _COMMENT))
_HEADER_BYTES = (2**9, 2**20)  # nearly always enough; enough for long comments


def open_picture(file: BinaryIO) -> Picture:
    header = _match_header(file)
    variant, width, height = header[0][:2], int(header[2]), int(header[3])
    maxval = int(header[4] or 1)
    if not 0 < maxval < 2**16:
        raise WoptError(f"expected a maximum value from 1 to 65535 in the header, found {maxval}.")
    shape = (height, width, 3) if variant in (b"P3", b"P6") else (height, width)
    dtype = np.dtype(np.uint8 if maxval < 2**8 else ">u2")

    def decode() -> np.ndarray:
        file.seek(header.end())
        if variant == b"P4":
            packed = _read_raw(file, (height, (width + 7) // 8), dtype)
            samples = np.unpackbits(np.invert(packed, out=packed), axis=1, count=width)
        elif variant == b"P1":
            samples = 1 - _checked(_read_digits(file, shape), maxval)
        elif variant in (b"P2", b"P3"):
            samples = _checked(_read_numbers(file, shape), maxval).astype(dtype)
        else:
            samples = _checked(_read_raw(file, shape, dtype), maxval)
        return stretch_to_8_bits(samples, maxval)

    return Picture([StoredPage((height, width), decode)])


def _match_header(file: BinaryIO) -> re.Match[bytes]:
    for size in _HEADER_BYTES:
        file.seek(0)
        if header := _HEADER.match(file.read(size)):
            return header
    raise WoptError("the PBM, PGM or PPM header is damaged or truncated. Copy or export the file again.")


def _read_raw(file: BinaryIO, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    samples = np.empty(shape, dtype)
    if file.readinto(samples) < samples.nbytes:  # type: ignore[attr-defined]
        raise truncated()
    return samples


def _read_digits(file: BinaryIO, shape: tuple[int, ...]) -> np.ndarray:
    digits = re.sub(_COMMENT, b"", file.read()).translate(None, b" \t\r\n\v\f")
    return _shaped(np.frombuffer(digits, np.uint8) - ord("0"), shape)


def _read_numbers(file: BinaryIO, shape: tuple[int, ...]) -> np.ndarray:
    text = re.sub(_COMMENT, b"", file.read()).strip()
    return _shaped(np.fromstring(text, np.uint64, sep=" "), shape)


def _shaped(samples: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if samples.size < math.prod(shape):
        raise truncated()
    return samples[: math.prod(shape)].reshape(shape)


def _checked(samples: np.ndarray, maxval: int) -> np.ndarray:
    if maxval < 256**samples.itemsize - 1 and samples.max() > maxval:
        raise WoptError(f"expected values up to {maxval}, as the header says, found {samples.max()}.")
    return samples
