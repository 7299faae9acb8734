"""wopt train: learn an operator from an Imageset."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from wopt.base import registry
from wopt.base.errors import WoptError
from wopt.cli import options
from wopt.cli.terminal import Terminal
from wopt.cli.training import config_from, train_and_show
from wopt.experiments.methods import WindowMethod
from wopt.experiments.plan.boosted import BoostedMethod
from wopt.experiments.plan.planner import AutoMethod


@click.command("train")
@click.argument("training", metavar="TRAINING.set")
@click.argument("level2", metavar="[LEVEL2.set]", required=False)
@click.option("--preset", type=click.Choice(["fast", "default", "best"]), help="Of the automatic plan.")
@click.option(
    "--time-limit", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="For training."
)
@click.option("--resume", is_flag=True, help="Go on from a network's last snapshot.")
@click.option("--group", metavar="REGEX", help="Hold out together the inputs whose names share this text.")
@click.option("--window", metavar="9x7|FILE", help="Rows by columns, or a window file.")
@click.option("--classifier", metavar="KIND", help="Such as tree, forest or boost.")
@click.option("--extractor", metavar="KIND", help="The window's features. [default: raw]")
@options.training
@options.terminal
def command(
    training: str,
    level2: str | None,
    preset: str | None,
    time_limit: float | None,
    resume: bool,
    group: str | None,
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

    With no options, wopt looks at the data and makes a plan, which it saves beside the model.
    --window, --classifier and --extractor train just that operator: by default, a tree on the raw
    pixels of a 9x7 window.

    \b
    Examples:
      wopt train training.set -o model.wopt --test test.set
      wopt train training.set -o tree.wopt --window 9x7 --classifier tree
      wopt train level1.set level2.set -o two.wopt -c configs/two-level.yaml
    """
    settings = config_from(config, training, level2, test, reading)
    method = settings.operator
    if window or classifier or extractor:
        if preset or group or method.has_levels:
            others = f"the two levels of {config}" if method.has_levels else "--preset or --group"
            raise WoptError(f"--window, --classifier and --extractor do not go with {others}. Leave one out.")
        if extractor and not classifier and isinstance(method, AutoMethod):
            classifier = registry.find("extractor", extractor).usual_classifier
        kind = BoostedMethod if isinstance(method, BoostedMethod) else WindowMethod
        settings = settings.with_method(kind, window=window, classifier=classifier, extractor=extractor)
    elif isinstance(method, BoostedMethod) and not preset:
        settings = settings.with_method(BoostedMethod, group=group)
    elif preset or group:
        if not isinstance(method, AutoMethod):
            raise WoptError(f"--preset and --group are for the automatic plan, but {config} names a method.")
        settings = settings.with_method(AutoMethod, preset=preset, group=group)
    settings = replace(settings, time_limit=time_limit or settings.time_limit)
    train_and_show(settings, output, None, overwrite, terminal, resume)
