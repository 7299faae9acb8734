"""PNG, decoded and encoded by libpng through imagecodecs.

imagecodecs handles 8- and 16-bit grey and colour and no metadata, so the chunks around the pixels
are handled here. Palette indices and packed 1-bit rows are stored just like grey ones, so they pass
through libpng relabelled as grey: twice as fast for 1-bit pages, and a third of the memory for palettes.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from wopt.base.errors import WoptError
from wopt.data.formats.picture import Dpi, Picture, StoredPage, animated, to_dpi, truncated
from wopt.data.pixels import bands, resolve_palette, stretch_to_8_bits

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB, _PALETTE = 0, 2, 3
_METRES_PER_INCH = 0.0254
_STAMP_PREFIX = b"wopt\0\0\0\0\0"  # an iTXt keyword; not compressed, no language
_WANTED_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"pHYs", b"eXIf", b"acTL", b"iTXt")


class _Layout(NamedTuple):
    """The IHDR chunk."""

    width: int
    height: int
    depth: int
    colour_type: int
    compression: int = 0
    filtering: int = 0
    interlaced: int = 0

    def start_of_file(self) -> bytes:
        return _SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBBBBB", *self))


def open_picture(file: BinaryIO) -> Picture:
    chunks, pixel_bytes = _read_chunks(file)
    layout = _Layout(*struct.unpack(">IIBBBBB", chunks[b"IHDR"]))
    if int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1:
        raise animated()
    palette = None
    if layout.colour_type == _PALETTE:
        palette = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)
    orientation, dpi = 1, None
    if b"eXIf" in chunks:
        from wopt.data.formats.tiff import read_exif

        orientation, dpi = read_exif(chunks[b"eXIf"])
    if chunks.get(b"pHYs", b"")[8:] == b"\1":
        horizontal, vertical = struct.unpack_from(">II", chunks[b"pHYs"])
        dpi = to_dpi(horizontal, vertical, _METRES_PER_INCH)
    stamp, _, length = chunks.get(b"iTXt", b"").removeprefix(_STAMP_PREFIX).decode().rpartition("\n")
    is_ours = length == str(len(pixel_bytes))  # some editors keep the stamp of a picture that they change

    def decode() -> np.ndarray:
        file.seek(pixel_bytes.start)
        return _decode(layout, file.read(len(pixel_bytes)), palette, chunks.get(b"tRNS", b""))

    page = StoredPage((layout.height, layout.width), decode, orientation)
    return Picture([page], dpi, palette, stamp if is_ours else None)


def write(
    file: BinaryIO, page: np.ndarray, dpi: Dpi | None, palette: np.ndarray | None, stamp: str | None
) -> None:
    colour_type = _PALETTE if palette is not None else _RGB if page.ndim == 3 else _GREY
    layout = _Layout(page.shape[1], page.shape[0], 8 * page.itemsize, colour_type)
    if colour_type == _GREY and _is_black_and_white(page):
        layout, page = layout._replace(depth=1), np.packbits(page, axis=1)
    start = layout.start_of_file()
    file.write(start)
    if palette is not None:
        file.write(_chunk(b"PLTE", palette.tobytes()))
    if dpi is not None:
        file.write(_chunk(b"pHYs", struct.pack(">IIB", *(round(d / _METRES_PER_INCH) for d in dpi), 1)))
    # One fixed filter: trying all five on each row takes longer than compressing it.
    encoded = memoryview(imagecodecs.png_encode(page, level=1, filter=imagecodecs.PNG.FILTER.UP))[
        len(start) :
    ]
    if stamp is not None:
        length = len(encoded) - len(_chunk(b"IEND", b""))
        file.write(_chunk(b"iTXt", _STAMP_PREFIX + f"{stamp}\n{length}".encode()))
    file.write(encoded)


def _read_chunks(file: BinaryIO) -> tuple[dict[bytes, bytes], range]:
    """The chunks that wopt uses, and where the compressed pixels lie."""
    chunks: dict[bytes, bytes] = {}
    pixel_bytes = range(0)
    for name, place in _walk_chunks(file):
        if name == b"IDAT":
            pixel_bytes = range(pixel_bytes.start or place.start, place.stop)
        elif name in _WANTED_CHUNKS:
            body = file.read(len(place) - 12)
            if file.read(4) != _chunk(name, body)[-4:]:
                raise ValueError(f"wrong checksum in the {name.decode()} chunk")
            if name != b"iTXt" or body.startswith(_STAMP_PREFIX):
                chunks[name] = body
    if b"IHDR" not in chunks or not pixel_bytes:
        raise WoptError("the PNG file holds no image. Copy or export it again.")
    return chunks, pixel_bytes


def _walk_chunks(file: BinaryIO) -> Iterator[tuple[bytes, range]]:
    position, size = len(_SIGNATURE), file.seek(0, 2)
    while position + 12 <= size:
        file.seek(position)
        length, name = struct.unpack(">I4s", file.read(8))
        if name == b"IEND":
            return
        start, position = position, position + length + 12
        if position <= size:
            yield name, range(start, position)
    raise truncated()


def _decode(layout: _Layout, pixel_chunks: bytes, palette: np.ndarray | None, alpha: bytes) -> np.ndarray:
    if palette is None:
        if layout.depth == 1 and not alpha:
            return stretch_to_8_bits(_decode_indices(layout, pixel_chunks), 1)
        return _run_libpng(layout, _chunk(b"tRNS", alpha) if alpha else b"", pixel_chunks)
    opacity = np.frombuffer(alpha.ljust(len(palette), b"\xff"), np.uint8, len(palette))
    return resolve_palette(_decode_indices(layout, pixel_chunks), np.column_stack([palette, opacity]))


def _decode_indices(layout: _Layout, pixel_chunks: bytes) -> np.ndarray:
    """The stored numbers of a one-channel image, neither scaled nor looked up."""
    grey = layout._replace(colour_type=_GREY)
    if layout.depth == 1 and not layout.interlaced:
        packed = _run_libpng(grey._replace(width=(layout.width + 7) // 8, depth=8), pixel_chunks)
        return np.unpackbits(packed, axis=1, count=layout.width)
    indices = _run_libpng(grey, pixel_chunks)
    if layout.depth < 8:
        indices >>= 8 - layout.depth  # libpng has scaled them to 8 bits
    return indices


def _run_libpng(layout: _Layout, *chunks: bytes) -> np.ndarray:
    return imagecodecs.png_decode(b"".join([layout.start_of_file(), *chunks, _chunk(b"IEND", b"")]))


def _chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def _is_black_and_white(page: np.ndarray) -> bool:
    # Adding one wraps 255 round to 0.
    return page.dtype == np.uint8 and all((page[rows] + 1).max() <= 1 for rows in bands(page.shape))
