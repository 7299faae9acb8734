"""GIF, BMP and JPEG, through Pillow.

The plugins are used directly. `Image.open` would try other formats, and would apply a pixel limit
that can be lifted only for the whole program.
"""

from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile

from wopt.data.formats.picture import Picture, StoredPage, animated, to_dpi
from wopt.data.pixels import bands, resolve_palette

_GREYS = np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 3)
_CONVERSIONS = {"1": "L", "CMYK": "RGB"}


class _StillGif(GifImageFile):
    # Preparing to erase the first frame costs a copy of it, and meets Pillow's pixel limit.
    disposal_method = property(lambda self: 0, lambda self, value: None)  # type: ignore[assignment]


class _JpegWithoutExif(JpegImageFile):
    # Pillow warns of damaged EXIF, and warnings cannot be silenced for one thread alone.
    def getexif(self) -> Image.Exif:
        return Image.Exif()


def open_picture(file: BinaryIO) -> Picture:
    plugin = {b"GI": _StillGif, b"BM": BmpImageFile, b"\xff\xd8": _JpegWithoutExif}[file.read(2)]
    file.seek(0)
    image = plugin(file)
    if getattr(image, "is_animated", False):
        raise animated()
    orientation, dpi = 1, None
    if "exif" in image.info:
        from wopt.data.formats.tiff import read_exif

        orientation, dpi = read_exif(image.info["exif"])
    # Where a JPEG states no resolution, Pillow makes one up.
    if "dpi" in image.info and (image.format == "BMP" or image.info.get("jfif_unit") in (1, 2)):
        dpi = to_dpi(*image.info["dpi"])
    palette = _palette(image)
    page = StoredPage((image.height, image.width), lambda: _decode(image, palette), orientation)
    return Picture([page], dpi, palette)


def _palette(image: Image.Image) -> np.ndarray | None:
    if image.mode != "P" or image.palette is None:
        return None
    # Asking the image itself for its palette would decode it.
    holder = Image.new("P", (1, 1))
    holder.putpalette(image.palette.palette, image.palette.rawmode or "RGB")
    return np.array(holder.getpalette(), np.uint8).reshape(-1, 3)


def _decode(image: Image.Image, palette: np.ndarray | None) -> np.ndarray:
    transparent = image.info.get("transparency")
    samples = _to_array(image)
    if transparent is not None:
        palette = (_GREYS if palette is None else palette).copy()
        palette[transparent : transparent + 1] = 255
    return samples if palette is None else resolve_palette(samples, palette)


def _to_array(image: Image.Image) -> np.ndarray:
    """Copy band by band: `numpy.asarray(image)` holds two more copies at its peak."""
    image.load()
    mode = _CONVERSIONS.get(image.mode, image.mode)
    channels = Image.getmodebands(mode)
    samples = np.empty((image.height, image.width, channels), np.uint8)
    for rows in bands(samples.shape):
        band = image.crop((0, rows.start, image.width, rows.stop))
        data = (band if band.mode == mode else band.convert(mode)).tobytes()
        samples[rows] = np.frombuffer(data, np.uint8).reshape(-1, image.width, channels)
    image.close()
    return samples[..., 0] if channels == 1 else samples
