"""Pictures on the grid of a window: heat maps and hit-or-miss templates."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from wopt.classifiers.isi import HIT, MISS
from wopt.report.figures import ORANGE

Point = tuple[int, int]

_TEMPLATE = {HIT: ("ink", "#111111"), MISS: ("paper", "white"), 0: ("either", "#b9cfdd")}
_ELSEWHERE: dict[str, Any] = {"facecolor": "#f3eee6", "edgecolor": "#e0d8ca", "hatch": "///"}
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


def half_sides(points: Iterable[Point] | np.ndarray) -> Point:
    """How many rows and columns to show at each side of the origin."""
    rows, columns = np.abs(np.array([(0, 0), *points])).max(axis=0).tolist()
    return max(rows, columns // 4, 1), max(columns, rows // 4, 1)


def draw_heat(axes: Any, shares: Mapping[Point, float], halves: Point, norm: Normalize) -> Any:
    """Gives what a colour bar needs."""
    points = sorted(shares, key=shares.__getitem__)  # where cells overlap, the greatest lies on top
    values = [shares[point] for point in points]
    return _draw_cells(axes, np.array(points), halves, array=values, cmap="Blues", norm=norm)


def draw_window(axes: Any, offsets: np.ndarray, halves: Point) -> None:
    _draw_cells(axes, offsets, halves, facecolors=_TEMPLATE[0][1])


def draw_template(axes: Any, offsets: np.ndarray, interval: np.ndarray) -> None:
    colours = [_TEMPLATE[point][1] for point in interval.tolist()]
    _draw_cells(axes, offsets, half_sides(offsets), facecolors=colours)


def template_legend() -> list[Patch]:
    points = [Patch(facecolor=colour, edgecolor="grey", label=name) for name, colour in _TEMPLATE.values()]
    return [*points, Patch(label="not in the window", **_ELSEWHERE)]


def _draw_cells(axes: Any, offsets: np.ndarray, halves: Point, **colouring: Any) -> Any:
    """A square for each point, and a ring at the origin. Other places are hatched."""
    rows, columns = halves
    is_sparse = len(offsets) < rows * columns
    side = max(1, max(halves) / 22) if is_sparse else 1  # far-flung points must stay visible
    squares = offsets.reshape(-1, 1, 2)[..., ::-1] + side * _CORNERS
    cells = PolyCollection(
        list(squares), edgecolors="#8c8c8c", linewidths=min(0.4, 4 / max(halves)), **colouring
    )
    axes.add_collection(cells)
    if max(halves) < 12:  # else the ring would hide the cell
        axes.plot(
            0, 0, "o", markersize=5, markerfacecolor="none", markeredgecolor=ORANGE, markeredgewidth=1.3
        )
    axes.set(xlim=(-columns - side / 2, columns + side / 2), ylim=(rows + side / 2, -rows - side / 2))
    axes.set(aspect="equal", xticks=[], yticks=[])
    axes.patch.set(**_ELSEWHERE)
    axes.spines[:].set_color("#8c8c8c")
    return cells
