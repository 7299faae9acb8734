"""Telling an inverted page from one that is merely dark."""

import numpy as np

from wopt.data.bitmap import Bitmap

_BLOCK = 32


def is_plainly_inverted(ink: Bitmap, usual_share: float) -> bool:
    """Black borders and photographs add solid ink. Only inversion makes ink the majority amid the strokes."""
    return usual_share < 0.4 and ink.share() > 0.5 and _share_amid_strokes(ink) > 0.62


def _share_amid_strokes(ink: Bitmap) -> float:
    """The ink's share of the blocks that hold both tones."""
    counts, sizes = _block_counts(ink), _block_counts(Bitmap.full(ink.shape))
    mixed = (counts > 0.01 * sizes) & (counts < 0.99 * sizes)
    return counts[mixed].sum() / max(sizes[mixed].sum(), 1)


def _block_counts(bitmap: Bitmap) -> np.ndarray:
    height, row_bytes = bitmap.rows.shape
    strips = np.add.reduceat(np.bitwise_count(bitmap.rows), range(0, height, _BLOCK), dtype=np.uint16)
    return np.add.reduceat(strips, range(0, row_bytes, _BLOCK // 8), axis=1)
