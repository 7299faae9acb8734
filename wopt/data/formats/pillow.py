"""GIF, BMP and JPEG, through Pillow.

The plugins are used directly. `Image.open` would try other formats, and would apply a pixel limit
that can be lifted only for the whole program.
"""

from typing import BinaryIO

import numpy as np
from PIL import Image, ImagePalette
from PIL.BmpImagePlugin import BIT2MODE, BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from wopt.data.formats.picture import Picture, StoredPage, animated, to_dpi
from wopt.data.pixels import bands, resolve_palette

_GREYS = np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 3)
_CONVERSIONS = {"1": "L", "CMYK": "RGB"}


class _StillGif(GifImageFile):
    # Preparing to erase the first frame costs a copy of it, and meets Pillow's pixel limit.
    disposal_method = property(lambda self: 0, lambda self, value: None)


class _BmpWithPalette(BmpImageFile):
    # Pillow drops a palette of plain greys, and then misreads some bit depths.
    def _open(self) -> None:
        super()._open()
        if self.mode in ("1", "L") and self.fp:
            end_of_palette = self.fp.tell()
            self.fp.seek(14)
            info = self.fp.read(end_of_palette - 14)
            length = int.from_bytes(info[:4], "little")
            bits, layout = (info[10], "BGR") if length == 12 else (info[14], "BGRX")
            self._mode, raw_mode = BIT2MODE[bits]
            self.palette = ImagePalette.raw(layout, info[length:])
            self.tile = [tile._replace(args=(raw_mode, *(tile.args or ())[1:])) for tile in self.tile]


class _JpegWithoutExif(JpegImageFile):
    # Pillow warns of damaged EXIF, and warnings cannot be silenced for one thread alone.
    def getexif(self) -> Image.Exif:
        return Image.Exif()


_PLUGINS: dict[bytes, type[ImageFile]] = {
    b"GI": _StillGif,
    b"BM": _BmpWithPalette,
    b"\xff\xd8": _JpegWithoutExif,
}


def open_picture(file: BinaryIO) -> Picture:
    plugin = _PLUGINS[file.read(2)]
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
