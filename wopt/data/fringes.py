"""Telling labels from shades of grey, and from labels that JPEG or resampling has blurred."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.ideals import Ideal
from wopt.data.values import COLOUR, as_colours

FEW_VALUES = 8  # so few are always taken for labels


class Look(Enum):
    LABELS = auto()
    FRINGED_BLACK_AND_WHITE = auto()
    FRINGED_LABELS = auto()
    SHADES = auto()


class Verdict(NamedTuple):
    look: Look
    is_white: np.ndarray | None  # for each value, if the image can be read as black and white


def judge(ideal: Ideal, counted: np.ndarray) -> Verdict:
    """`counted` leaves out the value to ignore."""
    if not counted.any():
        return Verdict(Look.LABELS, np.zeros(len(counted), bool))
    darkest, lightest = _channel_ranges(ideal.values, counted)
    is_white = darkest + lightest > 1
    is_extreme = (lightest < 0.25) | (darkest > 0.75)
    if counted.sum() <= FEW_VALUES:
        is_pair = counted.sum() != 2 or is_white[counted].sum() == 1
        return Verdict(Look.LABELS, is_white if is_extreme[counted].all() and is_pair else None)

    totals, interiors = ideal.totals * counted, ideal.counts(_interior(ideal.codes)) * counted
    is_solid = interiors > 0.1 * totals
    thin_values = (counted & ~is_solid).sum()
    if thin_values <= max(2, counted.sum() // 4):
        return Verdict(Look.LABELS, None)
    black, white, middle = (
        totals[part].sum() for part in (is_extreme & ~is_white, is_extreme & is_white, ~is_extreme)
    )
    has_both_ends = lightest[counted].min() < 0.07 and darkest[counted].max() > 0.93
    is_thin_between = interiors[~is_extreme].sum() <= 0.1 * middle and middle <= 0.3 * totals.sum()
    if is_thin_between and (middle == 0 or (has_both_ends and middle <= 2 * min(black, white))):
        return Verdict(Look.FRINGED_BLACK_AND_WHITE, is_white)
    foreground = np.arange(len(totals)) != totals.argmax()
    is_smooth = thin_values >= 32 and totals[is_solid & foreground].sum() < 0.3 * totals[foreground].sum()
    is_grey = ideal.values[counted].max() < COLOUR
    return Verdict(Look.SHADES if is_smooth and is_grey else Look.FRINGED_LABELS, None)


def _channel_ranges(values: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's lowest and highest channel, with white as 1. Negative values count as mid-tones."""
    colours = as_colours(values)
    highest = colours[counted].max()
    white = next((level for level in (1, 255, 4095) if highest <= level), max(highest, 65535))
    colours = np.where(colours < 0, 0.5, colours / white)
    return colours.min(axis=1), colours.max(axis=1)


def _interior(codes: Bitmap | np.ndarray) -> Bitmap:
    """The pixels that equal their four neighbours."""
    assert isinstance(codes, np.ndarray)
    across, down = codes[:, 1:] == codes[:, :-1], codes[1:] == codes[:-1]
    flat = np.ones(codes.shape, bool)
    flat[:, 1:] &= across
    flat[:, :-1] &= across
    flat[1:] &= down
    flat[:-1] &= down
    return Bitmap.where(flat)
