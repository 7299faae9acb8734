"""The summary of a cross-validated grid, as a table and as a plot."""

import json
from collections.abc import Iterator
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


def ranked(search: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows that have a score, the best first. Each has a `label` of the settings that tell it apart."""
    rows = [row for row in search["rows"] if "mean" in row]
    every = [dict(_flattened(row["settings"])) for row in rows]
    keys = dict.fromkeys(key for settings in every for key in settings)
    varying = [key for key in keys if len({settings.get(key) for settings in every}) > 1] or list(keys)
    rows = [
        row | {"label": _label({key: settings[key] for key in varying if key in settings})}
        for row, settings in zip(rows, every, strict=True)
    ]
    return sorted(rows, key=lambda row: row["mean"], reverse=search["measure"] != "error")


def plot_search(search: dict[str, Any], path: PathLike) -> None:
    """A line for each variant, the best first: its folds, their mean, and its training time."""
    measure, scored = search["measure"], ranked(search)
    rows = scored[:_MOST_PLOTTED]
    labels = [shorten(row["label"], 110, placeholder=" ...") for row in rows]
    figure = new_figure(7 + 0.075 * max(map(len, labels)), 1.7 + 0.28 * len(rows))
    scores, times = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    for line, row in enumerate(rows):
        colour = ORANGE if row["chosen"] else BLUE
        scores.plot(row["folds"], [line] * len(row["folds"]), "|", color=GREY, markersize=9)
        scores.plot(row["mean"], line, "o", color=colour)
        times.barh(line, row["training_seconds"], 0.5, color=colour)
    scores.set_yticks(range(len(rows)), labels, parse_math=False)
    scores.set(
        xlabel=f"held-out {measure}: each fold (tick), their mean (dot), the best in orange",
        ylim=(len(rows) - 0.5, -0.5),
    )
    times.set_xlabel("training, s")
    for axes in (scores, times):
        axes.spines[["top", "right"]].set_visible(False)
    some = f": the best {len(rows)} of {len(scored)}" * (len(rows) < len(scored))
    figure.suptitle(f"Cross-validation in {search['folds']} folds{some}")
    save_figure(figure, path)


def _flattened(section: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{path}{key}.")
        else:
            yield f"{path}{key}", value if isinstance(value, str) else json.dumps(value, default=str)


def _cell(value: Any) -> Any:
    return json.dumps(value, default=str) if isinstance(value, dict | list) else value


def _label(settings: dict[str, str]) -> str:
    last_steps = [key.rpartition(".")[2] for key in settings]
    keys = last_steps if len(set(last_steps)) == len(settings) else list(settings)
    return ", ".join(map("{} {}".format, keys, settings.values())) or "the config"
