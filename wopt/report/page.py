"""The HTML report: one page that needs no other file, no network and no script."""

import base64
import io
import os
from collections.abc import Callable
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from wopt.base.files import MARK, PathLike, atomic_write
from wopt.data.meaning.values import value_name
from wopt.operators.base import Operator
from wopt.operators.scoring.measures import Confusion
from wopt.report import charts
from wopt.report.digits import number
from wopt.report.findings import Findings
from wopt.report.painters import class_colours, colour_of, unscored_colour

LISTED_PAGES = 50
_LARGEST_TABLE = 16  # classes; a larger confusion matrix is a heat map
_LISTED_CONFUSIONS = 12


def write_page(findings: Findings, name: str, path: PathLike, csv: Path) -> None:
    """`name` is that of the model or the folder, and `csv` the file with every image's measures."""
    evaluation, subject = findings.evaluation, findings.subject
    summary = evaluation.as_dict()
    record = subject.record if isinstance(subject, Operator) else {}
    colours = class_colours(findings.task)
    pages = sorted(evaluation.per_image(), key=lambda page: (page["error"] is None, -(page["error"] or 0)))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "number": number,
        "fixed": lambda value: "n/a" if value is None else f"{value:.4f}",
        "whole": "{:,}".format,
        "percent": _percent,
        "short": _shortener([page["image"] for page in pages]),
        "label": value_name,
        "colour": lambda value: colour_of(value, colours),
        "svg": lambda svg: _data_url("image/svg+xml", svg),
        "webp": _webp,
    }
    template = environment.from_string(files(__package__).joinpath("page.html.jinja").read_text("utf-8"))
    text = template.render(
        mark=MARK,
        name=name,
        is_model=isinstance(subject, Operator),
        findings=findings,
        task=findings.task,
        summary=summary,
        classes=_class_figures(findings, summary) if evaluation.classes else None,
        training=list(charts.training_charts(record)),
        held_out=record.get("held_out"),
        pages=pages[:LISTED_PAGES],
        csv=csv.name,
        unscored=unscored_colour(findings.task),
    )
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def _class_figures(findings: Findings, summary: dict[str, Any]) -> dict[str, Any]:
    evaluation, curves = findings.evaluation, findings.curves()
    confusion: Confusion = evaluation.pooled
    wanted, given = confusion.margins()
    positive = evaluation.positive
    values = sorted({*evaluation.classes, *wanted, *given})
    drawn = sorted(curves, key=lambda value: (value != positive, -wanted[value]))[: charts.MOST_CURVES]
    drawn_curves = {value: curves[value] for value in sorted(drawn)}
    colours = class_colours(findings.task)
    own_point = summary if drawn == [positive] else None
    figures = {
        "rows": list(zip(values, summary["classes"], strict=True)),
        "curves": curves,
        "drawn": len(drawn),
        "charts": [*charts.curve_charts(drawn_curves, colours, own_point)] if drawn else [],
        "wanted": wanted,
        "counts": confusion.counts,
        "heat_map": None,
    }
    if len(values) > _LARGEST_TABLE:
        place = {value: index for index, value in enumerate(values)}
        shares = np.zeros((len(values), len(values)))
        for (ideal, result), count in confusion.counts.items():
            shares[place[ideal], place[result]] = count / wanted[ideal]
        figures["heat_map"] = charts.heat_map(shares, list(map(value_name, values)))
        mistakes = sorted((-count, cell) for cell, count in confusion.counts.items() if cell[0] != cell[1])
        figures["mistakes"] = [cell for _, cell in mistakes[:_LISTED_CONFUSIONS]]
    return figures


def _shortener(names: list[str]) -> Callable[[str], str]:
    """Leaves out the folder that all the images share."""
    folders = zip(*(name.split(os.sep)[:-1] for name in names), strict=False)  # noqa: PTH206
    start = sum(len(same[0]) + 1 for same in takewhile(lambda each: len(set(each)) == 1, folders))
    return lambda name: name[start:]


def _percent(share: float) -> str:
    """Neither a few pixels nor all but a few are rounded away."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def _webp(pixels: np.ndarray, exact: bool) -> str:
    file, image = io.BytesIO(), Image.fromarray(pixels)
    exact = exact or image.getcolors(32) is not None  # flat pictures are smaller without loss
    image.save(file, "WEBP", lossless=exact, quality=20 if exact else 85, method=2)
    return _data_url("image/webp", file.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
