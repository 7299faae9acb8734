"""Bringing an array of samples to the one form that the rest of wopt works on.

A page is C-contiguous, (h, w) or (h, w, 3), of native uint8, uint16 or float32, and larger is
brighter. It may be read-only. Arithmetic goes band by band, so temporaries stay in the cache.
"""

from collections.abc import Iterator

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.limits import MAX_PIXELS

LUMA = 0.299, 0.587, 0.114
CHANNELS = {"grey": LUMA, "red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}
_BAND_PIXELS = 2**16


def bands(shape: tuple[int, ...]) -> Iterator[slice]:
    """Slices of rows that cover an image of this shape."""
    rows = max(1, _BAND_PIXELS // shape[1])
    return (slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows))


def check_size(height: int, width: int) -> None:
    if height < 1 or width < 1:
        raise WoptError(f"the image is empty: it has {height} rows and {width} columns.")
    if height * width > MAX_PIXELS:
        raise WoptError(
            f"a page may hold at most {MAX_PIXELS:,} pixels, found {height:,} x {width:,}. Cut it into parts."
        )


def to_page(samples: np.ndarray) -> np.ndarray:
    """The page for grey, grey and alpha, RGB or RGBA samples. Copies only if it must."""
    if samples.ndim != 2 and not (samples.ndim == 3 and 1 <= samples.shape[2] <= 4):
        raise WoptError(
            f"expected the shape (rows, columns) or (rows, columns, 1 to 4 channels), found {samples.shape}. "
            "Put channels last, and give a stack page by page."
        )
    check_size(*samples.shape[:2])
    page = _to_page_dtype(samples)
    if page.ndim == 3 and page.shape[2] in (2, 4):
        page = over_white(page)
    if page.ndim == 3 and (page.shape[2] == 1 or _channels_are_equal(page)):
        page = page[..., 0]
    return np.ascontiguousarray(page) if page.flags.aligned else page.copy()


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """The luma (ITU-R 601) of an RGB page, in the same dtype. A grey page passes through."""
    if pixels.ndim == 2:
        return pixels
    import cv2

    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def white_level(dtype: np.dtype) -> int:
    return 1 if dtype.kind in "fb" else np.iinfo(dtype).max


def over_white(samples: np.ndarray, *, premultiplied: bool = False) -> np.ndarray:
    """Lay samples whose last channel is alpha over white paper."""
    colour, alpha = samples[..., :-1], samples[..., -1:]
    white = white_level(samples.dtype)
    lowest, highest = alpha.min(), alpha.max()
    if lowest == highest == white:
        return colour
    if lowest < 0 or highest > white:
        raise WoptError(
            f"expected alpha from 0 to {white}, found {lowest} to {highest}. Rescale or drop that channel."
        )
    result = np.empty(colour.shape, colour.dtype)
    for rows in bands(samples.shape):
        opacity = alpha[rows] / np.float64(white)
        shown = (colour[rows] if premultiplied else colour[rows] * opacity) + white * (1 - opacity)
        result[rows] = shown if result.dtype.kind == "f" else np.minimum(shown + 0.5, white)
    return result


def resolve_palette(indices: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """The colours of an (n, 3) or, with alpha, (n, 4) palette. May reuse the memory of `indices`."""
    colours = to_page(palette[np.newaxis])[0]
    # Viewers show an index past the palette's end as black.
    table = np.zeros((max(len(colours), 256**indices.itemsize), *colours.shape[1:]), np.uint8)
    table[: len(colours)] = colours
    in_place = table.ndim == 1 and indices.dtype == np.uint8 and indices.flags.writeable
    result = indices if in_place else np.empty(indices.shape + table.shape[1:], np.uint8)
    for rows in bands(indices.shape):
        result[rows] = table.take(indices[rows], axis=0)
    return result


def stretch_to_8_bits(samples: np.ndarray, white: int) -> np.ndarray:
    """Scale 1-, 2- and 4-bit samples in place, as viewers do. Other depths keep their values."""
    if white in (1, 3, 15):
        samples *= 255 // white
    return samples


def _to_page_dtype(samples: np.ndarray) -> np.ndarray:
    kind, itemsize = samples.dtype.kind, samples.itemsize
    if kind == "b":
        page = samples.astype(np.uint8, order="C")
        return stretch_to_8_bits(page, 1)
    if kind == "u" and itemsize <= 2:
        return samples.astype(f"u{itemsize}", copy=False)
    if kind in "iu":
        return _narrow_integers(samples)
    if kind != "f":
        raise WoptError(f"expected pixels that are bools, integers or floats, found {samples.dtype}.")
    with np.errstate(over="ignore", invalid="ignore"):
        page = samples.astype(np.float32, copy=False)
        if np.isfinite(page.min()) and np.isfinite(page.max()):
            return page
    raise WoptError(
        "expected finite pixels, found NaN, infinity or a value too large for float32. "
        "Replace those first, for example with numpy.nan_to_num."
    )


def _narrow_integers(samples: np.ndarray) -> np.ndarray:
    lowest, highest = int(samples.min()), int(samples.max())
    if lowest >= 0 and highest < 2**16:
        return samples.astype(np.uint8 if highest < 2**8 else np.uint16)
    page = samples.astype(np.float32)
    with np.errstate(invalid="ignore"):
        if all(np.array_equal(page[rows].astype(samples.dtype), samples[rows]) for rows in bands(page.shape)):
            return page
    raise WoptError(
        f"found integers from {lowest} to {highest}, which neither uint16 nor float32 holds exactly. "
        "Rescale them, or convert them to float32 if rounding does no harm."
    )


def _channels_are_equal(rgb: np.ndarray) -> bool:
    def equal(part: np.ndarray) -> bool:
        return np.array_equal(part[..., 0], part[..., 1]) and np.array_equal(part[..., 0], part[..., 2])

    # A sparse grid settles nearly every colour image, even one with grey margins.
    return equal(rgb[::32, ::32]) and all(equal(rgb[rows]) for rows in bands(rgb.shape))
