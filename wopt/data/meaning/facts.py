"""What a survey keeps of each page, so that the pages themselves need not stay in memory."""

from dataclasses import dataclass

import numpy as np

from wopt.data.bitmap import Bitmap
from wopt.data.examples import ExamplePage
from wopt.data.meaning.fringes import Look, judge
from wopt.data.meaning.inputs import binarized, describe
from wopt.data.meaning.masks import Mask, Special
from wopt.data.meaning.polarity import lean
from wopt.data.meaning.reading import Ink, Reading
from wopt.data.meaning.two_tone import Picture, TwoTone
from wopt.data.meaning.values import COLOUR, parse_ignored

_KEPT_SHADES = 300  # enough to see that they are no classes


@dataclass(frozen=True)
class InputFacts:
    name: str
    shape: tuple[int, int]
    digest: int
    description: str
    is_colour: bool
    depth: str
    low: float
    high: float
    bright_share: float | None  # None unless it is binary
    lean: float  # 0 if it is binary
    mask_is_input: bool
    mask_within: set[Ink]  # the tones that hold the whole mask


@dataclass(frozen=True)
class IdealFacts:
    name: str
    depth: str
    look: Look
    resembles_input: bool
    values: np.ndarray
    is_white: np.ndarray | None
    totals: np.ndarray
    masked: np.ndarray  # for a mask equal to its input, the counts on white
    masked_pixels: int
    highest: float


@dataclass(frozen=True)
class PageFacts:
    example: int
    input: InputFacts
    ideal: IdealFacts

    def inside(self, ink: Ink | None) -> np.ndarray:
        """How many masked pixels have each value."""
        ideal = self.ideal
        return ideal.totals - ideal.masked if self.input.mask_is_input and ink == "black" else ideal.masked

    def masked_pixels(self, ink: Ink | None) -> int:
        height, width = self.input.shape
        is_flipped = self.input.mask_is_input and ink == "black"
        return height * width - self.ideal.masked_pixels if is_flipped else self.ideal.masked_pixels


def facts_of(page: ExamplePage, reading: Reading, palette: tuple[float, ...]) -> PageFacts:
    picture, mask = binarized(page.input.picture, reading.binarize), page.input.mask
    region = mask if isinstance(mask, Bitmap) else Bitmap.full(picture.shape)
    if mask is Special.INK and isinstance(picture, TwoTone):
        region = picture.bright
    return PageFacts(
        page.number[0], _input_facts(page, picture), _ideal_facts(page, region, reading, palette)
    )


def _input_facts(page: ExamplePage, picture: Picture) -> InputFacts:
    mask = page.input.mask
    if isinstance(picture, TwoTone):
        samples, is_colour = picture.tones, picture.tones.ndim == 2
    else:
        samples, is_colour = picture, picture.ndim == 3
    return InputFacts(
        name=page.input.name,
        shape=(picture.shape[0], picture.shape[1]),
        digest=page.input.digest,
        description=describe(picture),
        is_colour=is_colour,
        depth=samples.dtype.name,
        low=float(samples.min()),
        high=float(samples.max()),
        bright_share=picture.bright.share() if isinstance(picture, TwoTone) else None,
        lean=0 if isinstance(picture, TwoTone) else lean(picture),
        mask_is_input=mask is Special.INK,
        mask_within=_tones_that_hold(mask, picture),
    )


def _tones_that_hold(mask: Mask, picture: Picture) -> set[Ink]:
    if mask is Special.INK:
        return {"black", "white"}
    if mask is None or not isinstance(picture, TwoTone):
        return set()
    on_white = (mask & picture.bright).count()
    pixels_outside: dict[Ink, int] = {"black": on_white, "white": mask.count() - on_white}
    return {tone for tone, count in pixels_outside.items() if not count}


def _ideal_facts(
    page: ExamplePage, region: Bitmap, reading: Reading, palette: tuple[float, ...]
) -> IdealFacts:
    ideal, named = page.ideal, reading.ignore
    ignore = None if named is None else parse_ignored(named, ideal.depth, ideal.values, palette)
    look, is_white = judge(ideal, ideal.values != ignore)
    kept = np.sort(np.argsort(ideal.totals)[-_KEPT_SHADES:]) if look is Look.SHADES else slice(None)
    return IdealFacts(
        name=page.ideal_name,
        depth=ideal.depth,
        look=look,
        resembles_input=_resembles_input(page, look),
        values=ideal.values[kept],
        is_white=is_white,
        totals=ideal.totals[kept],
        masked=ideal.counts(region)[kept],
        masked_pixels=region.count(),
        highest=float(ideal.values.max()),
    )


def _resembles_input(page: ExamplePage, look: Look) -> bool:
    """Whether the ideal is a cleaned copy of a grey input, even one of flat patches or of smooth text."""
    picture, ideal = page.input.picture, page.ideal
    if isinstance(picture, TwoTone) or isinstance(ideal.codes, Bitmap):
        return False
    if picture.ndim == 3 or ideal.values.max() >= COLOUR:
        return False
    step = max(picture.shape) // 128 + 1
    shades = ideal.by_code(ideal.values)[ideal.codes[::step, ::step]]
    noise = picture[::step, ::step] - shades
    if not 0 < np.abs(noise).mean() < 0.7 * shades.std():
        return False
    if look is not Look.FRINGED_BLACK_AND_WHITE:
        return True
    # A scan resembles its blurred labels too, but its ink and paper are not black and white.
    span = np.ptp(shades)
    is_black, is_white = shades < shades.min() + span / 4, shades > shades.max() - span / 4
    has_mid_tones = (~is_black & ~is_white).sum() > 0.05 * min(is_black.sum(), is_white.sum())
    return has_mid_tones and all(abs(noise[part].mean()) < 0.1 * span for part in (is_black, is_white))
