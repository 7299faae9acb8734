"""TRIOS interval files. docs/trios.md describes them."""

import re

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import MARK, PathLike, read_text
from wopt.classifiers.anatomy import intervals_of
from wopt.classifiers.isi import HIT, ISI, MISS
from wopt.data import trios_text, windows
from wopt.data.meaning.inputs import InputKind
from wopt.data.meaning.targets import Classes
from wopt.data.meaning.task import Task
from wopt.data.trios_text import Line
from wopt.features.places import pixel_offsets
from wopt.features.raw_bits import RAWBitFeatureExtractor, from_words, to_words, word_count
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

_FIELDS = {"t": "the type", "n": "the number of intervals", "l": "the default label", **windows.FIELDS}
_WORD = re.compile(r"(?:0[xX])?[0-9a-fA-F]{1,8}")
# What the format has no field for. TRIOS skips this line, as long as it holds no full stop.
_NOTE = re.compile(rf"# {MARK}: ink (black|white), classifies (ink|all), outside (black|white)")


def read_intervals(path: PathLike) -> WOperator:
    """An operator from black-and-white images to black-and-white images."""
    fields, lines = trios_text.read(path, "ITVSPEC", _FIELDS)
    if fields["t"].value != 0:
        raise WoptError(
            f"{path}, line {fields['t'].line}: expected '.t 0', an operator from binary to binary images, "
            f"found '.t {fields['t'].value}'. Train this operator again with wopt."
        )
    start = next((index for index, line in enumerate(lines) if line.text.lower() == ".d"), None)
    if start is None:
        raise WoptError(f"{path}: expected a second '.d' line after the window, found none. Is it cut short?")
    window, lines = windows.parse_window(path, fields, lines[:start]), lines[start + 1 :]
    default_is_white = fields["l"].value > 0
    points = _parse(path, lines, int(window.sum()), default_is_white)
    if len(lines) != fields["n"].value:
        raise WoptError(
            f"{path}, line {fields['n'].line}: '.n {fields['n'].value}' disagrees with the number of "
            f"intervals, which is {len(lines)}. If the file is not cut short, mend '.n'."
        )
    task = _task(read_text(path), default_is_white)
    return WOperator.over(window, ISI.of(_for_ink(points, task)), RAWBitFeatureExtractor(), task)


def write_intervals(operator: Operator, path: PathLike) -> int:
    """Write ISI or a tree over the pixels of binary images. Gives the number of intervals."""
    task = operator.task
    if task.input.kind != "binary" or task.target.outputs != 2:
        raise _unfit(path, f"maps {task.input} to {task.target}")
    if not isinstance(operator, WOperator) or (offsets := pixel_offsets(operator.extractor)) is None:
        raise _unfit(path, "combines operators, or reads other features than pixels")
    intervals = intervals_of(operator.classifier, len(offsets))
    if intervals is None:
        name = getattr(operator.classifier, "description", type(operator.classifier).__name__)
        raise _unfit(path, f"has the classifier {name}")

    points = _for_ink(intervals.points, task)
    words = np.hstack([to_words(points == HIT), to_words(points != MISS)])
    white = max(task.target.values)
    label = int(task.target.values[1] == white)
    lines = [" ".join(f"{word:x}" for word in row) + f" {label}" for row in words.tolist()]
    note = (
        f"# {MARK}: ink {task.input.ink}, classifies {'ink' if task.ink_only else 'all'}, "
        f"outside {'white' if task.outside == white else 'black'}"
    )
    header = [note, ".t 0", f".n {len(lines)}", f".l {1 - label}", trios_text.WINDOW_FOLLOWS]
    sides, rows = windows.window_text(windows.from_offsets(offsets))
    trios_text.write(path, "ITVSPEC", sides, [*rows, ".d", *lines], header)
    return len(lines)


def _parse(path: PathLike, lines: list[Line], points: int, default_is_white: bool) -> np.ndarray:
    """Each line has an interval's least pattern, its greatest, and its label. White is a hit."""
    count, label, numbers = 2 * word_count(points), str(int(not default_is_white)), []
    for line in lines:
        *words, last = line.text.split()
        if len(words) != count or not all(map(_WORD.fullmatch, words)):
            expected = f"{count} hexadecimal words of 32 bits and a label, for a window of {points} points"
            raise trios_text.unexpected(path, line, expected)
        if last != label:
            raise trios_text.unexpected(path, line, f"the label {label} last, since the default is the other")
        numbers.append([int(word, 16) for word in words])
    least, greatest = map(from_words, np.hsplit(np.array(numbers, np.uint32).reshape(-1, count), 2))
    is_empty = (least > greatest).any(axis=1) | least[:, points:].any(axis=1)
    if is_empty.any():
        expected = "a least pattern that lies within the window and within the greatest pattern"
        raise trios_text.unexpected(path, lines[is_empty.argmax()], expected)
    return (least + greatest)[:, :points].astype(np.int8) - 1


def _task(text: str, default_is_white: bool) -> Task:
    note = _NOTE.search(text, 0, 1000)
    ink, classifies, outside = note.groups() if note else ("white", "all", "black")
    values = (255, 0) if default_is_white else (0, 255)
    return Task(
        # The usual share of ink is unknown, so no page can be refused as inverted.
        input=InputKind(kind="binary", ink="black" if ink == "black" else "white", ink_share=0.5),
        target=Classes(values=values, positive=values[1], black_and_white=True),
        outside=255 if outside == "white" else 0,
        ink_only=classifies == "ink",
    )


def _for_ink(points: np.ndarray, task: Task) -> np.ndarray:
    """A hit is white in a file, and ink in a classifier. This converts either way."""
    return points if task.input.ink == "white" else -points


def _unfit(path: PathLike, found: str) -> WoptError:
    return WoptError(
        f"{path}: an interval file holds ISI or one tree, over the pixels of binary images and with two "
        f"classes, but this model {found}. Train one with --classifier isi or --classifier tree."
    )
