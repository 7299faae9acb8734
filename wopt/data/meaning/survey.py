"""Deciding, once for a whole set, what its images mean."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import Any

import msgspec
import numpy as np

from wopt.base.errors import WoptError
from wopt.data.meaning.facts import IdealFacts, PageFacts
from wopt.data.meaning.fringes import FEW_VALUES, Look, not_flat
from wopt.data.meaning.input_survey import input_kind
from wopt.data.meaning.inputs import InputKind, deepest
from wopt.data.meaning.reading import Ink, Reading
from wopt.data.meaning.targets import Classes, Shades, check_class_count, nearest
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import COLOUR, parse_ignored, parse_value, value_name, value_names

log = logging.getLogger(__name__)


class Survey:
    def __init__(
        self, pages: Sequence[PageFacts], reading: Reading, palette: tuple[float, ...], name: str
    ) -> None:
        self.pages, self.reading, self.palette, self.name = pages, reading, palette, name
        self.ideals = [page.ideal for page in pages]
        self.present = np.array(sorted({value for ideal in self.ideals for value in ideal.values.tolist()}))
        self.depth = deepest(ideal.depth for ideal in self.ideals)
        named = reading.ignore
        self.ignore = None if named is None else parse_ignored(named, self.depth, self.present, palette)

    def task(self) -> Task:
        kind = input_kind(self.pages, self.reading)
        if not sum(page.masked_pixels(kind.ink) for page in self.pages):
            raise WoptError(
                f"{self.name}: the masks are empty, so there is nothing to learn. White is inside."
            )
        ink_only = all(kind.ink in page.input.mask_within for page in self.pages)
        return self._shades_task(kind, ink_only) if self._has_shades() else self._classes_task(kind, ink_only)

    def _shades_task(self, kind: InputKind, ink_only: bool) -> Task:
        if kind.kind != "binary":  # a filter of shades suits a negative too
            kind = msgspec.structs.replace(kind, ink=self.reading.ink)
        _, outside = self._tally([ideal.values for ideal in self.ideals], kind.ink)
        highest = max(ideal.highest for ideal in self.ideals)
        peaks = {"uint8": 255, "uint16": 2 ** int(highest).bit_length() - 1, "float32": max(highest, 1)}
        shades = Shades(depth=self.depth, peak=peaks[self.depth], ignore=self.ignore)
        return Task(input=kind, target=shades, outside=_commonest(outside, 0), ink_only=ink_only)

    def _classes_task(self, kind: InputKind, ink_only: bool) -> Task:
        if self.ignore is not None and self.ignore not in self.present:
            log.warning("%s: no ideal holds the value to ignore, %s.", self.name, value_name(self.ignore))
        meanings, flags = self._meanings()
        inside, outside = self._tally(meanings, kind.ink)
        inside.pop(self.ignore, None)  # type: ignore[arg-type]
        self._check_classes(inside)
        outside_value = _commonest(outside, _commonest(inside, 0))
        positive = self._positive(inside, outside_value if ink_only else None)
        values = sorted(inside, key=lambda value: value == positive if len(inside) == 2 else value)
        if len(values) == 2:
            self._warn_of_inverted_ideals(meanings, kind.ink, values)
        palette = self.palette if max(*values, outside_value, self.ignore or 0) >= COLOUR else ()
        classes = Classes(
            values=tuple(values), depth=self.depth, positive=positive, ignore=self.ignore, palette=palette
        )
        target = msgspec.structs.replace(classes, **flags)
        return Task(input=kind, target=target, outside=outside_value, ink_only=ink_only)

    def _has_shades(self) -> bool:
        if self.reading.ideals or self.reading.classes:
            return self.reading.ideals == "grey"
        half = len(self.ideals) / 2
        if sum(ideal.look is Look.SHADES for ideal in self.ideals) >= half:
            return True
        flat_shades = len(self.present) > FEW_VALUES and not self._values_recur()
        copies = [i for i in self.ideals if i.resembles_input and (flat_shades or i.look is not Look.LABELS)]
        if len(copies) >= half:
            log.warning(
                "%s: the ideals look like cleaned copies of the inputs, so they are learned as shades. "
                "If they are labels, give --ideals classes or --classes A,B,C.",
                self.name,
            )
        return len(copies) >= half

    def _values_recur(self) -> bool:
        """Classes come back page after page. The shades of flat patches do not."""
        pairs = list(pairwise(set(ideal.values.tolist()) for ideal in self.ideals))
        return sum(len(a & b) for a, b in pairs) > 0.75 * sum(min(len(a), len(b)) for a, b in pairs)

    def _meanings(self) -> tuple[list[np.ndarray], dict[str, bool]]:
        """The class that each page's values stand for, and the flags with which `Classes` repeats that."""
        own = [ideal.values for ideal in self.ideals]
        if self.reading.classes:
            classes = tuple(parse_value(named, self.present, self.palette) for named in self.reading.classes)
            return [self._unless_ignored(values, nearest(values, classes)) for values in own], {"snap": True}
        if self.reading.ideals == "classes":
            return own, {}
        unclean = [ideal for ideal in self.ideals if ideal.look is not Look.LABELS]
        if all(self._is_black_and_white(ideal, bool(unclean)) for ideal in self.ideals):
            return self._as_black_and_white(unclean)
        if unclean:
            raise not_flat(unclean[0].name, unclean[0].values, unclean[0].totals)
        return own, {}

    def _is_black_and_white(self, ideal: IdealFacts, fringed: bool) -> bool:
        return ideal.is_white is not None and (fringed or len(set(ideal.values) - {self.ignore}) <= 2)

    def _as_black_and_white(self, fringed: list[IdealFacts]) -> tuple[list[np.ndarray], dict[str, bool]]:
        counted = self.present[self.present != self.ignore]
        tones: list[Counter[float]] = [Counter(), Counter()]
        for ideal in self.ideals:
            for value, is_white, total in zip(ideal.values, ideal.is_white, ideal.totals, strict=True):  # type: ignore[arg-type]
                tones[int(is_white)][float(value)] += int(total) * (value != self.ignore)
        black, white = (_commonest(+tone, None) for tone in tones)
        if black is None or white is None or black == white:
            return [ideal.values for ideal in self.ideals], {}
        if len(counted) > 2:
            log.warning(
                "%s: the ideals hold %d values, which are read as black (%s) and white (%s). "
                "If that is wrong, give --ideals classes or --ideals grey.",
                *(self.name, len(counted), value_name(black), value_name(white)),
            )
        meanings = [
            ideal.values
            if set(ideal.values.tolist()) <= {black, white, self.ignore}
            else self._unless_ignored(ideal.values, np.where(ideal.is_white, white, black))  # type: ignore[arg-type]
            for ideal in self.ideals
        ]
        return meanings, {"black_and_white": True, "fringed": bool(fringed)}

    def _tally(self, meanings: list[np.ndarray], ink: Ink | None) -> tuple[Counter[float], Counter[float]]:
        """The pixels of each value inside and outside the masks."""
        inside, outside = Counter[float](), Counter[float]()
        for page, values in zip(self.pages, meanings, strict=True):
            for value, count, total in zip(values.tolist(), page.inside(ink), page.ideal.totals, strict=True):
                inside[value] += int(count)
                outside[value] += int(total - count)
        return +inside, +outside

    def _warn_of_inverted_ideals(
        self, meanings: list[np.ndarray], ink: Ink | None, pair: list[float]
    ) -> None:
        shares = {}
        for page, values in zip(self.pages, meanings, strict=True):
            first, second = (int(page.inside(ink)[values == value].sum()) for value in pair)
            if first and second:
                shares[page.ideal.name] = second / (first + second)
        usual = median_low(shares.values() or [0.5])
        odd = [name for name, share in shares.items() if abs(share - usual) > 0.6]
        if odd and 4 * len(odd) < len(shares):
            log.warning(
                "%s: is %.0f%% %s, and a typical ideal %.0f%%. Are its classes swapped?",
                *(odd[0], 100 * shares[odd[0]], value_name(pair[1]), 100 * usual),
            )

    def _check_classes(self, inside: Counter[float]) -> None:
        check_class_count(len(inside), self.name)
        if len(inside) < 2:
            found = f"only {value_name(next(iter(inside)))}" if inside else "only the value to ignore"
            raise WoptError(
                f"{self.name}: expected at least two classes in the ideals, inside the masks, found {found}. "
                "There is nothing to learn: add examples of another class, or check the masks."
            )

    def _positive(self, inside: Counter[float], paper: float | None) -> float | None:
        if self.reading.positive is not None:
            return positive_class(self.reading.positive, tuple(inside), self.palette)
        if len(inside) > 2:
            return None
        return min(inside, key=lambda value: (value == paper, inside[value], -value))

    def _unless_ignored(self, values: np.ndarray, meanings: np.ndarray) -> np.ndarray:
        return np.where(values == self.ignore, values, meanings)


def positive_class(named: float | str, classes: tuple[float, ...], palette: tuple[float, ...]) -> float:
    value = parse_value(named, np.array(classes), palette)
    if value not in classes:
        raise WoptError(
            f"Expected the positive class to be one of {value_names(tuple(sorted(classes)))}, found {named}."
        )
    return value


def _commonest(counts: Counter[float], default: Any) -> Any:
    return max(counts, key=lambda value: (counts[value], -value), default=default)
