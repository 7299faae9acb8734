"""Measuring the few things about a set that its plan depends on."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from wopt.data.bitmap import Bitmap, as_array
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.parts import Part
from wopt.data.pixels import CHANNELS
from wopt.features.bit_planes import MAX_UNIT

Result = TypeVar("Result")

_CONTRAST_MEASURES = ("details", "strokes")
_THIN = 12  # pixels across a stroke
_PROBED_PAGES = 8
_CONTRAST_PAGES = 16  # fewer often choose the wrong measure of contrast


class Strokes(NamedTuple):
    """How the positive class stands out in grey or colour pages."""

    channel: str = "grey"
    is_dark: bool = True
    contrast_by: str = "details"
    gap: float = 0  # between the classes' local contrasts, in standard deviations
    width: float = 0

    @property
    def are_thin(self) -> bool:
        """Whether the class is made of strokes at all, and not of regions."""
        return self.gap >= 1 and self.width < _THIN


class _PageContrasts(NamedTuple):
    """The lists have an entry for each channel."""

    depths: list[float]  # of the strokes
    gaps: list[float]
    spreads: list[list[float]]  # by each measure of contrast
    width: float


def task_on_ink(dataset: Dataset) -> Task | None:
    """The task of classifying just the ink, if the ideals are one value on all the paper."""
    task = dataset.task
    if task.input.kind != "binary" or not task.target.values or task.target.ignore is not None:
        return None

    def values(page: LabelledPage) -> list[set[float]]:
        parts = _ink(page) & page.scored, ~_ink(page)
        return [set(page.meanings[page.ideal.counts(part) > 0].tolist()) for part in parts]

    def find() -> Task | None:
        by_page = dataset.map(task, values, "Planning")
        on_ink, on_paper = (set().union(*each) for each in zip(*by_page, strict=True))
        if len(on_paper) == 1 and len(on_ink) > 1:
            return replace(task, ink_only=True, outside=on_paper.pop())
        return None

    return task if task.ink_only else dataset.memo.get("on ink", find)


def stroke_unit(dataset: Dataset) -> int:
    """The power of two that is nearest to the width of the ink's strokes."""
    widths = [width for width in _probe(dataset, lambda page: _width(_ink(page))) if width]
    return min(MAX_UNIT, 2 ** max(0, round(math.log2(np.median(widths or [1])))))


def strokes_of(dataset: Dataset) -> Strokes:
    kind = dataset.task.input
    if len(dataset.task.target.values) != 2:
        return Strokes()
    if not (pages := [page for page in _probe(dataset, _contrasts, _CONTRAST_PAGES) if page]):
        return Strokes()
    depths, gaps, spreads, widths = map(np.array, zip(*pages, strict=True))
    gap = gaps.mean(axis=0)
    best = 0 if kind.saw_grey else int(np.abs(gap).argmax())
    # Take the measure of contrast that follows the strokes' true depth more closely from page to page.
    scatter = np.log(spreads[:, best] / (depths[:, [best]] + 1e-12)).std(axis=0)
    return Strokes(
        channel=list(CHANNELS)[best],
        is_dark=bool(gap[best] <= 0),
        contrast_by=_CONTRAST_MEASURES[int(scatter.argmin())],
        gap=abs(float(gap[best])),
        width=float(np.median(widths)),
    )


def _probe(
    dataset: Dataset, measure: Callable[[LabelledPage], Result], pages: int = _PROBED_PAGES
) -> list[Result]:
    numbers = np.unique(np.linspace(0, len(dataset) - 1, pages).round().astype(int)).tolist()

    def on_some(page: LabelledPage) -> list[Result]:
        return [measure(page)] if page.number[1] < pages else []

    by_page = Part(dataset, numbers).map(dataset.task, on_some, "Planning")
    return [result for results in by_page for result in results]


def _ink(page: LabelledPage) -> Bitmap:
    assert isinstance(page.page.pixels, Bitmap)
    return page.page.pixels


def _width(shapes: Bitmap) -> float:
    """Twice the area over the outline."""
    rows, words = shapes.rows, shapes.words
    beside = words[:-1] >> np.uint64(1) | words[1:] << np.uint64(63)
    edges = rows[1:] ^ rows[:-1], words[:-1] ^ beside
    outline = sum(int(np.bitwise_count(each).sum()) for each in edges)
    return 2 * shapes.count() / outline if outline else 0


def _contrasts(page: LabelledPage) -> _PageContrasts | None:
    """None for a page with too little of either class."""
    import cv2

    from wopt.filters.contrast import measure_contrast, sparse_grid

    pixels, ideal = page.page.pixels, page.ideal
    assert isinstance(pixels, np.ndarray)
    codes = as_array(ideal.codes)
    is_positive = ideal.by_code(page.meanings == page.task.target.values[1])
    # The edge of a mask is often the edge of a dark surround.
    inside = cv2.erode(sparse_grid(page.page.inside.unpack()), np.ones((9, 9), np.uint8)) > 0
    labelled = inside & (sparse_grid(page.wanted.unpack()) > 0)
    positive = is_positive[sparse_grid(codes)]
    on_strokes, off_strokes = labelled & positive, labelled & ~positive
    if min(np.count_nonzero(on_strokes), np.count_nonzero(off_strokes)) < 5:
        return None
    grid = sparse_grid(pixels).astype(np.float32)
    mixes = [CHANNELS["grey"]] if page.task.input.saw_grey else CHANNELS.values()
    channels = [grid] if grid.ndim == 2 else [cv2.transform(grid, np.array([m], np.float32)) for m in mixes]
    details = [channel - cv2.blur(channel, (9, 9)) for channel in channels]
    steps = [float(each[on_strokes].mean() - each[off_strokes].mean()) for each in details]
    gaps = [step / (float(each[inside].std()) + 1e-12) for step, each in zip(steps, details, strict=True)]
    # Depth is taken from the other class alone, or thick strokes would seem shallow.
    ground = ~positive + np.float32(1e-3)
    offsets = [
        channel - cv2.blur(channel * ground, (9, 9)) / cv2.blur(ground, (9, 9)) for channel in channels
    ]
    depths = [float(np.quantile(np.abs(each[on_strokes]), 0.75)) for each in offsets]
    spreads = [[measure_contrast(channel, by).spread for by in _CONTRAST_MEASURES] for channel in channels]
    return _PageContrasts(depths, gaps, spreads, _width(Bitmap.where(codes, is_positive.take) & page.wanted))
