"""Telling an inverted page from one that is merely dark."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.meaning.reading import Ink

_BLOCK = 32
_FEWEST_PIXELS = 256  # a smaller page may be mostly ink by chance
_PROBES = 12  # blocks down and across a grey page
_PLAIN_LEAN, _USUAL_LEAN = 0.4, 0.6


def opposite(ink: Ink | None) -> Ink:
    return "black" if ink == "white" else "white"


def is_plainly_inverted(ink: Bitmap, usual_share: float) -> bool:
    """Black borders and photographs add solid ink. Only inversion makes ink the majority amid the strokes."""
    if usual_share >= 0.4 or math.prod(ink.shape) < _FEWEST_PIXELS or (share := ink.share()) <= 0.5:
        return False
    mirrors_training = 1 - share < 1.5 * usual_share
    return _share_amid_strokes(ink) > (0.58 if mirrors_training else 0.68)


def lean(pixels: np.ndarray) -> float:
    """The skew of small blocks: -1 for dark strokes on any paper, 1 for light ones, 0 for neither."""
    if min(pixels.shape[:2]) < 2 * _BLOCK:
        return 0
    tops, lefts = (np.linspace(0, n - _BLOCK, min(_PROBES, n // _BLOCK), dtype=int) for n in pixels.shape[:2])
    grey = pixels if pixels.ndim == 2 else pixels[..., 1]
    blocks = np.lib.stride_tricks.sliding_window_view(grey, (_BLOCK, _BLOCK))[tops[:, None], lefts]
    blocks = blocks.reshape(-1, _BLOCK**2).astype(float)
    blocks -= blocks.mean(axis=1, keepdims=True)
    squares = np.square(blocks)
    contrast = np.sqrt(squares.mean(axis=1)) + 1e-30
    skew = np.vecdot(squares, blocks) / (_BLOCK**2 * contrast**3)
    return float(np.average(skew.clip(-1, 1), weights=contrast))


def plain_ink(page_lean: float) -> Ink | None:
    return None if abs(page_lean) < _PLAIN_LEAN else "white" if page_lean > 0 else "black"


def common_ink(leans: Sequence[float]) -> Ink | None:
    """The ink of grey pages that all look like strokes on paper. Most photographs have none."""
    ink = plain_ink(usual := median(leans))
    return ink if abs(usual) > _USUAL_LEAN and opposite(ink) not in map(plain_ink, leans) else None


def _share_amid_strokes(ink: Bitmap) -> float:
    """The ink's share of the blocks that hold both tones."""
    counts, sizes = _block_counts(ink), _block_counts(Bitmap.full(ink.shape))
    mixed = (counts > 0.01 * sizes) & (counts < 0.99 * sizes)
    return counts[mixed].sum() / max(sizes[mixed].sum(), 1)


def _block_counts(bitmap: Bitmap) -> np.ndarray:
    height, row_bytes = bitmap.rows.shape
    strips = np.add.reduceat(np.bitwise_count(bitmap.rows), range(0, height, _BLOCK), dtype=np.uint16)
    return np.add.reduceat(strips, range(0, row_bytes, _BLOCK // 8), axis=1)
