"""TIFF, through tifffile, and EXIF blocks, which are TIFF files without pixels."""

import io
import json
import struct
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from wopt.base.errors import WoptError
from wopt.data.formats.picture import Dpi, Picture, StoredPage, to_dpi, truncated, upright
from wopt.data.pixels import bands, over_white, resolve_palette, stretch_to_8_bits, white_level

_STAMP_PREFIX = "wopt "
_UNITS_PER_INCH = {2: 1, 3: 2.54}  # by ResolutionUnit: inches, centimetres
_COLOUR_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
# For these libtiff is faster than tifffile, and holds no lock between strips.
_LIBTIFF_COMPRESSIONS = (COMPRESSION.LZW, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4)


def open_picture(file: BinaryIO) -> Picture:
    pages = _list_pages(_open_plain(file))
    stored = [
        StoredPage((page.imagelength, page.imagewidth), partial(_decode, file, page), _orientation(page))
        for page in pages
    ]
    return Picture(stored, _dpi(pages[0]), _palette(pages[0]), _stamp(pages[0]))


def read_exif(block: bytes) -> tuple[int, Dpi | None]:
    """Orientation and resolution. A damaged block is passed over, as viewers do."""
    try:
        page = _open_plain(io.BytesIO(block.removeprefix(b"Exif\0\0"))).pages.first
        return _orientation(page), _dpi(page)
    except Exception:
        return 1, None


def software_tag(stamp: str | None) -> str:
    """The Software tag that carries a stamp. An editor that saves the file replaces it."""
    return "wopt" if stamp is None else _STAMP_PREFIX + json.dumps(stamp)


def _stamp(page: TiffPage) -> str | None:
    is_stamped = page.software.startswith(f'{_STAMP_PREFIX}"')
    return json.loads(page.software.removeprefix(_STAMP_PREFIX)) if is_stamped else None


def _open_plain(file: BinaryIO) -> TiffFile:
    # For these vendors' files tifffile would guess at pages instead of reading their tags.
    return tifffile.TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False)


def _list_pages(tiff: TiffFile) -> list[TiffPage]:
    pages = [tiff.pages[index].aspage() for index in range(len(tiff.pages))]
    if not pages or _has_lost_pages(tiff):
        raise truncated()
    if tiff.is_imagej and (tiff.imagej_metadata or {}).get("images", 1) > len(pages):
        raise WoptError("this ImageJ stack lists only some of its pages. Export it as a BigTIFF.")
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    for page in pages:
        _check(page)
    return pages


def _has_lost_pages(tiff: TiffFile) -> bool:
    """tifffile ends the list quietly where a link to the next page leads nowhere."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    link = tiff.filehandle.read(tiff.tiff.offsetsize)
    return len(link) < tiff.tiff.offsetsize or struct.unpack(tiff.tiff.offsetformat, link)[0] != 0


def _check(page: TiffPage) -> None:
    ends = [start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if not ends or max(ends) > page.parent.filehandle.size:
        raise truncated()
    channels = _COLOUR_CHANNELS.get(page.photometric)
    if channels is None:
        found = getattr(page.photometric, "name", page.photometric)
        raise WoptError(f"expected grey, palette, RGB, YCbCr or CMYK pixels, found {found}. Save it as RGB.")
    if channels == 1 and page.samplesperpixel > 1 + _has_alpha(page):
        raise WoptError(
            f"expected a grey or colour image, found {page.samplesperpixel} separate channels. "
            "Save one of them, or three as RGB."
        )
    if page.imagedepth > 1:
        raise WoptError("expected flat pages, found a volume. Save it with one page for each slice.")


def _decode(file: BinaryIO, page: TiffPage) -> np.ndarray:
    is_jpeg = page.compression == COMPRESSION.JPEG and page.planarconfig == 1
    if page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg:
        # libtiff knows subsampling. It also mirrors, though it never turns: undo that.
        rgba = _run_libtiff(file, page, asrgb=True)
        return upright(rgba[..., :3], (_orientation(page) - 1) % 4 + 1)
    samples = _decode_samples(file, page)
    if (palette := _palette(page)) is not None:
        colour = resolve_palette(samples[..., 0], palette)
        return np.dstack([colour, samples[..., 1]]) if _has_alpha(page) else colour
    channels = _COLOUR_CHANNELS[page.photometric]
    colour = samples[..., :channels]
    white = 2**page.bitspersample - 1 if samples.dtype.kind == "u" else white_level(samples.dtype)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        np.subtract(-1 if samples.dtype.kind == "i" else white, colour, out=colour)
    if samples.dtype.kind == "u":
        stretch_to_8_bits(samples, white)
    if page.photometric == PHOTOMETRIC.SEPARATED:
        colour = _cmyk_to_rgb(colour)
    if not _has_alpha(page):
        return colour
    premultiplied = page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,)
    return over_white(np.dstack([colour, samples[..., channels]]), premultiplied=premultiplied)


def _decode_samples(file: BinaryIO, page: TiffPage) -> np.ndarray:
    """The stored numbers, as a writable (rows, columns, channels) array."""
    # libtiff needs the whole file in memory, which would not do for a long stack.
    if (
        page.compression in _LIBTIFF_COMPRESSIONS
        and page.bitspersample in (1, 8, 16)
        and len(page.parent.pages) == 1
    ):
        samples = _run_libtiff(file, page)
    else:
        samples = page.asarray(maxworkers=1, buffersize=2**24)
    if samples.dtype == bool:
        samples = samples.view(np.uint8)
    planes, _, height, width, channels = page.shaped
    if planes > 1:
        return np.moveaxis(samples.reshape(planes, height, width), 0, -1)
    return samples.reshape(height, width, channels)


def _run_libtiff(file: BinaryIO, page: TiffPage, *, asrgb: bool = False) -> np.ndarray:
    import imagecodecs

    file.seek(0)
    return imagecodecs.tiff_decode(file.read(), page.index, asrgb=asrgb)


def _cmyk_to_rgb(inks: np.ndarray) -> np.ndarray:
    white = white_level(inks.dtype)
    rgb = np.empty((*inks.shape[:2], 3), inks.dtype)
    for rows in bands(inks.shape):
        light = np.float64(white) - inks[rows]
        shown = light[..., :3] * light[..., 3:] / white
        rgb[rows] = shown if rgb.dtype.kind == "f" else shown + 0.5
    return rgb


def _has_alpha(page: TiffPage) -> bool:
    has_extra = page.samplesperpixel > _COLOUR_CHANNELS[page.photometric]
    return has_extra and page.extrasamples[:1] != (EXTRASAMPLE.UNSPECIFIED,)


def _palette(page: TiffPage) -> np.ndarray | None:
    if page.photometric != PHOTOMETRIC.PALETTE:
        return None
    if page.colormap is None:
        raise ValueError("its palette is missing")
    colours = page.colormap.T
    # The entries should have 16 bits, but some programs write 8.
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8, order="C")


def _orientation(page: TiffPage) -> int:
    value: Any = page.tags.valueof("Orientation")
    return int(value) if value in range(1, 9) else 1


def _dpi(page: TiffPage) -> Dpi | None:
    try:
        (x, x_units), (y, y_units) = page.tags["XResolution"].value, page.tags["YResolution"].value
        return to_dpi(x / x_units, y / y_units, _UNITS_PER_INCH[page.tags.valueof("ResolutionUnit", 2)])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
