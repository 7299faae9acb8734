"""Measuring the few things about a set that its plan depends on."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from wopt.data.bitmap import Bitmap
from wopt.data.dataset import Dataset
from wopt.data.examples import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.parts import Part
from wopt.data.pixels import CHANNELS
from wopt.features.bit_planes import MAX_UNIT

Result = TypeVar("Result")

_CONTRAST_MEASURES = ("details", "strokes")
_PROBED_PAGES = 8
_CONTRAST_PAGES = 16  # fewer often choose the wrong measure of contrast


class Strokes(NamedTuple):
    """How the positive class stands out in grey or colour pages."""

    channel: str = "grey"
    is_dark: bool = True
    contrast_by: str = "details"
    gap: float = 0  # between the classes' local contrasts, in standard deviations
    width: float = 0


def task_on_ink(dataset: Dataset) -> Task | None:
    """The task of classifying just the ink, if the ideals are one value on all the paper."""
    task = dataset.task
    if task.input.kind != "binary" or not task.target.values or task.target.ignore is not None:
        return None

    def values(page: LabelledPage) -> tuple[set[float], set[float]]:
        ink = page.page.pixels
        assert isinstance(ink, Bitmap)
        on_ink, on_paper = (
            set(page.meanings[page.ideal.counts(part) > 0].tolist()) for part in (ink & page.scored, ~ink)
        )
        return on_ink, on_paper

    def find() -> Task | None:
        on_ink, on_paper = (
            set().union(*each) for each in zip(*dataset.map(task, values, "Planning"), strict=True)
        )
        return (
            replace(task, ink_only=True, outside=on_paper.pop()) if len(on_paper) == 1 < len(on_ink) else None
        )

    return task if task.ink_only else dataset.memo.get("on ink", find)


def stroke_unit(dataset: Dataset) -> int:
    """The power of two that is nearest to the width of the ink's strokes."""
    widths = [width for width in _probe(dataset, lambda page: _width(page.page.pixels)) if width]  # type: ignore[arg-type]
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
    by = _CONTRAST_MEASURES[int(scatter.argmin())]
    return Strokes(
        list(CHANNELS)[best], bool(gap[best] <= 0), by, abs(float(gap[best])), float(np.median(widths))
    )


def _probe(
    dataset: Dataset, measure: Callable[[LabelledPage], Result], pages: int = _PROBED_PAGES
) -> list[Result]:
    numbers = np.unique(np.linspace(0, len(dataset) - 1, pages).round().astype(int)).tolist()

    def on_some(page: LabelledPage) -> list[Result]:
        return [measure(page)] if page.number[1] < pages else []

    return [
        result
        for results in Part(dataset, numbers).map(dataset.task, on_some, "Planning")
        for result in results
    ]


def _width(shapes: Bitmap) -> float:
    """Twice the area over the outline."""
    rows, words = shapes.rows, shapes.words
    beside = words[:-1] >> np.uint64(1) | words[1:] << np.uint64(63)
    outline = int(np.bitwise_count(rows[1:] ^ rows[:-1]).sum()) + int(
        np.bitwise_count(words[:-1] ^ beside).sum()
    )
    return 2 * shapes.count() / outline if outline else 0


def _contrasts(page: LabelledPage) -> tuple[list[float], list[float], list[list[float]], float] | None:
    """For each channel: the strokes' depth, the classes' gap and both contrasts. Then the width."""
    import cv2

    from wopt.filters.contrast import measure_contrast, sparse_grid

    pixels, ideal = page.page.pixels, page.ideal
    assert isinstance(pixels, np.ndarray)
    codes = ideal.codes.unpack() if isinstance(ideal.codes, Bitmap) else ideal.codes
    is_positive = ideal.by_code(page.meanings == page.task.target.values[1])
    # The edge of a mask is often the edge of a dark surround.
    inside = cv2.erode(sparse_grid(page.page.inside.unpack()), np.ones((9, 9), np.uint8)) > 0
    labelled, positive = inside & (sparse_grid(page.wanted.unpack()) > 0), is_positive[sparse_grid(codes)]
    if min(np.count_nonzero(labelled & positive), np.count_nonzero(labelled & ~positive)) < 5:
        return None
    grid = sparse_grid(pixels).astype(np.float32)
    channels = (
        [grid]
        if grid.ndim == 2
        else [cv2.transform(grid, np.array([mix], np.float32)) for mix in CHANNELS.values()]
    )
    channels = channels[:1] if page.task.input.saw_grey else channels
    details = [channel - cv2.blur(channel, (9, 9)) for channel in channels]
    steps = [float(each[labelled & positive].mean() - each[labelled & ~positive].mean()) for each in details]
    gaps = [step / (float(each[inside].std()) + 1e-12) for step, each in zip(steps, details, strict=True)]
    # Depth is taken from the other class alone, or thick strokes would seem shallow.
    ground = ~positive + np.float32(1e-3)
    offsets = [
        channel - cv2.blur(channel * ground, (9, 9)) / cv2.blur(ground, (9, 9)) for channel in channels
    ]
    depths = [float(np.quantile(np.abs(each[labelled & positive]), 0.75)) for each in offsets]
    spreads = [[measure_contrast(channel, by).spread for by in _CONTRAST_MEASURES] for channel in channels]
    return depths, gaps, spreads, _width(Bitmap.where(codes, is_positive.take) & page.wanted)
