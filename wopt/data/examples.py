"""Loading an example's pages: inputs, with their masks and ideals."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.images import read_pages
from wopt.data.meaning.ideals import Ideal
from wopt.data.meaning.masks import Mask, Special, as_mask
from wopt.data.meaning.two_tone import Picture, TwoTone, compact
from wopt.data.sets.imageset import Example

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
