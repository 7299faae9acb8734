"""The colours of a page's ideal, result and errors, for classes and for shades."""

import colorsys
from typing import NamedTuple, Protocol

import numpy as np

from wopt.data.bitmap import Box, part_of
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import COLOUR, value_name
from wopt.report.figures import BLUE, ORANGE

_STRAY = "#ff00ff"
# Okabe and Ito's eight, then four of Paul Tol's.
_DISTINCT = ["#000000", "#e69f00", "#56b4e9", "#009e73", "#f0e442", BLUE, ORANGE, "#cc79a7"]
_DISTINCT += ["#332288", "#999933", "#882255", "#ffffff"]


class Painted(NamedTuple):
    ideal: np.ndarray  # of `packed` colours
    result: np.ndarray
    errors: list[np.ndarray]  # for each kind, its size at each pixel; 1 or more shows in full colour


class Painter(Protocol):
    kinds: dict[str, str]  # of error, with their colours

    def paint(self, box: Box) -> Painted: ...


class ClassPainter:
    def __init__(
        self, page: LabelledPage, result: np.ndarray, values: np.ndarray, positive: float | None
    ) -> None:
        """`result` holds indices into `values`."""
        self.codes, self.result = page.ideal.codes, result
        colours = class_colours(page.task)
        ideals = page.ideal.by_code(page.meanings)
        self._colours = [
            packed([colour_of(value, colours) for value in side.tolist()]) for side in (ideals, values)
        ]
        # Small whole numbers are quicker to compare than the values themselves.
        distinct, ranks = np.unique(np.concatenate([ideals, values]), return_inverse=True)
        self._ranks = np.split(ranks.astype(np.min_scalar_type(len(distinct))), [len(ideals)])
        self._positive = None if positive is None else [*distinct.tolist(), positive].index(positive)
        self.kinds = {"wrong class": ORANGE}
        if positive is not None:
            self.kinds = {"false positive": ORANGE, "false negative": BLUE}
            if len(distinct) > 2:
                self.kinds["other error"] = "#000000"

    def paint(self, box: Box) -> Painted:
        sides = part_of(self.codes, box), self.result[box.slices]
        ideal, result = (ranks.take(side) for ranks, side in zip(self._ranks, sides, strict=True))
        wrong = ideal != result
        errors = [wrong]
        if self._positive is not None:
            false, missed = wrong & (result == self._positive), wrong & (ideal == self._positive)
            errors = [false, missed, wrong ^ false ^ missed][: len(self.kinds)]
        return Painted(self._colours[0].take(sides[0]), self._colours[1].take(sides[1]), errors)


class ShadePainter:
    def __init__(self, page: LabelledPage, result: np.ndarray, mean_error: float) -> None:
        self.ideal, self.result = page.ideal, result
        values = self.ideal.values
        self._range = (0, 255) if page.task.target.depth == "uint8" else (values.min(), values.max())
        self._shade_of_code = self.ideal.by_code(values.astype(np.float32))
        self._full = 6 * mean_error  # the error that shows in full colour
        by = f"by {self._full:.3g} or more"
        self.kinds = {f"too bright {by}": ORANGE, f"too dark {by}": BLUE}

    def paint(self, box: Box) -> Painted:
        ideal, result = self._shade_of_code.take(part_of(self.ideal.codes, box)), self.result[box.slices]
        excess = (result - ideal) / self._full
        errors = [excess.clip(min=0), (-excess).clip(min=0)]
        return Painted(packed_pixels(ideal, *self._range), packed_pixels(result, *self._range), errors)


def class_colours(task: Task) -> dict[float, str]:
    """Classes keep their own colours. Grey levels, which may be 0, 1 and 2, get ones that differ."""
    values = sorted(task.target.values)
    if task.has_colours:
        return {v: value_name(v) if v >= COLOUR else "#" + f"{int(v) % 256:02x}" * 3 for v in values}
    if len(values) == 2:
        return dict(zip(values, ("#000000", "#ffffff"), strict=True))
    return {value: _distinct_colour(index) for index, value in enumerate(values)}


def unscored_colour(task: Task) -> str:
    """Black and white both show on the darker grey, and colours on the paler."""
    return "#dde2e7" if task.target.outputs > 2 else "#8b97a3"


def colour_of(value: float, colours: dict[float, str]) -> str:
    return colours.get(value) or (value_name(value) if value >= COLOUR else _STRAY)


def _distinct_colour(index: int) -> str:
    if index < len(_DISTINCT):
        return _DISTINCT[index]
    channels = colorsys.hls_to_rgb(index * 0.618034 % 1, 0.3 + 0.2 * (index % 3), 0.7)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def packed(colours: list[str]) -> np.ndarray:
    """Red, green, blue and a spare byte in one uint32, so that a pixel is painted in one look-up."""
    return np.frombuffer(b"".join(bytes.fromhex(colour[1:]) + b"\xff" for colour in colours), np.uint32)


def packed_pixels(pixels: np.ndarray, low: float, high: float) -> np.ndarray:
    """Grey or colour pixels as `packed` colours, from black at `low` to white at `high`."""
    if pixels.dtype != np.uint8 or (low, high) != (0, 255):
        pixels = ((pixels - np.float32(low)) * np.float32(255 / (high - low or 1))).clip(0, 255).round()
    colours = np.empty((*pixels.shape[:2], 4), np.uint8)
    colours[..., :3], colours[..., 3] = np.atleast_3d(pixels), 255
    return colours.view(np.uint32)[..., 0]
