"""What every format tells about an open file, before any pixel is decoded."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wopt.base.errors import WoptError

Dpi = tuple[float, float]  # horizontal, vertical


@dataclass(frozen=True)
class StoredPage:
    """One page as the file holds it, that is, before its orientation is applied."""

    shape: tuple[int, int]
    decode: Callable[[], np.ndarray]  # grey or RGB, with or without alpha; larger is brighter
    orientation: int = 1


@dataclass(frozen=True)
class Picture:
    pages: list[StoredPage]
    dpi: Dpi | None = None
    palette: np.ndarray | None = None
    stamp: str | None = None


def upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    """A view with the EXIF or TIFF orientation applied."""
    if swaps_axes(orientation):
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return samples


def swaps_axes(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def to_dpi(horizontal: float, vertical: float, units_per_inch: float = 1) -> Dpi | None:
    def convert(density: float) -> float:
        dpi = density * units_per_inch
        # Whole dots per metre, as PNG and BMP store them, turn 300 dpi into 299.9994.
        return float(round(dpi)) if dpi > 1 and abs(dpi - round(dpi)) < 0.02 else float(dpi)

    return (convert(horizontal), convert(vertical)) if horizontal > 0 and vertical > 0 else None


def truncated() -> WoptError:
    return WoptError("the file is truncated: it ends before the image does. Copy or export it again.")


def animated() -> WoptError:
    return WoptError("expected a still image, found an animation. Save its frames as a multi-page TIFF.")
