"""An Imageset in use: surveyed once, with as many pages kept in memory as the budget allows."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.base.progress import track
from wopt.base.spread import spread_map
from wopt.base.threads import Memo, thread_map
from wopt.data.bitmap import Bitmap
from wopt.data.examples import ExamplePage, example_pages
from wopt.data.images import read_header
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.facts import PageFacts, facts_of
from wopt.data.meaning.fringes import Look, judge, not_flat
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.survey import Survey
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import colour_values
from wopt.data.sets.imageset import Example, Examples, Imageset, as_imageset

Result = TypeVar("Result")
SetLike = PathLike | Examples

_SHARE_FOR_PAGES = 0.25  # of the memory budget
_WORKING_BYTES_PER_PIXEL = 6
_PIXELS_PER_TASK = 2**23

_room_lock = Lock()


class Dataset(Imageset):
    """Pass one in place of an Imageset to train several operators without reading the files again."""

    def __init__(self, examples: SetLike, reading: Reading | None = None, *, keep_pages: bool = True) -> None:
        imageset = as_imageset(examples)
        super().__init__(imageset, name=imageset.name)
        if not self:
            raise WoptError(f"{self.name} has no examples.")
        self.reading, self.memo = reading or Reading(), Memo()
        self.domain: Any = None  # RAW features within this `Domain` are extracted once
        self._kept: dict[int, list[ExamplePage]] = {}
        self._room = self.reading.memory * 2**20 * _SHARE_FOR_PAGES * keep_pages

    @property
    def facts(self) -> list[PageFacts]:
        def gather() -> list[PageFacts]:
            palette = self.palette
            return list(self._map(lambda page: facts_of(page, self.reading, palette), "Reading"))

        return self.memo.get("facts", gather)

    @property
    def palette(self) -> tuple[float, ...]:
        ideal = self[0].ideal
        colours = None if isinstance(ideal, np.ndarray) else read_header(ideal).palette
        return () if colours is None else tuple(colour_values(colours).tolist())

    @property
    def task(self) -> Task:
        """What these examples ask to be learned."""
        facts = self.facts
        return self.memo.get("task", lambda: Survey(facts, self.reading, self.palette, self.name).task())

    def task_after(self, first: Task) -> Task:
        """The task of a first level, with any classes that only this set has."""
        if not first.target.values:
            return first

        def classes_of(page: LabelledPage) -> np.ndarray:
            ideal, is_labelled = page.ideal, page.ideal.counts(page.wanted) > 0
            has_new = not set(page.meanings[is_labelled].tolist()) <= set(first.target.values)
            if has_new and not self.reading.ideals and judge(ideal, is_labelled).look is not Look.LABELS:
                raise not_flat(page.example.ideal_name, ideal.values, ideal.totals)
            return page.meanings[is_labelled]

        return first.including(np.concatenate(self.map(first, classes_of, "Reading")))

    def labelled_pixels(self, task: Task) -> int:
        def count() -> int:
            ink, ignore = self.reading.ink or task.input.ink, task.target.ignore
            return sum(
                p.masked_pixels(ink) - int(p.inside(ink)[p.ideal.values == ignore].sum()) for p in self.facts
            )

        return self.memo.get(("labelled", task), count)

    def check(self, task: Task) -> None:
        """Find now, and not after training, whatever would stop a model of this task from being tested."""
        self.map(task, lambda page: None, "Checking")

    def map(self, task: Task, function: Callable[[LabelledPage], Result], label: str) -> list[Result]:
        """Call `function` on each page, in threads."""
        return list(self._map(self._on_labelled(task, function), label))

    def spread(self, task: Task, function: Callable[[LabelledPage], Result], label: str) -> Iterator[Result]:
        """As `map`, but lazily, and on a cluster if one is in use."""
        anywhere = partial(spread_map, most_per_task=pages_per_task(self._largest_page))
        return self._map(self._on_labelled(task, function), label, anywhere)

    def original_number(self, number: int) -> int:
        """An example's number in the set that this one is part of."""
        return number

    def region(self, page: ExamplePage) -> Bitmap | None:
        """The part of the page that belongs to this dataset, if not all does."""
        return None

    def __getstate__(self) -> dict[str, Any]:
        """A copy, as on a cluster's worker, reads the files for itself, from any current folder."""
        examples = [Example(*map(_absolute, example)) for example in self]
        room = self._room + sum(page.nbytes for pages in list(self._kept.values()) for page in pages)
        return self.__dict__ | {"_examples": examples, "_kept": {}, "_room": room}

    def _on_labelled(
        self, task: Task, function: Callable[[LabelledPage], Result]
    ) -> Callable[[ExamplePage], Result]:
        return lambda page: function(LabelledPage(page, task, self.reading, self.region(page)))

    def _map(
        self, function: Callable[[ExamplePage], Result], label: str, mapper: Callable = thread_map
    ) -> Iterator[Result]:
        def on_example(number: int) -> list[Result]:
            return [function(page) for page in self.pages_of(number)]

        workers = affordable_workers(self.reading, self._largest_page)
        results = mapper(on_example, range(len(self)), most_workers=workers)
        return chain.from_iterable(track(results, label, len(self)))

    def pages_of(self, number: int) -> Iterator[ExamplePage]:
        if number in self._kept:
            yield from self._kept[number]
            return
        kept: list[ExamplePage] | None = []
        for page in example_pages(self[number], number):
            if kept is not None and sum(p.nbytes for p in kept) + page.nbytes <= self._room:
                kept.append(page)
            else:
                kept = None
            yield page
        with _room_lock:
            if kept and (size := sum(page.nbytes for page in kept)) <= self._room:
                self._kept[number], self._room = kept, self._room - size

    @cached_property
    def _largest_page(self) -> int:
        """In pixels. The largest file tells about how large the pages can be."""
        source = max((example.input for example in self), key=_stored_bytes)
        shape = source.shape if isinstance(source, np.ndarray) else read_header(source).shape
        return max(1, int(np.prod(shape)))


def _absolute(source: Any) -> Any:
    return str(Path(source).absolute()) if isinstance(source, str) else source


def _stored_bytes(source: str | np.ndarray) -> int:
    try:
        return source.nbytes if isinstance(source, np.ndarray) else Path(source).stat().st_size
    except (OSError, ValueError):  # reading it will say why
        return 0


def affordable_workers(reading: Reading, page_pixels: int) -> int:
    """How many pages may be worked on at once."""
    return max(1, reading.memory * 2**20 // (_WORKING_BYTES_PER_PIXEL * page_pixels))


def pages_per_task(page_pixels: int) -> int:
    """Enough to hide the time that a cluster spends on each task."""
    return _PIXELS_PER_TASK // page_pixels + 1


def as_dataset(examples: SetLike, *, keep_pages: bool = True, **reading: Any) -> Dataset:
    """Take an Imageset, its path or a list of examples, with the options of `Reading`."""
    own = examples.reading if isinstance(examples, Dataset) else Reading()
    wanted = own.updated(**reading)
    if isinstance(examples, Dataset) and wanted == own:
        return examples
    return Dataset(examples, wanted, keep_pages=keep_pages)
