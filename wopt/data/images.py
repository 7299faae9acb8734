"""Reading images from files and arrays. docs/images.md states the rules.

Every page comes in the one form that `wopt.data.pixels` describes. All functions are thread-safe.
"""

import logging
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from typing import BinaryIO

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.formats.picture import Picture, StoredPage, swaps_axes, upright
from wopt.data.pixels import check_size, to_grey, to_page

__all__ = ["IMAGE_SUFFIXES", "Header", "read_header", "read_image", "read_pages", "to_grey"]

IMAGE_SUFFIXES = frozenset(
    {".png", ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".gif", ".bmp", ".jpg", ".jpeg"}
)

# Modules of `wopt.data.formats`, by a file's first bytes. Each is imported when first needed.
_SIGNATURES = {
    "netpbm": (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"),
    "png": (b"\x89PNG\r\n\x1a\n",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "pillow": (b"GIF87a", b"GIF89a", b"BM", b"\xff\xd8\xff"),
}

# The decoders log remarks on odd files. Drop those, but only while this thread reads for wopt.
_reading = ContextVar("reading", default=False)
for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).addFilter(lambda record: not _reading.get())


@dataclass(frozen=True)
class Header:
    shape: tuple[int, int]  # rows and columns of the first page, after rotation
    pages: int
    dpi: tuple[float, float] | None  # horizontal, vertical
    palette: np.ndarray | None  # (n, 3) uint8
    stamp: str | None  # if wopt wrote it


def read_header(path: PathLike) -> Header:
    """What a file says of itself. No pixel is decoded."""
    with open_picture(path) as picture:
        first = picture.pages[0]
        shape, dpi = first.shape, picture.dpi
        if swaps_axes(first.orientation):
            shape, dpi = shape[::-1], dpi and dpi[::-1]
        return Header(shape, len(picture.pages), dpi, picture.palette, picture.stamp)


def read_pages(source: PathLike | np.ndarray) -> Iterator[np.ndarray]:
    """The pages of a file, each decoded when it is asked for. An array is one page."""
    if isinstance(source, np.ndarray):
        yield _array_page(source)
        return
    with open_picture(source) as picture:
        for stored in picture.pages:
            yield _decode(source, stored)


def read_image(source: PathLike | np.ndarray, page: int | None = None) -> np.ndarray:
    """One page, counted from 0. Without `page`, the source must have just one."""
    if isinstance(source, np.ndarray):
        _check_page("image array", page, 1)
        return _array_page(source)
    with open_picture(source) as picture:
        _check_page(source, page, len(picture.pages))
        return _decode(source, picture.pages[page or 0])


@contextmanager
def open_picture(path: PathLike) -> Iterator[Picture]:
    """Open a file by its content, and refuse what its header shows to be unusable."""
    with _open_file(path) as file:
        with _explaining(path):
            picture = import_module(f"wopt.data.formats.{_format_of(file)}").open_picture(file)
            for stored in picture.pages:
                check_size(*stored.shape)
        yield picture


def _open_file(path: PathLike) -> BinaryIO:
    if not isinstance(path, str | os.PathLike):
        raise WoptError(f"expected an image as a file name or a NumPy array, found {type(path).__name__}.")
    with _explaining(path):
        # Opening a pipe could wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            raise WoptError("expected an image file, found a folder or a device.")
        return open(path, "rb")  # noqa: PTH123


def _format_of(file: BinaryIO) -> str:
    start = file.read(8)
    file.seek(0)
    if not start:
        raise WoptError("expected an image, found an empty file. Copy or export it again.")
    for name, signatures in _SIGNATURES.items():
        if start.startswith(signatures):
            return name
    raise WoptError(
        f"expected a PNG, TIFF, PBM, PGM, PPM, GIF, BMP or JPEG image, found a file that starts {start!r}. "
        "If it is a picture, save it as PNG or TIFF."
    )


def _check_page(name: PathLike, page: int | None, count: int) -> None:
    if page is None and count > 1:
        raise WoptError(f"{name}: expected one page, found a stack of {count}. Give its pages one by one.")
    if page is not None and not 0 <= page < count:
        raise WoptError(f"{name}: expected a page from 0 to {count - 1}, found {page}.")


def _decode(path: PathLike, stored: StoredPage) -> np.ndarray:
    with _explaining(path):
        return to_page(upright(stored.decode(), stored.orientation))


def _array_page(array: np.ndarray) -> np.ndarray:
    try:
        page = to_page(np.asarray(array)).view()
    except WoptError as error:
        raise WoptError(f"image array: {error}") from None
    page.flags.writeable = False  # it may be the caller's memory
    return page


@contextmanager
def _explaining(path: PathLike) -> Iterator[None]:
    """Turn any failure into one message that names the file."""
    token = _reading.set(True)
    try:
        yield
    except ImportError:
        raise
    except Exception as error:  # On a damaged file, the decoders raise errors of every type.
        raise WoptError(f"{path}: {_cause(error)}") from None
    finally:
        _reading.reset(token)


def _cause(error: Exception) -> str:
    if isinstance(error, WoptError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it. Cut it into parts."
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}."
    detail = str(error) or type(error).__name__
    return f"the image is damaged, truncated or of a rare kind ({detail}). Copy or export it again."
