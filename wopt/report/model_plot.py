"""The picture of what a model learned: a stack of panels, each shown only where it applies."""

import re
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import FuncFormatter, MaxNLocator

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.base.structure import kind_name
from wopt.classifiers.anatomy import Intervals, intervals_of
from wopt.combine.pattern import CombinationPattern
from wopt.data import windows
from wopt.data.meaning.values import value_name
from wopt.features.places import pixel_offsets
from wopt.operators.base import Image, Operator
from wopt.operators.woperator import WOperator
from wopt.report.figures import BLUE, Panel, new_figure, save_figure
from wopt.report.importance import (
    Shares,
    by_plane,
    by_point,
    member_shares,
    member_weights,
    shares_of,
    stages,
)
from wopt.report.network_plot import network_panels
from wopt.report.window_pictures import draw_heat, draw_template, draw_window, half_sides, template_legend

_NORMALISED = re.compile(r"normalised\((\w+|mix\([^()]*\)), by=\w+\)")
_WIDTH, _COLUMNS = 10.0, 8
_MOST_MEMBERS, _MOST_INTERVALS, _MOST_BARS, _MOST_PLANES = 24, 16, 14, 5


def plot_model(operator: Operator, path: PathLike, image: Image | None = None) -> Any:
    """Gives the figure. With an image, it shows a network's feature maps too."""
    levels = list(stages(operator))
    panels = [
        panel._replace(title=f"Level {number}: {panel.title}") if len(levels) > 1 else panel
        for number, level in enumerate(levels, 1)
        for panel in _panels(level)
    ]
    panels += network_panels(operator, image)
    if not panels:
        raise WoptError(
            f"{path}: the plot shows windows and filters, and this {kind_name(operator)} operator has none."
        )
    heights = [panel.height for panel in panels]
    figure = new_figure(_WIDTH, sum(heights))
    figure.get_layout_engine().set(w_pad=0.07, h_pad=0.07)
    parts = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)
    for panel, part in zip(panels, parts.ravel(), strict=True):
        part.suptitle(panel.title, x=0.01, ha="left", fontweight="bold", fontsize=11)
        panel.draw(part)
    save_figure(figure, path)
    return figure


def _panels(operator: WOperator) -> Iterator[Panel]:
    owner, whose = operator, ""
    if isinstance(operator.extractor, CombinationPattern):
        members, shares = operator.extractor.members, member_shares(operator)
        order = np.argsort(np.negative(shares), kind="stable").tolist() or list(range(len(members)))
        shown = order[:_MOST_MEMBERS]
        title = "The operators combined" + ("" if shown == order else f" ({len(shown)} of {len(order)})")
        height = _grid_height(len(shown), _offsets(operator))
        yield Panel(title, height, partial(_draw_members, operator, shown))
        owner, whose = members[order[0]], f" of operator {order[0] + 1}"
    yield from _importance_panels(operator)
    if isinstance(owner, WOperator):
        yield from _interval_panels(owner, whose)


def _importance_panels(operator: WOperator) -> Iterator[Panel]:
    shares = shares_of(operator)
    if not any(shares.values()):
        reason = "it uses no feature" if shares else "its classifier does not say which points matter"
        yield Panel(f"The window ({reason})", 3.6, partial(_draw_window, operator))
        return
    planes = by_plane(shares)
    if not by_point(shares):
        yield Panel("The features that matter", 3.6, partial(_draw_importance, operator, shares))
        return
    title = "The points and planes that matter" if len(planes) > 1 else "The points that matter"
    yield Panel(title, 4.6 if len(planes) > 1 else 3.8, partial(_draw_importance, operator, shares))
    maps = {name: by_point({k: v for k, v in shares.items() if k.plane == name}) for name in planes}
    spread = [(name, points) for name, points in maps.items() if len(points) > 1 and planes[name]]
    if spread and sum(map(bool, maps.values())) > 1:
        leading = dict(spread[:_MOST_PLANES])
        yield Panel("The points of the leading planes", 2.9, partial(_draw_planes, leading))


def _interval_panels(operator: WOperator, whose: str) -> Iterator[Panel]:
    task, offsets = operator.task, pixel_offsets(operator.extractor)
    if offsets is None or task.input.kind != "binary" or not task.target.values:
        return
    values = task.target.values
    background = 0 if len(values) == 2 else values.index(task.outside) if task.outside in values else -1
    intervals = intervals_of(operator.classifier, len(offsets), background, _MOST_INTERVALS)
    if intervals is not None and len(intervals.points):
        title = f"The {'most-used' if intervals.sizes.any() else 'first'} intervals{whose}"
        height = _grid_height(len(intervals.points), offsets) + 0.3
        yield Panel(title, height, partial(_draw_intervals, intervals, offsets, values))


def _draw_members(operator: WOperator, shown: list[int], figure: Any) -> None:
    members, weights, shares = operator.extractor.members, member_weights(operator), member_shares(operator)
    heats = [by_point(shares_of(members[index])) for index in shown]
    halves = half_sides([*_offsets(operator), *(point for heat in heats for point in heat)])
    for index, heat, axes in zip(shown, heats, _grid(figure, len(shown)), strict=True):
        if heat:
            draw_heat(axes, heat, halves, _norm(heat))
        else:
            draw_window(axes, _offsets(members[index]), halves)
        amount = f"weight {weights[index]:.2f}" if weights else f"{shares[index]:.0%}" if shares else ""
        axes.set_title(f"operator {index + 1}\n{amount}".strip(), fontsize=9)


def _draw_window(operator: WOperator, figure: Any) -> None:
    axes, offsets = figure.subplots(), _offsets(operator)
    draw_window(axes, offsets, half_sides(offsets))
    _number_axes(axes)


def _draw_importance(operator: WOperator, shares: Shares, figure: Any) -> None:
    points, planes = by_point(shares), by_plane(shares)
    left, right = (part.subplots() for part in figure.subfigures(1, 2, width_ratios=(5, 6)))
    if points:
        heat = draw_heat(left, points, half_sides(points), _norm(points))
        bar = left.inset_axes((1.05, 0, 0.05, 1))
        figure.colorbar(heat, bar, format=_percent(), ticks=_round_ticks(5)).ax.tick_params(labelsize=8)
    else:
        draw_window(left, _offsets(operator), half_sides(_offsets(operator)))
    _number_axes(left)
    named_points = {f"row {row:+}, column {column:+}": share for (row, column), share in points.items()}
    _draw_bars(right, named_points if points and len(planes) == 1 else planes)


def _draw_bars(axes: Any, shares: dict[str, float]) -> None:
    names = [name for name, share in shares.items() if share][:_MOST_BARS]
    axes.barh(range(len(names)), [shares[name] for name in names], color=BLUE)
    axes.set_yticks(
        range(len(names)), [_wrapped(name, 62, 2) for name in names], fontsize=7, parse_math=False
    )
    note = "\n* with its contrast normalised" * any(map(_NORMALISED.search, names))
    axes.set(ylim=(max(len(names), 6) - 0.4, -0.6), xlabel=f"share of importance{note}")
    axes.xaxis.set(major_formatter=_percent(), major_locator=_round_ticks(5))
    axes.tick_params("x", labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_planes(maps: dict[str, dict[Any, float]], figure: Any) -> None:
    for (name, points), axes in zip(maps.items(), _grid(figure, len(maps), _MOST_PLANES), strict=True):
        draw_heat(axes, points, half_sides(points), _norm(points))
        axes.set_title(_wrapped(name, 30, 4), fontsize=7, parse_math=False)
        _number_axes(axes, labelled=False)


def _draw_intervals(
    intervals: Intervals, offsets: np.ndarray, values: tuple[float, ...], figure: Any
) -> None:
    for points, index, size, axes in zip(*intervals, _grid(figure, len(intervals.points)), strict=True):
        draw_template(axes, offsets, points)
        used = f"\n{size:,} pixel{'s' * int(size != 1)}" if size else ""
        axes.set_title(f"gives {value_name(values[index])}{used}", fontsize=9)
    figure.legend(handles=template_legend(), loc="outside lower right", ncols=4, frameon=False, fontsize=9)


def _grid(figure: Any, count: int, columns: int = _COLUMNS) -> list[Any]:
    grid = figure.add_gridspec(-(-count // columns), columns)
    return [figure.add_subplot(grid[index]) for index in range(count)]


def _grid_height(count: int, offsets: np.ndarray) -> float:
    rows, columns = half_sides(offsets)
    cell = 0.92 * _WIDTH / _COLUMNS * min((2 * rows + 1) / (2 * columns + 1), 1.6)
    return 0.4 + -(-count // _COLUMNS) * (cell + 0.52)


def _offsets(operator: Operator) -> np.ndarray:
    return windows.offsets(operator.window) if isinstance(operator, WOperator) else np.zeros((0, 2), int)


def _norm(shares: dict[Any, float]) -> PowerNorm:
    """By square root, since a few points take most."""
    return PowerNorm(0.5, 0, max(shares.values()) or 1)


def _number_axes(axes: Any, labelled: bool = True) -> None:
    for axis, name in ((axes.xaxis, "column"), (axes.yaxis, "row")):
        axis.set_major_locator(_round_ticks(9 if labelled else 4, integer=True, symmetric=True))
        axis.set_label_text(name if labelled else "")
    axes.tick_params(labelsize=8)


def _round_ticks(most: int, **options: bool) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], **options)


def _percent() -> FuncFormatter:
    return FuncFormatter(lambda share, _: f"{100 * share:g}%")


def _wrapped(name: str, width: int, lines: int) -> str:
    """A plane's name may be a long formula."""
    brief = _NORMALISED.sub(r"\1*", name)
    breakable = brief.replace("(", "( ")
    return textwrap.fill(breakable, width, max_lines=lines, placeholder=" …").replace("( ", "(")
