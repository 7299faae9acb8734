"""The report's charts. Each is an SVG of its own, so that they reflow on a narrow screen."""

import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import matplotlib
import msgspec
import numpy as np
from matplotlib.colors import PowerNorm, to_rgb
from matplotlib.patheffects import withStroke

from wopt.data.meaning.values import value_name
from wopt.operators.scoring.curves import Curve
from wopt.report.figures import BLUE, GREY, ORANGE, new_figure

MOST_CURVES = 12
_OUTLINE = withStroke(linewidth=2.6, foreground=GREY)


class Chart(NamedTuple):
    title: str
    svg: bytes


class _Nilc(msgspec.Struct):
    val_error: list[float]
    num_operators: list[float]
    best_iteration: list[int]


def curve_charts(
    curves: Mapping[float, Curve], colours: Mapping[float, str], own_point: Mapping[str, Any] | None
) -> Iterator[Chart]:
    """`own_point` has the measures of the results as they were given, which is one point of each curve."""
    roc, precision = _axes("false positive rate", "recall"), _axes("recall", "precision")
    for index, (value, curve) in enumerate(curves.items()):
        line = {"color": BLUE} if own_point else _class_line(value, colours[value], index)
        roc.plot(curve.false_positive_rate, curve.recall, **line)
        precision.plot(curve.recall, curve.precision, drawstyle="steps-pre", **line)
    roc.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    if own_point:
        point = {"color": ORANGE, "label": "the results as given"}
        roc.plot(1 - own_point["specificity"], own_point["recall"], "o", **point)
        precision.plot(own_point["recall"], own_point["precision"] or 0, "o", **point)
    for axes in (roc, precision):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    roc.legend(loc="lower right", ncols=1 + (len(curves) > 6), fontsize=8, handlelength=2.6)
    yield _chart("ROC", roc)
    yield _chart("Precision and recall", precision)


def training_charts(record: Mapping[str, Any]) -> Iterator[Chart]:
    """A record comes from a model file, so whatever in it has another shape is left out."""
    if nilc := _typed(record.get("nilc"), _Nilc):
        chosen = [best + 1 for best in nilc.best_iteration[-1:]]
        for label, heights in (("error on set 2", nilc.val_error), ("operators", nilc.num_operators)):
            axes = _axes("iteration", label)
            axes.step(range(1, len(heights) + 1), heights, ".-", where="post", color=BLUE)
            for iteration in chosen:
                axes.axvline(iteration, color=ORANGE, linestyle="--", label=f"chosen: {iteration}")
                axes.legend()
            yield _progress_chart(f"NILC: {label}", axes)
    curve = _typed(record.get("curve"), dict[str, list[float | None]]) or {}
    if len({len(column) for column in curve.values()}) == 1:
        (along, steps), *columns = curve.items()
        for label, column in columns:
            axes = _axes(along, label)
            axes.plot(np.array(steps, float), np.array(column, float), ".-", color=BLUE, markersize=3)
            yield _progress_chart(f"{label[:1].upper()}{label[1:]}", axes)


def heat_map(shares: np.ndarray, names: list[str]) -> Chart:
    axes = _axes("result", "ideal", (6.2, 5.4))
    image = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="none")
    ticks = range(0, len(names), len(names) // 20 + 1)
    axes.set_xticks(ticks, [names[tick] for tick in ticks], rotation=90)
    axes.set_yticks(ticks, [names[tick] for tick in ticks])
    axes.grid(False)
    axes.figure.colorbar(image, label="share of the ideal's class", shrink=0.8)
    return _chart("Confusion matrix", axes)


def _class_line(value: float, colour: str, index: int) -> dict[str, Any]:
    """A user's own colours may look alike, or be too pale for white paper."""
    line = {"label": value_name(value), "color": colour, "linestyle": ("-", "--", "-.")[index % 3]}
    return line | {"path_effects": [_OUTLINE] if sum(to_rgb(colour)) > 2.4 else []}


def _typed(value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return None


def _axes(across: str, up: str, size: tuple[float, float] = (4.2, 3.5)) -> Any:
    axes = new_figure(*size).subplots()
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(up, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    return axes


def _progress_chart(title: str, axes: Any) -> Chart:
    axes.set_ylim(bottom=min(0, axes.dataLim.ymin))
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_major_locator().set_params(integer=True)  # where two whole numbers are in view
    return _chart(title, axes)


def _chart(title: str, axes: Any) -> Chart:
    """With a fixed salt and no date, the same findings give the same bytes."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "wopt"}):
        axes.figure.savefig(svg, format="svg", metadata={"Date": None})
    return Chart(title, svg.getvalue())
