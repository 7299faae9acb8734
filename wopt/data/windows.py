"""Windows: 2-D uint8 arrays of 0 and 1, whose origin is at `(height // 2, width // 2)`."""

import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.base.limits import MAX_WINDOW_POINTS, MAX_WINDOW_SIDE
from wopt.data import trios_text

Window = NDArray[np.uint8]
WindowLike = ArrayLike | PathLike

_SIZE = re.compile(r"(-?[0-9]{1,12})(?:\s*[xX\N{MULTIPLICATION SIGN}]\s*(-?[0-9]{1,12}))?")
FIELDS = {"h": "the number of rows", "w": "the number of columns"}


def square(n: int) -> Window:
    return rectangle(n, n)


def rectangle(h: int, w: int) -> Window:
    """A full window of `h` rows and `w` columns."""
    _check_sides(h, w)
    _check_points(int(h) * int(w))
    return np.ones((h, w), np.uint8)


def random_win(
    domain: WindowLike,
    n: int,
    include_center: bool = False,
    rndstate: np.random.RandomState | np.random.Generator | int | None = None,
) -> Window:
    """Keep the first `n` of `rndstate.permutation` over the domain's points in raster order.

    With `include_center`, keep the origin and the first `n - 1` others.
    `rndstate` may be a seed; without it, NumPy's global state is used.
    """
    domain = as_window(domain)
    points = domain.ravel().nonzero()[0]
    if not isinstance(n, int | np.integer) or not 1 <= n <= len(points):
        raise WoptError(
            f"A random window takes 1 to {len(points)} points from this domain, not {n!r}. "
            "Change the number of points or the domain."
        )
    if isinstance(rndstate, int | np.integer):
        if not 0 <= rndstate < 2**32:
            raise WoptError(f"Expected a seed from 0 to {2**32 - 1}, found {rndstate}.")
        rndstate = np.random.RandomState(rndstate)
    (rndstate or np.random).shuffle(points)  # the same draws as `permutation`, without its copy
    window = np.zeros(domain.size, np.uint8)
    if include_center:
        height, width = domain.shape
        origin = height // 2 * width + width // 2
        if not domain.flat[origin]:
            raise WoptError("include_center needs the origin to be a point of the domain, and it is not.")
        window[origin] = 1
        points, n = points[points != origin], n - 1
    window[points[:n]] = 1
    return window.reshape(domain.shape)


def is_size(text: str) -> bool:
    return bool(_SIZE.fullmatch(text.strip()))


def as_window(window: WindowLike) -> Window:
    """Make a window from an array (non-zero is a point), a size such as "9x7" or 9, or a file's path."""
    if isinstance(window, np.ndarray):
        return _from_array(window)
    if isinstance(window, int | np.integer) and not isinstance(window, bool):
        return square(int(window))
    if isinstance(window, str) and (size := _SIZE.fullmatch(window.strip())):
        return rectangle(int(size[1]), int(size[2] or size[1]))
    if isinstance(window, str | os.PathLike):
        if not os.path.exists(window):  # noqa: PTH110  (Path.exists raises on over-long names)
            raise WoptError(
                "Expected a window size such as 9x7 (rows by columns) or a window file, "
                f"found {os.fspath(window)!r}, and there is no such file."
            )
        return read_window(window)
    return _from_array(window)


def read_window(path: PathLike) -> Window:
    """Read a TRIOS window file."""
    return parse_window(path, *trios_text.read(path, "WINSPEC", FIELDS))


def parse_window(path: PathLike, fields: dict[str, trios_text.Field], lines: list[trios_text.Line]) -> Window:
    """The window in these lines of a TRIOS file."""
    height, width = fields["h"].value, fields["w"].value
    _check_sides(height, width, f"{path}: the window")
    if len(lines) != height:
        raise WoptError(
            f"{path}, line {fields['h'].line}: '.h {height}' disagrees with the number of rows after '.d', "
            f"which is {len(lines)}. Mend the rows or '.h'."
        )
    rows = ["".join(line.text.replace(",", " ").split()) for line in lines]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width or row.strip("01"):
            raise trios_text.unexpected(path, line, f"{width} values ('.w {width}'), each 0 or 1")
    digits = "".join(rows)
    _check_points(digits.count("1"), f"{path}: the window")
    return np.frombuffer(digits.encode(), np.uint8).reshape(height, width) - np.uint8(ord("0"))


def write_window(window: WindowLike, path: PathLike) -> None:
    """Write a TRIOS window file."""
    trios_text.write(path, "WINSPEC", *window_text(as_window(window)))


def window_text(window: Window) -> tuple[dict[str, int], list[str]]:
    """The fields and lines that `parse_window` reads."""
    return {"h": window.shape[0], "w": window.shape[1]}, [" ".join(map(str, row)) for row in window.tolist()]


def offsets(window: np.ndarray) -> NDArray[np.int64]:
    """The (row, column) of each point relative to the origin, in raster order."""
    rows, columns = window.nonzero()
    result = np.empty((len(rows), 2), np.int64)
    result[:, 0] = rows - window.shape[0] // 2
    result[:, 1] = columns - window.shape[1] // 2
    return result


def from_offsets(offsets: ArrayLike) -> Window:
    """The smallest window with odd sides that holds these (row, column) offsets."""
    points = np.asarray(offsets)
    if points.shape[1:] != (2,) or not points.size or points.dtype.kind not in "iu":
        raise WoptError(
            f"Expected (row, column) integer offsets, found {points.dtype} of shape {points.shape}."
        )
    rows, columns = (max(int(axis.max()), -int(axis.min())) for axis in points.T)
    _check_sides(2 * rows + 1, 2 * columns + 1)
    window = np.zeros((2 * rows + 1, 2 * columns + 1), np.uint8)
    points = points.astype(np.int64, copy=False)
    window[points[:, 0] + rows, points[:, 1] + columns] = 1
    _check_points(int(np.count_nonzero(window)))
    return window


def union(windows: Iterable[np.ndarray]) -> Window:
    """The smallest window with odd sides that holds all these windows' points, with origins aligned."""
    return from_offsets(np.concatenate([np.empty((0, 2), np.int64), *map(offsets, windows)]))


def reach(window: np.ndarray) -> int:
    """How many rows or columns from the origin the farthest point is."""
    return int(np.abs(offsets(window)).max())


def _from_array(values: Any) -> Window:
    try:
        array = np.asarray(values)
    except ValueError:
        raise WoptError("Expected a window whose rows have one length, found ragged rows.") from None
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise WoptError(
            "Expected a window: a 2-D array of 0 and 1, a size such as '9x7' or a window file. "
            f"Found {type(values).__name__} of shape {array.shape} and type {array.dtype}."
        )
    _check_sides(*array.shape)
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise WoptError("Expected a window of 0 and 1, found NaN in it.")
    window = array.astype(bool, order="C")
    _check_points(int(np.count_nonzero(window)))
    return window.view(np.uint8)


def _check_sides(height: int, width: int, subject: str = "The window") -> None:
    for side in (height, width):
        if not isinstance(side, (int, np.integer)) or not 1 <= side <= MAX_WINDOW_SIDE:
            raise WoptError(
                f"{subject} is {height!r}x{width!r}; expected whole sides from 1 to {MAX_WINDOW_SIDE:,}."
            )


def _check_points(count: int, subject: str = "The window") -> None:
    if not count:
        raise WoptError(f"{subject} has no points. Set at least one to 1.")
    if count > MAX_WINDOW_POINTS:
        raise WoptError(
            f"{subject} has {count:,} points, and the limit is {MAX_WINDOW_POINTS:,}. "
            "Use a smaller or a sparser one."
        )
