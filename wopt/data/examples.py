"""Loading an example's pages, and reading them as a task does."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import msgspec
import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.bitmap import Bitmap
from wopt.data.images import read_pages
from wopt.data.meaning.ideals import Ideal
from wopt.data.meaning.masks import Mask, Special, as_mask
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.targets import Classes, Shades
from wopt.data.meaning.task import Task
from wopt.data.meaning.two_tone import Picture, TwoTone, compact
from wopt.data.meaning.values import parse_ignored, value_name, value_names
from wopt.data.sets.imageset import Example
from wopt.data.tiles import Tile

Source = PathLike | np.ndarray


@dataclass(frozen=True)
class InputPage:
    name: str
    picture: Picture
    mask: Mask

    @cached_property
    def digest(self) -> int:
        """Recognises the same picture in any file format."""
        picture = self.picture
        pixels = picture.bright.rows if isinstance(picture, TwoTone) else picture
        if isinstance(picture, np.ndarray):
            pixels = np.ascontiguousarray(pixels[:: pixels.nbytes // 2**18 + 1])
        return zlib.crc32(pixels.data, picture.shape[1]) << 21 ^ zlib.adler32(pixels.data, picture.shape[0])


@dataclass(frozen=True)
class ExamplePage:
    number: tuple[int, int]  # of the example, and of the page within it
    input: InputPage
    ideal: Ideal
    ideal_name: str

    @property
    def nbytes(self) -> int:
        height, width = self.input.picture.shape[:2]
        return self.input.picture.nbytes + self.ideal.nbytes + height * width // 4  # and two masks


def source_name(source: Source, role: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} array"


def input_pages(source: Source, mask: Source | None, name: str) -> Iterator[InputPage]:
    """A stack's pages, one at a time. One mask may serve them all."""
    pictures = map(compact, read_pages(source))
    if mask is None or mask is source or (isinstance(mask, str | os.PathLike) and os.fspath(mask) == name):
        for number, picture in enumerate(pictures):
            yield InputPage(_page_name(name, number), picture, None if mask is None else Special.INK)
        return
    mask_name = source_name(mask, "mask")
    masks = map(compact, read_pages(mask))
    first, second = next(masks), next(masks, None)
    every_mask = repeat(first) if second is None else chain([first, second], masks)
    for number, picture in enumerate(pictures):
        page_name = _page_name(name, number)
        own_mask = _partner(every_mask, mask_name, picture, page_name)
        yield InputPage(page_name, picture, as_mask(own_mask, picture))
    if second is not None:
        _check_ended(every_mask, mask_name, name)


def example_pages(example: Example, number: int) -> Iterator[ExamplePage]:
    name = source_name(example.input, f"input {number + 1}")
    ideal_name = source_name(example.ideal, f"ideal {number + 1}")
    ideals = map(compact, read_pages(example.ideal))
    for index, page in enumerate(input_pages(example.input, example.mask, name)):
        ideal = Ideal.of(_partner(ideals, ideal_name, page.picture, page.name), ideal_name)
        yield ExamplePage((number, index), page, ideal, _page_name(ideal_name, index))
    _check_ended(ideals, ideal_name, name)


class LabelledPage:
    """An example's page, as one task reads it."""

    def __init__(
        self, example: ExamplePage, task: Task, reading: Reading, region: Bitmap | None = None
    ) -> None:
        self.example, self.task, self.number, self.ideal = example, task, example.number, example.ideal
        given = example.input
        self.page, self.scored = task.page(given.picture, given.mask, given.name, reading)
        target, ignore = task.target, task.target.ignore
        if reading.ignore is not None:
            known = np.concatenate([target.values, self.ideal.values])
            ignore = parse_ignored(reading.ignore, self.ideal.depth, known, target.palette)
        if isinstance(target, Shades):
            target.check(self.ideal, example.ideal_name)
        elif reading.classes:
            target = msgspec.structs.replace(target, snap=True)
        self.meanings = target.meaning_of(self.ideal, ignore)
        if reading.ink not in (None, task.input.ink):
            self._undo_inversion()
        self.region_name = _region_name(given.mask)
        if ignore is not None and (self.ideal.exact is not None or ignore in self.ideal.values):
            self.scored -= self.ideal.where(ignore)
            self.region_name += f" without the value {value_name(ignore)}"
        if region is not None:
            self.scored &= region
        self.wanted = self.scored if self.scored is self.page.inside else self.scored & self.page.inside

    def targets(self, tile: Tile) -> np.ndarray:
        """Class indices or shades at the tile's positions."""
        if self.ideal.exact is not None and not self.task.target.values:
            return tile.read(self.ideal.exact)
        return self._target_of_code.take(tile.read(self.ideal.codes))

    def class_counts(self, by_value: np.ndarray) -> np.ndarray:
        """Turn counts of the ideal's values into counts of classes. Shades count as one class."""
        if not self.task.target.values:
            return by_value.sum(keepdims=True)
        counts = np.bincount(self._target_of_code[self.ideal.used], by_value, self.task.target.outputs)
        return counts[: self.task.target.outputs].astype(int)

    @cached_property
    def _target_of_code(self) -> np.ndarray:
        target = self.task.target
        if not isinstance(target, Classes):
            return self.ideal.by_code(self.meanings.astype(np.float32))
        indices = target.indices_of(self.meanings)
        if indices.min() < 0:
            self._refuse_if_wanted(indices < 0)
        return self.ideal.by_code(indices.astype(np.uint8))

    def _refuse_if_wanted(self, is_no_class: np.ndarray) -> None:
        strays = self.meanings[is_no_class & (self.ideal.counts(self.wanted) > 0)]
        if strays.size:
            raise WoptError(
                f"{self.example.ideal_name}: expected {self.task.target}, found also {value_names(strays)}. "
                "Mend the image, or leave a value out with --ignore."
            )

    def _undo_inversion(self) -> None:
        """The ideal of an inverted page may be inverted too. What it holds on the paper tells."""
        target, ink = self.task.target, self.page.pixels
        knows_paper = self.task.ink_only or self.example.input.mask is None  # `outside` is then its value
        if isinstance(target, Classes) and target.black_and_white and knows_paper and isinstance(ink, Bitmap):
            on_paper = self.meanings[self.ideal.counts(~ink).argmax()]
            if on_paper != self.task.outside and on_paper in target.values:
                is_class = np.isin(self.meanings, target.values)
                self.meanings = np.where(is_class, sum(target.values) - self.meanings, self.meanings)


def _region_name(mask: Mask) -> str:
    if mask is None:
        return "the whole image"
    return "the ink (mask = input)" if mask is Special.INK else "the mask"


def _page_name(name: str, number: int) -> str:
    return f"{name}, page {number + 1}" if number else name


def _partner(pictures: Iterator[Picture], name: str, source: Picture, source_name: str) -> Picture:
    picture = next(pictures, None)
    if picture is None:
        raise WoptError(f"{name}: expected a page to go with {source_name}, but it has no more pages.")
    if picture.shape[:2] != source.shape[:2]:
        raise WoptError(
            f"{name}: expected {source.shape[0]} rows and {source.shape[1]} columns, as in {source_name}, "
            f"found {picture.shape[0]} and {picture.shape[1]}. Are these the right files to pair?"
        )
    return picture


def _check_ended(pictures: Iterator[Picture], name: str, source_name: str) -> None:
    if next(pictures, None) is not None:
        raise WoptError(f"{name}: expected as many pages as {source_name} has, found more.")
