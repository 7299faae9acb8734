"""Worn copies of written pages: damage that any archive shows, and that a few training pages may lack."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from wopt.data.bitmap import Bitmap, Box
from wopt.data.examples import LabelledPage
from wopt.data.tiles import Page

SIDE = 360  # of a copy, at most
_STRIDE = 4

# From a piece's grey and its ink, the factors for its brightness. It may wipe out ink.
Damage = Callable[[np.ndarray, np.ndarray, Generator], np.ndarray]


def worn_copy(labelled: LabelledPage, kind: int, random: Generator) -> tuple[LabelledPage, Box] | None:
    """A piece of the page with one of `KINDS` of wear, and where it lay. None if a class is missing."""
    ideal, source = labelled.ideal, labelled.page.pixels
    assert isinstance(source, np.ndarray)
    paper_codes, ink_codes = (ideal.used[labelled.meanings == each] for each in labelled.task.target.values)
    codes = ideal.codes.unpack() if isinstance(ideal.codes, Bitmap) else ideal.codes
    # The copy is cut around ink, because the contrast of bare paper cannot be measured.
    spots = _STRIDE * np.argwhere(np.isin(codes[::_STRIDE, ::_STRIDE], ink_codes))
    if not len(paper_codes) or not len(spots):
        return None
    zooms, damage = KINDS[kind % len(KINDS)]
    zoom = random.uniform(*zooms)
    box = _box_around(random.choice(spots), round(SIDE / zoom), labelled.page.shape)
    size = max(1, round(box.width * zoom)), max(1, round(box.height * zoom))

    def zoomed(plane: np.ndarray) -> np.ndarray:
        how = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
        return cv2.resize(plane.astype(np.float32), size, interpolation=how)

    pixels = zoomed(source[box.slices])
    ink = (zoomed(np.isin(codes[box.slices], ink_codes)) > 0.5).view(np.uint8)
    wanted = Bitmap.where(zoomed(labelled.wanted.crop(box).unpack()), lambda share: share > 0.99)
    if damage:
        grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        factors = damage(np.maximum(grey, 1), ink, random)
        pixels *= factors if pixels.ndim == 2 else factors[..., np.newaxis]
    worn = copy(labelled)
    worn.page, worn.wanted = Page(pixels.round().clip(0, 255).astype(np.uint8), wanted), wanted
    worn.ideal = replace(ideal, codes=np.array([paper_codes[0], ink_codes[0]], np.uint16)[ink])
    return worn, box


def _box_around(centre: np.ndarray, side: int, shape: tuple[int, int]) -> Box:
    size = np.minimum(side, shape)
    top, left = (centre - size // 2).clip(0, shape - size).tolist()
    return Box(top, left - left % 8, *size.tolist())  # bitmaps are cut at whole bytes


def _clouds(shape: tuple[int, ...], size: float, random: Generator) -> np.ndarray:
    """Smooth noise, with a deviation of about 1, in blobs about `size` across."""
    coarse = random.standard_normal([int(side / size) + 3 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _near(ink: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(cv2.dilate(ink, np.ones((5, 5), np.uint8)).astype(np.float32), (0, 0), 1)


def _bare_paper(grey: np.ndarray, ink: np.ndarray) -> np.ndarray:
    weights = 1.001 - _near(ink)
    return cv2.blur(grey * weights, (41, 41)) / cv2.blur(weights, (41, 41))


def _show_through(grey: np.ndarray, ink: np.ndarray, random: Generator) -> np.ndarray:
    back = np.roll(np.minimum(grey / _bare_paper(grey, ink), 1)[:, ::-1], random.integers(10, 60), axis=0)
    strength = random.uniform(0.35, 0.7) * (1 + _clouds(ink.shape, 40, random) / 4).clip(0.2, 1.4)
    return cv2.GaussianBlur(back, (0, 0), random.uniform(0.6, 2)) ** strength


def _fading(grey: np.ndarray, ink: np.ndarray, random: Generator) -> np.ndarray:
    where = (0.5 + _clouds(ink.shape, random.uniform(40, 150), random)).clip(0, 1) * _near(ink)
    return 1 + (_bare_paper(grey, ink) / grey - 1) * where * random.uniform(0.5, 0.75)


def _stains(grey: np.ndarray, ink: np.ndarray, random: Generator) -> np.ndarray:
    wetness = sum(_clouds(ink.shape, size, random) * (size / 128) for size in (128, 25, 6)) - 0.3
    return 1 - random.uniform(0.2, 0.5) * np.clip(wetness / random.uniform(0.1, 0.8), 0, 1)


def _uneven_light(grey: np.ndarray, ink: np.ndarray, random: Generator) -> np.ndarray:
    return (0.6 + _clouds(ink.shape, 300, random) / 4).clip(0.25, 1)


def _dark_border(grey: np.ndarray, ink: np.ndarray, random: Generator) -> np.ndarray:
    """Along one side: the scanner's lid, and then the edges of other leaves."""
    factors, turns = np.ones_like(grey), int(random.integers(4))
    turned_factors, turned_grey, turned_ink = (np.rot90(each, turns) for each in (factors, grey, ink))
    depth = 1 + int(len(turned_ink) * random.uniform(0.05, 0.25))
    shades = (random.uniform(0.5, 0.9) + random.normal(0, 0.15, depth)).clip(0.1, 1)
    shades[: int(depth * random.uniform(0.4, 0.9))] = random.uniform(0.03, 0.35)
    shape = depth, turned_ink.shape[1]
    rows = (np.arange(depth)[:, np.newaxis] + 2 * _clouds(shape, 70, random)).clip(0, depth - 1)
    band = np.interp(rows, np.arange(depth), shades) * (1 + 0.08 * _clouds(shape, 9, random))
    band = cv2.GaussianBlur(band, (0, 0), random.uniform(0.6, 1.5)) + random.normal(0, 0.01, shape)
    turned_factors[:depth], turned_ink[:depth] = band * np.median(grey) / turned_grey[:depth], 0
    return factors


# The range of zooms, and the damage. One at a time: combined, they cost accuracy on sound pages.
KINDS: list[tuple[tuple[float, float], Damage | None]] = [
    ((0.5, 0.7), None),
    ((1.5, 2.5), None),
    *(((1, 1), damage) for damage in (_show_through, _fading, _stains, _uneven_light, _dark_border)),
]
