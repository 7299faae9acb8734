"""Writing pages as PNG or TIFF, and recognising the files that wopt wrote."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike, atomic_write
from wopt.data.formats.picture import Dpi
from wopt.data.images import open_picture

_CLASSIC_TIFF_BYTES = 2**32 - 2**28  # with room for tags, and for data that deflate expands


def write_image(
    path: PathLike,
    pages: Iterable[np.ndarray],
    *,
    dpi: Dpi | None = None,
    palette: np.ndarray | None = None,
    stamp: str | None = None,
    scratch_tag: str = "",
) -> None:
    """Write atomically, in the format that the suffix names. A TIFF takes its pages one at a time.

    With a `palette` of (n, 3) colours, the pages hold indices into it. `read_stamp` gives `stamp` back.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".tif", ".tiff"):
        raise WoptError(f"{path}: expected a name that ends in .png, .tif or .tiff.")
    if palette is not None:
        palette = np.asarray(palette, np.uint8)
        if palette.shape[1:] != (3,) or not 1 <= len(palette) <= 256:
            raise WoptError(f"{path}: expected a palette of 1 to 256 RGB colours, found {palette.shape}.")
    checked = _checked_pages(path, pages, palette)
    with atomic_write(path, scratch_tag) as scratch:
        if suffix == ".png":
            from wopt.data.formats import png

            with scratch.open("wb") as file:
                png.write(file, _png_page(path, checked), dpi, palette, stamp)
        else:
            _write_tiff(scratch, checked, dpi, palette, stamp)


def read_stamp(path: PathLike) -> str | None:
    """The stamp that wopt wrote in this file. None for any other file, even an unreadable one."""
    try:
        with open_picture(path) as picture:
            return picture.stamp
    except WoptError:
        return None


def _checked_pages(
    path: PathLike, pages: Iterable[np.ndarray], palette: np.ndarray | None
) -> Iterator[np.ndarray]:
    count = 0
    for page in pages:
        is_shaped = page.size > 0 and (page.ndim == 2 or page.shape[2:] == (3,))
        if not is_shaped or page.dtype not in (np.uint8, np.uint16, np.float32):
            raise WoptError(
                f"{path}: expected grey or RGB pages of uint8, uint16 or float32, "
                f"found {page.dtype} of shape {page.shape}."
            )
        if palette is not None and (page.ndim != 2 or page.dtype != np.uint8 or page.max() >= len(palette)):
            raise WoptError(f"{path}: with this palette, expected uint8 indices below {len(palette)}.")
        count += 1
        yield np.ascontiguousarray(page)
        del page  # or it would live on while the next one is computed
    if count == 0:
        raise WoptError(f"{path}: there is no page to write.")


def _png_page(path: PathLike, pages: Iterator[np.ndarray]) -> np.ndarray:
    page = next(pages)
    if page.dtype == np.float32 or next(pages, None) is not None:
        raise WoptError(f"{path}: a PNG file holds one page of integers. Name it .tif for stacks and floats.")
    return page


def _write_tiff(
    path: Path,
    pages: Iterator[np.ndarray],
    dpi: Dpi | None,
    palette: np.ndarray | None,
    stamp: str | None,
) -> None:
    """Write a classic TIFF, which every viewer opens, unless the pages turn out not to fit one."""
    import imageio.v3 as imageio
    import tifffile

    from wopt.data.formats.tiff import software_tag

    colormap = None
    if palette is not None:
        colormap = np.zeros((3, 256), np.uint16)
        colormap[:, : len(palette)] = palette.T.astype(np.uint16) * 257

    def write(target: Path, pages: Iterator[np.ndarray], *, bigtiff: bool) -> np.ndarray | None:
        """Gives the first page that did not fit, if any."""
        with (
            target.open("wb") as file,
            imageio.imopen(file, "w", plugin="tifffile", bigtiff=bigtiff) as tiff,  # type: ignore[call-overload]
        ):
            for page in pages:
                if not bigtiff and file.tell() + page.nbytes > _CLASSIC_TIFF_BYTES:
                    return page
                tiff.write(
                    page,
                    photometric="rgb" if page.ndim == 3 else "minisblack" if palette is None else "palette",
                    colormap=colormap,
                    compression="zlib",
                    compressionargs={"level": 1},
                    resolution=dpi,
                    software=software_tag(stamp),
                    metadata=None,
                    maxworkers=1,
                )
                del page
        return None

    left_over = write(path, pages, bigtiff=False)
    if left_over is not None:
        with atomic_write(path) as larger, tifffile.TiffFile(path) as classic:
            written = (page.asarray() for page in classic.pages)
            write(larger, chain(written, [left_over], pages), bigtiff=True)
