"""The summary of a cross-validated grid, as a table and as a plot."""

import json
from textwrap import shorten
from typing import Any

from wopt.base.files import PathLike
from wopt.report.figures import BLUE, GREY, ORANGE, new_figure, save_figure

_MOST_PLOTTED = 40


def search_table(search: dict[str, Any]) -> list[dict[str, Any]]:
    """Flat rows, in the grid's order."""
    table = []
    for row in search["rows"]:
        folds = row.get("folds", [None] * search["folds"])
        table.append(
            {key: _cell(value) for key, value in row["settings"].items()}
            | {search["measure"]: row.get("mean"), "deviation": row.get("deviation")}
            | {f"fold {number}": value for number, value in enumerate(folds, 1)}
            | {key: row.get(key) for key in ("training_seconds", "chosen", "problem")}
        )
    return table


def plot_search(search: dict[str, Any], path: PathLike) -> None:
    """A line for each variant, the best first: its folds, their mean, and its training time."""
    measure, scored = search["measure"], [row for row in search["rows"] if "mean" in row]
    rows = sorted(scored, key=lambda row: row["mean"], reverse=measure != "error")[:_MOST_PLOTTED]
    labels = [_label(row["settings"]) for row in rows]
    figure = new_figure(7 + 0.075 * max(map(len, labels)), 1.7 + 0.28 * len(rows))
    scores, times = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    for line, row in enumerate(rows):
        colour = ORANGE if row["chosen"] else BLUE
        scores.plot(row["folds"], [line] * len(row["folds"]), "|", color=GREY, markersize=9)
        scores.plot(row["mean"], line, "o", color=colour)
        times.barh(line, row["training_seconds"], 0.5, color=colour)
    scores.set_yticks(range(len(rows)), labels, parse_math=False)
    scores.set(
        xlabel=f"held-out {measure}: each fold (tick) and their mean (dot)", ylim=(len(rows) - 0.5, -0.5)
    )
    times.set_xlabel("training, s")
    for axes in (scores, times):
        axes.spines[["top", "right"]].set_visible(False)
    some = f": the best {len(rows)} of {len(scored)}" * (len(rows) < len(scored))
    figure.suptitle(f"Cross-validation in {search['folds']} folds{some}")
    save_figure(figure, path)


def _cell(value: Any) -> Any:
    return json.dumps(value, default=str) if isinstance(value, dict | list) else value


def _label(settings: dict[str, Any]) -> str:
    words = (f"{key.rpartition('.')[2]} {_cell(value)}" for key, value in settings.items())
    return shorten(", ".join(words), 90, placeholder=" ...") or "the config"
