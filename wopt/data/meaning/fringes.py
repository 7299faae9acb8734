"""Telling labels from shades of grey, and from labels that JPEG or resampling has blurred."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.limits import MAX_CLASSES
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.ideals import Ideal
from wopt.data.meaning.values import COLOUR, as_colours, value_names

FEW_VALUES = 8  # so few are labels, unless they are black, white and a fringe
_VALUES_AFTER_HALVING = 5  # a black and white image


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
    has_both_ends = lightest[counted].min() < 0.07 and darkest[counted].max() > 0.93
    is_few = counted.sum() <= FEW_VALUES
    if is_few and not (has_both_ends and counted.sum() >= _VALUES_AFTER_HALVING):
        is_pair = counted.sum() != 2 or is_white[counted].sum() == 1
        return Verdict(Look.LABELS, is_white if is_extreme[counted].all() and is_pair else None)

    totals, interiors = ideal.totals * counted, ideal.counts(_interior(ideal.codes)) * counted
    is_solid = interiors > 0.1 * totals
    is_thin = counted & ~is_solid
    if is_thin.sum() <= max(2, counted.sum() // 4):
        return Verdict(Look.LABELS, None)
    if counted.sum() <= MAX_CLASSES and _are_unrelated(ideal, is_thin, totals):
        return Verdict(Look.LABELS, None)
    middle = totals[~is_extreme].sum()
    is_narrow = middle <= 0.3 * totals.sum() and is_extreme[is_solid].all()
    if has_both_ends and is_narrow and (not middle or _lie_on_edges(ideal, counted & ~is_extreme)):
        return Verdict(Look.FRINGED_BLACK_AND_WHITE, is_white)
    if is_few:
        return Verdict(Look.LABELS, None)
    foreground = np.arange(len(totals)) != totals.argmax()
    is_smooth = is_thin.sum() >= 32 and totals[is_solid & foreground].sum() < 0.3 * totals[foreground].sum()
    is_grey = ideal.values[counted].max() < COLOUR
    is_patchy = interiors.sum() > 0.15 * totals.sum() and _peaks(ideal.values, totals) >= 3
    is_shaded = is_smooth and is_grey and not is_patchy
    return Verdict(Look.SHADES if is_shaded else Look.FRINGED_LABELS, None)


def not_flat(name: str, values: np.ndarray, totals: np.ndarray) -> WoptError:
    otherwise = "learn shades of grey with --ideals grey"
    if values.max() >= COLOUR:
        otherwise = "if the ideals are colour photographs, train a model for each channel"
    return WoptError(
        f"{name}: expected flat labels, found {len(values)} values or more, many of them only in fringes, "
        f"as JPEG or resampling leaves. The commonest: {value_names(values[np.argsort(-totals)], 8)}. "
        f"Name the true classes with --classes A,B,C, take every value as one with --ideals classes, "
        f"or {otherwise}."
    )


def _peaks(values: np.ndarray, totals: np.ndarray) -> int:
    """How many sharp peaks the histogram has. JPEG leaves one at each class."""
    bins = np.pad(np.histogram(values, 32, weights=totals)[0], 4)
    spans = np.lib.stride_tricks.sliding_window_view(bins, 9)
    floors = np.maximum(spans[:, :4].min(axis=1), spans[:, 5:].min(axis=1))
    return int(((spans.argmax(axis=1) == 4) & (spans[:, 4] > 3 * floors + 0.0005 * totals.sum())).sum())


def _are_unrelated(ideal: Ideal, chosen: np.ndarray, totals: np.ndarray) -> bool:
    """Labels of thin strokes or of single pixels jump. Fringes and shades form ramps or change gently."""
    steps, span = _steps_around(ideal, chosen)
    above, left, right, below = steps[1::2]
    on_ramps = (above * below < 0) | (left * right < 0)
    jumps = np.abs(steps[steps != 0])
    if on_ramps.mean() < 0.15:
        gentle = max(0.04 * span, float(ideal.depth != "float32"))
        return bool((jumps <= gentle).sum() < 0.4 * len(jumps))
    return bool(np.abs(steps[1::2]).mean() > 0.25 * span and totals.max() < 0.2 * totals.sum())


def _lie_on_edges(ideal: Ideal, chosen: np.ndarray) -> bool:
    """A fringe has a lighter pixel at one side and a darker one at the other. A grey class seldom has."""
    steps, span = _steps_around(ideal, chosen)
    return bool(((steps.max(axis=0) > 0.15 * span) & (steps.min(axis=0) < -0.15 * span)).mean() > 0.35)


def _steps_around(ideal: Ideal, chosen: np.ndarray) -> tuple[np.ndarray, float]:
    """(9, n) changes of brightness over the 3x3 around some pixels of these values, and the whole range."""
    assert isinstance(ideal.codes, np.ndarray)
    codes, brightness = ideal.codes, as_colours(ideal.values).mean(axis=1)
    places = np.flatnonzero(ideal.by_code(chosen)[codes])
    rows, columns = np.divmod(places[:: len(places) // 10_000 + 1], codes.shape[1])
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    around = codes[(rows + down).clip(0, codes.shape[0] - 1), (columns + across).clip(0, codes.shape[1] - 1)]
    levels = ideal.by_code(brightness)[around]
    return levels - levels[4], float(np.ptp(brightness))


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
