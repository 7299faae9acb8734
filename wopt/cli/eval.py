"""wopt eval: score a model, or a folder of results, on a test set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from wopt.cli import options
from wopt.cli.summaries import evaluation_lines, file_lines
from wopt.cli.terminal import Terminal
from wopt.report.evaluating import evaluate, output_files


@click.command("eval")
@click.argument("subject", metavar="(MODEL | RESULTS_FOLDER)", type=options.FILE)
@click.argument("test", metavar="TEST.set")
@click.option("--per-image", is_flag=True, help="Also list each image's measures.")
@click.option("--skip-border", is_flag=True, help="Leave out half a window at each border, as TRIOS does.")
@click.option(
    "--window", metavar="9x7|FILE", help="Leave out half of this window; a folder has none of its own."
)
@click.option(
    "--report", type=options.FILE, metavar="FILE.html", help="Write a page with curves and pictures."
)
@click.option(
    "--csv", type=options.FILE, metavar="FILE.csv", help="Each image's measures. [default: beside the report]"
)
@options.overwrite
@options.inputs
@options.labels
@options.ideals
@options.terminal
@options.scheduler
def command(subject: Path, test: str, per_image: bool, terminal: Terminal, **settings: Any) -> None:
    """Score a model, or any tool's results, on a test set.

    A result has its input's name, with any image extension. --ideals and --classes are for folders:
    a model knows its classes.

    \b
    Examples:
      wopt eval model.wopt test.set --report report.html
      wopt eval results/ test.set --per-image
    """
    result = evaluate(subject, test, **settings).as_dict(per_image)
    if files := output_files(settings["report"], settings["csv"]):
        result["files"] = files
    terminal.show(result, _lines)


def _lines(result: dict[str, Any]) -> Iterator[str]:
    yield from evaluation_lines(result)
    if "files" in result:
        yield from file_lines(result["files"])
