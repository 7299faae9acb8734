"""wopt check: what a set holds, and everything wrong with it."""

from collections.abc import Iterator
from typing import Any

import click

from wopt.cli import options
from wopt.cli.terminal import Terminal
from wopt.data.check import check_set
from wopt.data.meaning.reading import Reading
from wopt.data.sets.imageset import Imageset


@click.command("check")
@click.argument("path", metavar="SET")
@options.inputs
@options.labels
@options.ideals
@options.terminal
def command(path: str, terminal: Terminal, **reading: Any) -> None:
    """Read a whole set as training would. The exit status is 1 if training would stop.

    \b
    Example:
      wopt check training.set --ignore 128
    """
    findings = check_set(Imageset.read(path), Reading().updated(**reading))
    terminal.show(findings.facts | {"warnings": findings.warnings, "problems": findings.problems}, _lines)
    if findings.problems:
        raise SystemExit(1)


def _lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"Examples: {result['examples']}"
    if "pages" in result:
        yield f"Readable pages: {result['pages']}"
        yield f"Sizes (rows x columns): {_counted(result['sizes'])}"
        yield f"Kinds: {_counted(result['kinds'])}"
    if "input" in result:
        yield f"Input: {result['input']}"
        yield f"Output: {result['output']}"
        yield f"Labelled: {result['labelled_pixels']:,} pixels, in {result['region']}"
        yield from (f"  class {name}: {share:.2%}" for name, share in result["classes"].items())
    yield from (f"Warning: {warning}" for warning in result["warnings"])
    yield from (f"Problem: {problem}" for problem in result["problems"])
    count = len(result["problems"])
    yield f"{count or 'No'} problem{'s' * (count != 1)}."


def _counted(counts: dict[str, int], most: int = 6) -> str:
    others = f", and {len(counts) - most} others" if len(counts) > most else ""
    return ", ".join(f"{name} ({count})" for name, count in list(counts.items())[:most]) + others
