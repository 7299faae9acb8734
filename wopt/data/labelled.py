"""Reading an example's page as a task does: what is scored, and each pixel's target."""

from functools import cached_property

import msgspec
import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.examples import ExamplePage
from wopt.data.meaning.masks import Mask, Special
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.targets import Classes, Shades
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import parse_ignored, value_name, value_names
from wopt.data.tiles import Tile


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
