"""Options that several commands share."""

import logging
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from wopt.base.spread import use_scheduler
from wopt.cli.terminal import Terminal

Decorator = Callable[[Callable[..., Any]], Any]

FILE = click.Path(path_type=Path, readable=False)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _binarize(context: click.Context, parameter: click.Parameter, text: str | None) -> str | float | None:
    try:
        return text if text in (None, "otsu") else float(str(text))
    except ValueError:
        raise click.BadParameter(f"expected otsu or a grey level, found {text!r}.") from None


def _comma_list(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def terminal(function: Callable[..., Any]) -> Any:
    """Adds --jobs, --quiet and --json, and passes the command a `terminal`."""

    @click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads. [default: one a core]")
    @click.option("--quiet", is_flag=True, help="Show no progress or notes.")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @wraps(function)
    def command(jobs: int | None, quiet: bool, as_json: bool, **arguments: Any) -> None:
        terminal = Terminal(as_json, quiet)
        with terminal.working(jobs):
            function(terminal=terminal, **arguments)

    return command


def scheduler(function: Callable[..., Any]) -> Any:
    """Adds --scheduler, and runs the command with that cluster."""

    @click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, as in tcp://HOST:8786.")
    @wraps(function)
    def command(scheduler: str | None, **arguments: Any) -> None:
        logging.getLogger("distributed.client").disabled = True  # it logs tracebacks for what wopt explains
        with use_scheduler(scheduler):
            function(**arguments)

    return command


overwrite = click.option("--overwrite", is_flag=True, help="Replace files that wopt did not write.")

# These pass on to `Reading`, under the same names.
inputs = _together(
    click.option("--ink", type=click.Choice(["black", "white"]), help="The ink of binary inputs."),
    click.option("--binarize", metavar="otsu|N", callback=_binarize, help="Threshold the inputs first."),
    click.option(
        "--memory", type=click.IntRange(16), metavar="MIB", help="The memory budget. [default: 800]"
    ),
)
labels = _together(
    click.option("--positive", metavar="VALUE", help="The class for F1: a level, black, white or #rrggbb."),
    click.option("--ignore", metavar="VALUE", help="The value of unlabelled pixels in the ideals."),
)
ideals = _together(
    click.option("--ideals", type=click.Choice(["classes", "grey"]), help="What the ideals' values are."),
    click.option(
        "--classes", metavar="A,B,...", callback=_comma_list, help="Snap the ideals to these values."
    ),
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="[default: 0]")

training = _together(
    click.option(
        "-o", "--output", type=FILE, required=True, metavar="MODEL", help="The model file to write."
    ),
    click.option("-c", "--config", type=FILE, metavar="CONFIG.yaml", help="Settings; options override them."),
    click.option("--test", metavar="TEST.set", help="Score the model on this set."),
    seed,
    inputs,
    labels,
    ideals,
    overwrite,
)
