"""Dividing a dataset into parts: by whole examples where they are enough, else by regions of each page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.dataset import Dataset
from wopt.data.examples import ExamplePage
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.facts import PageFacts
from wopt.data.meaning.task import Task

Region = Callable[[ExamplePage], Bitmap]

_BLOCKS_ACROSS = (4, 8, 16, 32, 64, 128)
_ATTEMPTS_BY_EXAMPLE, _FEW_EXAMPLES = 20, 8


class Part(Dataset):
    """Some of a dataset's examples, or a region of each. It shares the whole's task and pages."""

    def __init__(self, whole: Dataset, numbers: Sequence[int], region: Region | None = None) -> None:
        super().__init__([whole[number] for number in numbers], whole.reading)
        self.name, self._whole, self._numbers, self._region = whole.name, whole, list(numbers), region

    @property
    def task(self) -> Task:
        return self._whole.task

    @property
    def facts(self) -> list[PageFacts]:
        own = {self.original_number(number) for number in range(len(self))}
        return [facts for facts in self._whole.facts if facts.example in own]

    def labelled_pixels(self, task: Task) -> int:
        return self.memo.get(
            ("labelled", task), lambda: sum(self.map(task, lambda p: p.wanted.count(), "Counting"))
        )

    def original_number(self, number: int) -> int:
        return self._whole.original_number(self._numbers[number])

    def pages_of(self, number: int) -> Iterator[ExamplePage]:
        return self._whole.pages_of(self._numbers[number])

    def region(self, page: ExamplePage) -> Bitmap | None:
        outer = self._whole.region(page)
        if self._region is None:
            return outer
        return self._region(page) if outer is None else self._region(page) & outer


class Renumbered(Part):
    """A part whose examples are numbered from 0, for code that takes it for a whole set."""

    def __init__(self, part: Part) -> None:
        super().__init__(part, range(len(part)))

    @property
    def facts(self) -> list[PageFacts]:
        own = {self._whole.original_number(number): number for number in range(len(self))}
        return [replace(facts, example=own[facts.example]) for facts in self._whole.facts]

    def original_number(self, number: int) -> int:
        return number

    def pages_of(self, number: int) -> Iterator[ExamplePage]:
        return (replace(page, number=(number, page.number[1])) for page in super().pages_of(number))


def split(dataset: Dataset, share: float, *, finely: bool = False) -> tuple[Part, Part]:
    """The rest, and about this share of the labelled pixels. Each class is on both sides, if it can be.

    A small share of a few pages may all be easy. `finely` spreads it over them all, in small blocks.
    """
    random = np.random.default_rng(dataset.reading.seed)
    counts = _counts_by_example(dataset)
    splittable = counts.sum(axis=0) > 1
    for _ in range(_ATTEMPTS_BY_EXAMPLE if len(dataset) > (_FEW_EXAMPLES if finely else 1) else 0):
        order = random.permutation(len(dataset))
        reached = counts[order].sum(axis=1).cumsum() / counts.sum()
        cut = int(np.abs(reached[:-1] - share).argmin()) + 1
        held, rest = sorted(order[:cut].tolist()), sorted(order[cut:].tolist())
        if abs(reached[cut - 1] - share) < share / 2 and _is_fair(
            counts[held].sum(axis=0), counts, share, splittable
        ):
            return Part(dataset, rest), Part(dataset, held)

    fallback = None
    for across in _BLOCKS_ACROSS[2 * finely :]:
        parts = _by_blocks(dataset, across, share)
        held_counts = _counts_by_example(parts[1]).sum(axis=0)
        if _is_fair(held_counts, counts, share, splittable):
            return parts
        if fallback is None and 0 < held_counts.sum() < counts.sum():
            fallback = parts
    if fallback is None:
        raise WoptError(
            f"{dataset.name}: too few labelled pixels to hold some out. Label more, in more places."
        )
    return fallback


def _is_fair(held: np.ndarray, counts: np.ndarray, share: float, splittable: np.ndarray) -> bool:
    shares = held[splittable] / counts.sum(axis=0)[splittable]
    return bool(((shares > share / 8) & (1 - shares > (1 - share) / 2)).all())


def _counts_by_example(dataset: Dataset) -> np.ndarray:
    """(examples, classes) of labelled pixels."""

    def count(page: LabelledPage) -> tuple[int, np.ndarray]:
        return page.number[1], page.class_counts(page.ideal.counts(page.wanted))

    page_numbers, counts = zip(*dataset.map(dataset.task, count, "Counting"), strict=True)
    return np.add.reduceat(counts, np.flatnonzero(np.array(page_numbers) == 0))


def _by_blocks(dataset: Dataset, across: int, share: float) -> tuple[Part, Part]:
    def held(page: ExamplePage) -> Bitmap:
        height, width = page.input.picture.shape[:2]
        random = np.random.default_rng([dataset.reading.seed, across, *page.number])
        is_held = random.permutation(across**2).reshape(across, across) < round(share * across**2)
        strips = Bitmap.where(is_held[:, np.arange(width) * across // width])
        region = Bitmap((height, width))
        region.rows[:] = strips.rows[np.arange(height) * across // height]
        return region

    numbers = range(len(dataset))
    return Part(dataset, numbers, lambda page: ~held(page)), Part(dataset, numbers, held)
