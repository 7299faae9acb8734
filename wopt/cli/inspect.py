"""wopt inspect: show what a model is and what it learned."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from wopt.base.errors import WoptError
from wopt.base.files import check_output
from wopt.cli import options
from wopt.cli.summaries import number
from wopt.cli.terminal import Terminal
from wopt.operators.model_file import load
from wopt.report.description import describe
from wopt.report.figures import plot_format

_LEADERS = 5
_MEASURES = ("images", "error", "f1", "mean_f1", "psnr")
_SINGULAR = {"leaves": "leaf"}


@click.command("inspect")
@click.argument("model", type=options.FILE)
@click.option("--plot", type=options.FILE, metavar="FILE", help="Draw what it learned: .png, .svg or .pdf.")
@click.option("--image", type=options.FILE, metavar="FILE", help="Also plot a network's feature maps of it.")
@click.option("--cite", is_flag=True, help="Print BibTeX for the methods it uses, and nothing else.")
@options.overwrite
@options.terminal
def command(
    model: Path, plot: Path | None, image: Path | None, cite: bool, overwrite: bool, terminal: Terminal
) -> None:
    """Show a model's structure, size, reach and training record.

    \b
    Examples:
      wopt inspect model.wopt --plot model.png
      wopt inspect model.wopt --cite > methods.bib
    """
    if image and not plot:
        raise WoptError("--image adds feature maps to a plot. Give --plot FILE too.")
    if plot:
        plot_format(plot)
        check_output(plot, overwrite)
    operator = load(model)
    result = {"model": model, "bytes": model.stat().st_size} | describe(operator)
    if plot:
        from wopt.report.model_plot import plot_model

        plot_model(operator, plot, image)
        result["plot"] = plot
    if cite:
        result["bibtex"] = operator.cite_me()
    terminal.show(result, (lambda result: [result["bibtex"]]) if cite else _lines)


def _lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"Model: {result['model']} ({result['bytes'] / 1024:,.1f} KiB)"
    yield f"Input: {result['input']}{'; only the ink is classified' * result['ink_only']}"
    yield f"Output: {result['output']}"
    yield f"Reach: {_count(result['reach'], 'pixels')}"
    yield "Structure:"
    yield from _structure_lines(result["structure"], 1)
    for level, importance in enumerate(result["importance"], 1):
        yield from _importance_lines(importance, f" of level {level}" * (len(result["importance"]) > 1))
    yield from _training_lines(result["training"])
    if "plot" in result:
        yield f"Plot: {result['plot']}"


def _structure_lines(node: dict[str, Any], depth: int) -> Iterator[str]:
    if "number" in node and not any(part["parts"] for part in node["parts"]):  # a plain member takes one line
        yield "  " * depth + "; ".join(map(_phrase, [node, *node["parts"]]))
        return
    yield "  " * depth + f"{node['role']}: " * (node["role"] != "operator") + _phrase(node)
    for part in node["parts"]:
        yield from _structure_lines(part, depth + 1)


def _phrase(node: dict[str, Any]) -> str:
    size, name = dict(node["size"]), node["kind"]
    if "rows" in size:
        name += f" {size.pop('rows')}x{size.pop('columns')}"
    facts = [f"{key} {value}" for key, value in node["settings"].items() if key not in size]
    facts += [_count(value, key) if key.endswith("s") else f"{key} {value}" for key, value in size.items()]
    return _member_label(node) + name + f" ({', '.join(facts)})" * bool(facts)


def _member_label(node: dict[str, Any]) -> str:
    if "weight" in node:
        return "operator {number}, weight {weight:.2f}: ".format(**node)
    if "share" in node:
        return "operator {number}, share {share:.0%}: ".format(**node)
    return f"operator {node['number']}: " if "number" in node else ""


def _importance_lines(importance: dict[str, Any], whose: str) -> Iterator[str]:
    if points := [point for point in importance["points"][:_LEADERS] if point["share"]]:
        listed = ", ".join("({row:+}, {column:+}) {share:.1%}".format(**point) for point in points)
        yield f"Leading points{whose} (row, column): {listed}"
    if len(importance["planes"]) > 1:
        yield f"Leading {'planes' if points else 'features'}{whose}:"
        yield from (
            f"  {share:6.1%}  {name}" for name, share in islice(importance["planes"].items(), _LEADERS)
        )


def _training_lines(record: dict[str, Any]) -> Iterator[str]:
    if not record["pages"]:
        yield "Training: no record"
        return
    yield f"Training: {_count(record['pages'], 'pages')}, seed {record.get('seed')}"
    if isinstance(nilc := record.get("nilc"), dict) and isinstance(nilc.get("val_error"), list):
        yield f"  NILC: {_count(len(nilc['val_error']), 'candidates')}, lambda {nilc.get('lamb')}"
    if isinstance(settings := record.get("settings"), dict):
        plain = {
            name: value for name, value in settings.items() if value and not isinstance(value, list | dict)
        }
        yield "  Settings: " + ", ".join(f"{name} {value}" for name, value in plain.items())
    if isinstance(measures := record.get("measures"), dict):
        yield "  Test: " + ", ".join(
            f"{name} {number(measures[name])}" for name in _MEASURES if name in measures
        )


def _count(count: int, things: str) -> str:
    return f"{count:,} {things if count != 1 else _SINGULAR.get(things, things[:-1])}"
