"""The probability above which a pixel is of the positive one of two classes."""

import math
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta

Threshold = Annotated[float, Meta(gt=0, lt=1)]


def best_threshold(f1_with: Callable[[float], float | None]) -> float:
    """For a rare positive class, from the held-out F1 with a shift of the log-odds.

    For calibrated scores, half the F1 is the threshold that gives the best F1.
    """
    if not (f1 := f1_with(0)):
        return 0.5
    lower = round(max(f1 / 2, 0.25), 3)
    return lower if (f1_with(shift_for(lower)) or 0) > f1 else 0.5


def shift_for(threshold: float) -> float:
    """What to add to the log-odds, so that 0 is the threshold."""
    return math.log((1 - threshold) / threshold)
