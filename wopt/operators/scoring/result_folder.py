"""A folder of result images, from any tool, as something to evaluate."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.base.limits import MAX_CLASSES
from wopt.data.dataset import Dataset
from wopt.data.images import read_pages, to_grey
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.fringes import FEW_VALUES, judge
from wopt.data.meaning.ideals import Ideal
from wopt.data.meaning.inputs import DEPTH_NAMES
from wopt.data.meaning.survey import Survey
from wopt.data.meaning.targets import Classes, nearest
from wopt.data.meaning.two_tone import compact
from wopt.data.meaning.values import as_colours, parse_value, value_name
from wopt.data.tiles import Tile
from wopt.operators.scoring.answers import Answer
from wopt.operators.scoring.result_files import find_results

log = logging.getLogger(__name__)


class ResultFolder:
    """A `Contender`. With no model to say what the images mean, the test set says it."""

    def __init__(self, folder: PathLike, dataset: Dataset) -> None:
        self.folder, self.training_pages = Path(folder), set[int]()
        self._files = find_results(self.folder, dataset)
        self.task = _TestSurvey(dataset.facts, dataset.reading, dataset.palette, dataset.name).task()
        self._open_stacks: dict[int, Iterator[np.ndarray]] = {}
        self._warned: dict[str, Path] = {}

    @property
    def border(self) -> tuple[int, int]:
        raise WoptError(
            f"{self.folder}: --skip-border leaves out half a window, but a folder of results has no window. "
            "Name the one that made them, as in --window 9x7."
        )

    def answer(self, page: LabelledPage) -> Answer:
        path, pixels, target = self._files[page.number[0]].path, self._read(page), self.task.target
        if isinstance(target, Classes):
            return self._labels(Ideal.of(compact(pixels), str(path)), page, target, path)
        if pixels.dtype != target.depth:
            depths = DEPTH_NAMES[pixels.dtype.name], DEPTH_NAMES[target.depth]
            self._warn_once(path, "is {} and the ideals are {}. No value is rescaled.".format(*depths))
        grey = to_grey(pixels)
        return Answer(page.scored, 0, lambda tile: tile.read(grey), ())

    def _read(self, page: LabelledPage) -> np.ndarray:
        """A stack's pages are asked for in order, so its file stays open between them."""
        example, index = page.number
        path, count = self._files[example]
        pages = self._open_stacks.pop(example) if index else read_pages(path)
        pixels = next(pages)
        if index + 1 < count:
            self._open_stacks[example] = pages
        if pixels.shape[:2] != page.page.shape:
            raise WoptError(
                "{}, page {}: expected {} rows and {} columns, as in its input, found {} and {}.".format(
                    path, index + 1, *page.page.shape, *pixels.shape[:2]
                )
            )
        return pixels

    def _labels(self, result: Ideal, page: LabelledPage, target: Classes, path: Path) -> Answer:
        is_scored = result.counts(page.scored) > 0
        meanings, whiteness = self._meanings(result, is_scored, target, path)
        values, indices = np.unique(np.where(is_scored, meanings, target.values[0]), return_inverse=True)
        if len(values) > MAX_CLASSES + 1:
            raise WoptError(
                f"{path}: expected flat labels of {target}, found {len(values):,} values, as JPEG leaves. "
                "Save the results as PNG, or take each value for the nearest class with --classes A,B,C."
            )
        index_of_code = result.by_code(indices.astype(np.uint8))
        answer = Answer(
            page.scored, 0, lambda tile: index_of_code.take(tile.read(result.codes)), tuple(values.tolist())
        )
        if whiteness is None:
            return answer
        second = result.by_code(
            whiteness if _dark_and_light(target)[1] == target.values[1] else 1 - whiteness
        )

        def scores(batch: Tile) -> np.ndarray:
            chances = second.take(batch.read(result.codes))
            return np.array([1 - chances, chances], np.float32)

        return answer._replace(scores=scores)

    def _meanings(
        self, result: Ideal, is_scored: np.ndarray, target: Classes, path: Path
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The class that each value stands for and, in a map of scores, how near to white it is."""
        values, classes, is_pair = result.values, set(target.values), target.outputs == 2
        if set(values[is_scored].tolist()) <= classes:
            return values, None
        if result.depth != "float32" and values.max() < len(target.palette):
            indexed = np.array(target.palette)[values.astype(int)]
            if not is_pair or set(indexed[is_scored].tolist()) <= classes:
                return indexed, None
        if target.snap:
            return nearest(values, target.values), None
        if is_pair:
            dark, light = _dark_and_light(target)
            if len(values) > FEW_VALUES:
                self._warn_once(
                    path,
                    f"holds shades. Those above mid-grey are read as {value_name(light)}, "
                    f"and the rest as {value_name(dark)}.",
                )
                whiteness = _whiteness(values)
                return np.where(whiteness > 0.5, light, dark), whiteness
            is_white = judge(result, is_scored).is_white
            if is_white is not None and (is_scored.sum() == 1 or len(set(is_white[is_scored])) == 2):
                if not target.black_and_white:
                    reading = f"Black is read as {value_name(dark)}, and white as {value_name(light)}."
                    self._warn_once(path, f"is black and white. {reading}")
                return np.where(is_white, light, dark), None
        self._warn_once(path, f"holds values besides the {target}. They count as errors.")
        return values, None

    def _warn_once(self, path: Path, remark: str) -> None:
        if remark not in self._warned and self._warned.setdefault(remark, path) is path:
            log.warning("%s %s This goes for any other result like it.", path, remark)


class _TestSurvey(Survey):
    def _check_classes(self, inside: Counter[float]) -> None:
        """A test set may lack classes: those that the user has named, or the opposite of its only one."""
        inside.update(
            {parse_value(name, self.present, self.palette): 0 for name in self.reading.classes or ()}
        )
        if len(inside) == 1:
            others = [value for value in self.present.tolist() if value not in (*inside, self.ignore)]
            inside[others[0] if len(others) == 1 else 255.0 if 0 in inside else 0.0] = 0
        super()._check_classes(inside)


def _dark_and_light(target: Classes) -> list[float]:
    return sorted(target.values, key=lambda value: (as_colours(np.array([value])).sum(), value))


def _whiteness(values: np.ndarray) -> np.ndarray:
    grey = as_colours(values).mean(axis=1)
    return grey / next((white for white in (1, 255) if grey.max() <= white), 65535)
