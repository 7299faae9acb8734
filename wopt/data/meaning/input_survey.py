"""Deciding, once for a whole set, what kind of image its inputs are, and which tone is their ink."""

import logging
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from wopt.data.meaning.facts import InputFacts, PageFacts
from wopt.data.meaning.inputs import Depth, InputKind, deepest
from wopt.data.meaning.masks import no_ink
from wopt.data.meaning.polarity import common_ink, opposite
from wopt.data.meaning.reading import Ink, Reading

log = logging.getLogger(__name__)


def input_kind(pages: Sequence[PageFacts], reading: Reading) -> InputKind:
    inputs = [page.input for page in pages]
    shaded = [facts for facts in inputs if facts.bright_share is None]
    return _shaded_kind(inputs, shaded, reading) if shaded else _binary_kind(pages, reading)


def _binary_kind(pages: Sequence[PageFacts], reading: Reading) -> InputKind:
    inputs = [page.input for page in pages]
    depth = deepest([inputs[0].depth])
    low, high = _range_at(depth, inputs)
    white_shares = [facts.bright_share or 0 for facts in inputs]
    ink = reading.ink or _ink(pages, sum(white_shares) / len(pages))
    ink_shares = [share if ink == "white" else 1 - share for share in white_shares]
    usual = median_low([share for share in ink_shares if share] or [0])
    return InputKind(
        kind="binary", depth=depth, low=low, high=high, ink=ink, ink_share=usual, binarize=reading.binarize
    )


def _ink(pages: Sequence[PageFacts], white_share: float) -> Ink:
    """The rarer tone, unless masks equal to the inputs show that the ideals vary only on the other."""

    def ideals_vary_on(tone: Ink) -> bool:
        return any(np.count_nonzero(page.inside(tone)) > 1 for page in pages)

    rarer: Ink = "white" if white_share <= 0.5 else "black"
    masks_are_inputs = all(page.input.mask_is_input for page in pages)
    if masks_are_inputs and not ideals_vary_on(rarer) and ideals_vary_on(opposite(rarer)):
        return opposite(rarer)
    return rarer


def _shaded_kind(inputs: list[InputFacts], shaded: list[InputFacts], reading: Reading) -> InputKind:
    """`shaded` are those of the inputs that are not binary."""
    for facts in inputs:
        if facts.mask_is_input:
            raise no_ink(facts.name)
    if 2 * len(shaded) < len(inputs):
        log.warning(
            "%s: is %s, so the binary inputs are read as such too. For a binary model, give --binarize.",
            *(shaded[0].name, shaded[0].description),
        )
    depth = deepest(facts.depth for facts in shaded)
    low, high = (0, 255) if depth == "uint8" else _range_at(depth, shaded)
    ink = reading.ink or common_ink([facts.lean for facts in shaded])
    if not any(facts.is_colour for facts in inputs):
        return InputKind(kind="grey", depth=depth, low=low, high=high, ink=ink)
    saw_grey = not all(facts.is_colour for facts in inputs)
    return InputKind(kind="colour", depth=depth, low=low, high=high, ink=ink, saw_grey=saw_grey)


def _range_at(depth: Depth, inputs: list[InputFacts]) -> tuple[float, float]:
    at_depth = [facts for facts in inputs if facts.depth == depth]
    return min(facts.low for facts in at_depth), max(facts.high for facts in at_depth)
