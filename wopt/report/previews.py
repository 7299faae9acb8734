"""Small pictures of a page: all of it, and its worst spot at full resolution.

A large page is shrunk band by band, in square blocks. Pictures take each block's mean, but the error
overlay takes its largest error, so that one wrong pixel still shows.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image

from wopt.base.threads import checkpoint
from wopt.data.bitmap import Bitmap, Box, part_of
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.two_tone import Picture, TwoTone
from wopt.report.painters import Painter, packed, packed_pixels, unscored_colour

_WHOLE_SIDE, _SPOT_SIDE = 480, 112
_BAND_PIXELS = 2**19
_FEW_ERRORS = 0.01  # of the blocks


class Panels(NamedTuple):
    """RGB pictures of one size."""

    input: np.ndarray
    ideal: np.ndarray
    result: np.ndarray
    errors: np.ndarray


class Preview(NamedTuple):
    shape: tuple[int, int]
    whole: Panels
    spot: Box
    close_up: Panels | None  # None for a page that is small already
    kinds: dict[str, str]  # of error, with their colours
    has_unscored: bool


def preview(page: LabelledPage, scored: Bitmap, painter: Painter) -> Preview:
    step = ceil(max(scored.shape) / _WHOLE_SIDE)
    drawing = _Drawing(page, scored, painter)
    is_large = max(scored.shape) > 2 * _SPOT_SIDE
    whole, errors = drawing.of(Box(0, 0, *scored.shape), step, bold=is_large)
    spot = _worst_spot(errors, step, scored.shape)
    close_up = drawing.of(spot, 1)[0] if is_large else None
    return Preview(scored.shape, whole, spot, close_up, painter.kinds, scored.share() < 1)


class _Drawing:
    def __init__(self, page: LabelledPage, scored: Bitmap, painter: Painter) -> None:
        self.scored, self.painter = scored, painter
        self.input = page.example.input.picture
        self.has_white_ink = page.task.input.ink == "white"
        self._range = _range_of(self.input)
        self._unscored = packed([unscored_colour(page.task)])[0]

    def of(self, box: Box, step: int, bold: bool = False) -> tuple[Panels, np.ndarray]:
        """The panels, and the sum of the errors in each block. `bold` thickens errors that are few."""
        rows, bottom = step * ceil(_BAND_PIXELS / (box.width * step)), box.top + box.height
        bands = [
            self._band(Box(top, box.left, min(rows, bottom - top), box.width), step)
            for top in range(box.top, bottom, rows)
        ]
        source, ideal, result, sums, largest = map(np.concatenate, zip(*bands, strict=True))
        errors = sums.sum(axis=-1)
        if bold and (largest >= 1).mean() < _FEW_ERRORS:
            sums = _neighbourhoods(sums).sum(axis=(-2, -1))
            largest = _neighbourhoods(largest).max(axis=(-2, -1))
        return Panels(source, ideal, result, self._overlay(source, sums, largest)), errors

    def _band(self, box: Box, step: int) -> tuple[np.ndarray, ...]:
        checkpoint()
        ideal, result, errors = self.painter.paint(box)
        scored, unscored = part_of(self.scored, box).view(bool), self._unscored
        if isinstance(self.input, TwoTone):
            source = packed(["#000000", "#ffffff"]).take(part_of(self.input.bright, box))
        else:
            source = packed_pixels(part_of(self.input, box), *self._range)
        pictures = source, np.where(scored, ideal, unscored), np.where(scored, result, unscored)
        blocks = [_blocks(plane * scored, step) for plane in errors]
        sums = np.dstack([block.sum(axis=1, dtype=np.float32).sum(axis=2) for block in blocks])
        largest = np.max([block.max(axis=1).max(axis=2) for block in blocks], axis=0)
        return *(_shrunk(picture, step) for picture in pictures), sums, largest

    def _overlay(self, source: np.ndarray, sums: np.ndarray, largest: np.ndarray) -> np.ndarray:
        """Each block's main kind of error, over a faint input. Few levels keep the file small."""
        grey = source.mean(axis=2, keepdims=True) / 255
        backdrop = 255 - 9 * np.round(6 * (grey if self.has_white_ink else 1 - grey))
        colours = packed(list(self.painter.kinds.values())).view(np.uint8).reshape(-1, 4)[:, :3]
        strength = np.floor(4 * largest.astype(np.float32).clip(max=1))[..., None] / 4
        return (strength * colours[sums.argmax(axis=2)] + (1 - strength) * backdrop).astype(np.uint8)


def _range_of(picture: Picture) -> tuple[float, float]:
    if isinstance(picture, TwoTone) or picture.dtype == np.uint8:
        return 0, 255
    return float(picture.min()), float(picture.max())


def _blocks(plane: np.ndarray, step: int) -> np.ndarray:
    rows, columns = (min(step, side) for side in plane.shape)
    plane = np.pad(plane, [(0, -plane.shape[0] % rows), (0, -plane.shape[1] % columns)])
    return plane.reshape(len(plane) // rows, rows, -1, columns)


def _neighbourhoods(plane: np.ndarray) -> np.ndarray:
    padded = np.pad(plane, [(1, 1), (1, 1), (0, 0)][: plane.ndim])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))


def _shrunk(colours: np.ndarray, step: int) -> np.ndarray:
    image = Image.frombytes("RGBX", colours.shape[::-1], colours.tobytes())
    return np.asarray(image.reduce(step))[..., :3]


def _worst_spot(errors: np.ndarray, step: int, shape: tuple[int, int]) -> Box:
    """Weighing errors by their nearness to the spot's centre puts a lone one in the middle."""
    side = max(_SPOT_SIDE, step)
    down, across = (
        (1 - abs(np.subtract.outer(np.arange(count), np.arange(count))) * 2 * step / side).clip(min=0)
        for count in errors.shape
    )
    centre = np.unravel_index((down @ errors @ across).argmax(), errors.shape)
    top, left = (
        max(0, min(int(block) * step + (step - side) // 2, length - side))
        for block, length in zip(centre, shape, strict=True)
    )
    return Box(top, left, min(side, shape[0]), min(side, shape[1]))
