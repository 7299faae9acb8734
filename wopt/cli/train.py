"""wopt train: learn an operator from an Imageset."""

from pathlib import Path
from typing import Any

import click

from wopt.base.errors import WoptError
from wopt.cli import options
from wopt.cli.terminal import Terminal
from wopt.cli.training import config_from, train_and_show
from wopt.experiments.methods import WindowMethod


@click.command("train")
@click.argument("training", metavar="TRAINING.set")
@click.argument("level2", metavar="[LEVEL2.set]", required=False)
@click.option("--window", metavar="9x7|FILE", help="Rows by columns, or a window file.")
@click.option("--classifier", metavar="KIND", help="Such as tree, forest or boost.")
@click.option("--extractor", metavar="KIND", help="The window's features. [default: raw]")
@options.training
@options.terminal
def command(
    training: str,
    level2: str | None,
    window: str | None,
    classifier: str | None,
    extractor: str | None,
    output: Path,
    config: Path | None,
    test: str | None,
    overwrite: bool,
    terminal: Terminal,
    **reading: Any,
) -> None:
    """Learn an operator from an Imageset.

    \b
    Examples:
      wopt train training.set -o model.wopt --test test.set
      wopt train training.set -o tree.wopt --window 9x7 --classifier tree
      wopt train level1.set level2.set -o two.wopt -c configs/two-level.yaml
    """
    settings = config_from(config, training, level2, test, reading)
    if window or classifier or extractor:
        if settings.operator.has_levels:
            raise WoptError(
                f"{config}: has two levels, so --window, --classifier and --extractor do not fit it."
            )
        settings = settings.with_method(
            WindowMethod, window=window, classifier=classifier, extractor=extractor
        )
    train_and_show(settings, output, None, overwrite, terminal)
