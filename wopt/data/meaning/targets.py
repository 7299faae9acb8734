"""What a model gives: one of some classes, or a shade of grey."""

from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from wopt.base.errors import WoptError
from wopt.base.limits import MAX_CLASSES
from wopt.data.meaning.fringes import Look, judge
from wopt.data.meaning.ideals import Ideal
from wopt.data.meaning.inputs import DEPTH_NAMES, Depth
from wopt.data.meaning.values import COLOUR, as_colours, value_name, value_names


class IdealValues(np.ndarray):
    """Ideal values that remember which is the positive class, for `nilc_precomputed`."""

    positive_is_higher: bool | None = None

    def __array_finalize__(self, source: Any) -> None:
        self.positive_is_higher = getattr(source, "positive_is_higher", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else super().__array_wrap__(array, context)


class Classes(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag="classes"):
    """Of two classes, the second is the positive one. More are in increasing order."""

    values: Annotated[tuple[float, ...], Meta(min_length=2, max_length=MAX_CLASSES)]
    depth: Depth = "uint8"
    positive: float | None = None
    ignore: float | None = None
    black_and_white: bool = False  # so that 0/1, 0/255 and 3/253 mean the same
    fringed: bool = False
    snap: bool = False  # any other value stands for the nearest class
    palette: Annotated[tuple[float, ...], Meta(max_length=256)] = ()

    @property
    def outputs(self) -> int:
        return len(self.values)

    def __str__(self) -> str:
        positive = "" if self.positive is None else f"; positive is {value_name(self.positive)}"
        return f"{self.outputs} classes ({value_names(tuple(sorted(self.values)))}){positive}"

    def meaning_of(self, ideal: Ideal, ignore: float | None) -> np.ndarray:
        """The class value that each of the ideal's values stands for. One that is no class stays itself."""
        counted = ideal.values != ignore
        if set(ideal.values[counted].tolist()) <= set(self.values):
            return ideal.values
        if self.snap:
            return np.where(counted, nearest(ideal.values, self.values), ideal.values)
        if self.black_and_white:
            look, is_white = judge(ideal, counted)
            if is_white is not None and (counted.sum() <= 2 or self.fringed or look is not Look.LABELS):
                black, white = sorted(self.values, key=lambda value: as_colours(np.array([value])).sum())
                return np.where(counted, np.where(is_white, white, black), ideal.values)
        return ideal.values

    def indices_of(self, values: np.ndarray | tuple[float, ...]) -> np.ndarray:
        """Each value's class, or -1."""
        index = {value: number for number, value in enumerate(self.values)}
        return np.array([index.get(value, -1) for value in values], int)

    def including(self, values: np.ndarray | tuple[float, ...]) -> "Classes":
        if set(values) <= set(self.values):
            return self
        together = tuple(sorted({*self.values, *map(float, values)}))
        check_class_count(len(together), "The sets")
        return msgspec.structs.replace(self, values=together, black_and_white=False)

    def own_values(self, indices: np.ndarray) -> np.ndarray:
        dtype = np.int64 if max(self.values) >= COLOUR else self.depth
        values = np.array(self.values).astype(dtype)[indices].view(IdealValues)
        values.positive_is_higher = self.values[1] > self.values[0]
        return values


class Shades(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag="shades"):
    depth: Depth
    peak: Annotated[float, Meta(gt=0, lt=1e39)]  # the value of white, for PSNR
    ignore: float | None = None

    @property
    def values(self) -> tuple[float, ...]:
        return ()

    @property
    def palette(self) -> tuple[float, ...]:
        return ()

    @property
    def outputs(self) -> int:
        return 1

    def __str__(self) -> str:
        return "shades of grey (regression)"

    def check(self, ideal: Ideal, name: str) -> None:
        highest = ideal.values.max()
        if highest >= COLOUR:
            raise WoptError(f"{name}: expected a grey ideal image, found colours.")
        if ideal.depth != self.depth and highest and not self.peak / 8 < highest < self.peak * 8:
            raise WoptError(
                f"{name}: expected {DEPTH_NAMES[self.depth]} shades up to {self.peak:g}, found "
                f"{DEPTH_NAMES[ideal.depth]} ones up to {highest:g}. Save all the ideals on one scale."
            )

    def meaning_of(self, ideal: Ideal, ignore: float | None) -> np.ndarray:
        return ideal.values

    def own_values(self, shades: np.ndarray) -> np.ndarray:
        if self.depth != "float32":
            shades = np.clip(np.round(shades), 0, np.iinfo(self.depth).max)
        return shades.astype(self.depth, copy=False)


def nearest(values: np.ndarray, classes: tuple[float, ...]) -> np.ndarray:
    colours = as_colours(values)
    distances = [np.square(colours - colour).sum(axis=1) for colour in as_colours(np.array(classes))]
    return np.array(classes)[np.argmin(distances, axis=0)]


def check_class_count(count: int, name: str) -> None:
    if count > MAX_CLASSES:
        raise WoptError(
            f"{name}: expected at most {MAX_CLASSES} classes in the ideals, found {count:,} values. "
            "Name the classes with --classes, or give --ideals grey to learn shades of grey."
        )
