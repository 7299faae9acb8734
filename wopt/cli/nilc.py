"""wopt nilc: combine a few small operators."""

from pathlib import Path
from typing import Any

import click

from wopt.base import registry
from wopt.base.errors import WoptError
from wopt.cli import options
from wopt.cli.terminal import Terminal
from wopt.cli.training import config_from, train_and_show
from wopt.experiments.config import Config
from wopt.experiments.methods import Family, NilcMethod

_COUNT = click.IntRange(1)


def _lambdas(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text in (None, "auto"):
        return text
    try:
        return tuple(map(float, str(text).replace(",", " ").split()))
    except ValueError:
        raise click.BadParameter(f"expected auto, or numbers such as 4.2 or 1,2,4; found {text!r}.") from None


@click.command("nilc")
@click.argument("level1", metavar="LEVEL1.set")
@click.argument("level2", metavar="[LEVEL2.set]", required=False)
@click.option("--domain", metavar="9x7|FILE", help="Where the windows lie: rows by columns. [default: 9x7]")
@click.option("--points", type=_COUNT, metavar="N", help="In each candidate's window. [default: 40]")
@click.option(
    "--lambda", "lamb", metavar="L[,L...]|auto", callback=_lambdas, help="Larger keeps fewer. [default: 4.2]"
)
@click.option("--max-iter", type=_COUNT, metavar="N", help="The most candidates. [default: 50]")
@click.option("--max-age", type=_COUNT, metavar="N", help="Stop after so many without gain. [default: 10]")
@click.option("--precomputed", is_flag=True, default=None, help="Train all candidates first.")
@click.option("--probabilities", is_flag=True, default=None, help="Combine probabilities, not votes.")
@click.option("--classifier", metavar="KIND", help="Of the candidates. [default: tree]")
@click.option("--extractor", metavar="KIND", help="Of the candidates. [default: raw]")
@click.option("--plot", type=options.FILE, metavar="FILE", help="Draw the progress, as PNG, SVG or PDF.")
@options.training
@options.terminal
@options.scheduler
def command(
    level1: str,
    level2: str | None,
    classifier: str | None,
    extractor: str | None,
    plot: Path | None,
    output: Path,
    config: Path | None,
    test: str | None,
    overwrite: bool,
    terminal: Terminal,
    **rest: Any,
) -> None:
    """Train operators on random windows, and combine the best few.

    Candidates are trained on LEVEL1.set, and chosen on LEVEL2.set. One set is split in two.

    \b
    Examples:
      wopt nilc level1.set level2.set -o model.wopt --test test.set --plot progress.png
      wopt nilc training.set -o model.wopt --lambda 1,2,4
    """
    method = {name: rest.pop(name) for name in NilcMethod.__struct_fields__ if name in rest}
    if classifier or extractor:
        usual = registry.find("extractor", extractor or "raw").usual_classifier
        method["candidates"] = (Family(classifier=classifier or usual, extractor=extractor or "raw"),)
    settings = config_from(config, level1, level2, test, rest)
    if not isinstance(settings.operator, NilcMethod) and settings.operator != Config().operator:
        raise WoptError(f"{config}: expected 'method: nilc', found another method. Use wopt train for it.")
    train_and_show(settings.with_method(NilcMethod, **method), output, plot, overwrite, terminal)
