"""wopt eval: score a model on a test set."""

from pathlib import Path
from typing import Any

import click

from wopt.cli import options
from wopt.cli.summaries import evaluation_lines
from wopt.cli.terminal import Terminal
from wopt.operators.model_file import load


@click.command("eval")
@click.argument("model", type=options.FILE)
@click.argument("test", metavar="TEST.set")
@click.option("--per-image", is_flag=True, help="Also list each image's measures.")
@click.option("--skip-border", is_flag=True, help="Leave out half a window at each border, as TRIOS does.")
@options.inputs
@options.labels
@options.terminal
def command(
    model: Path, test: str, per_image: bool, skip_border: bool, terminal: Terminal, **reading: Any
) -> None:
    """Score a model on a test set.

    \b
    Example:
      wopt eval model.wopt test.set --per-image
    """
    evaluation = load(model).measure(test, skip_border=skip_border, **reading)
    terminal.show(evaluation.as_dict(per_image), evaluation_lines)
