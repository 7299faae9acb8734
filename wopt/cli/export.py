"""wopt export: write a model in another format."""

from pathlib import Path
from pkgutil import resolve_name

import click

from wopt.base.errors import WoptError
from wopt.base.files import check_output
from wopt.cli import options
from wopt.cli.terminal import Terminal
from wopt.operators.model_file import load

# By suffix: the format's name, and a function of (operator, path) that is imported when needed.
_FORMATS = {
    ".bas": ("a TRIOS interval file", "wopt.operators.intervals:write_intervals"),
    ".onnx": ("an ONNX graph", "wopt.nets.onnx_export:write_onnx"),
    ".wopt": ("a wopt model", "wopt.operators.model_file:save"),
}


@click.command("export")
@click.argument("model", type=options.FILE)
@click.option(
    "-o",
    "--output",
    type=options.FILE,
    required=True,
    metavar="FILE",
    help=f"Ends in {' or '.join(_FORMATS)}.",
)
@options.overwrite
@options.terminal
def command(model: Path, output: Path, overwrite: bool, terminal: Terminal) -> None:
    """Write a model in the format that FILE's suffix names.

    \b
    Examples:
      wopt export tree.wopt -o tree.bas       ISI or a binary tree, as TRIOS intervals
      wopt export basis.bas -o basis.wopt     and back
      wopt export net.wopt -o net.onnx        a network, for any ONNX runtime
    """
    if output.suffix.lower() not in _FORMATS:
        choices = " or ".join(f"{suffix} ({name})" for suffix, (name, _) in _FORMATS.items())
        raise WoptError(f"{output}: expected a name that ends in {choices}.")
    name, writer = _FORMATS[output.suffix.lower()]
    check_output(output, overwrite)
    operator = load(model)
    resolve_name(writer)(operator, output)
    terminal.show({"file": output, "format": name}, lambda _: [f"Wrote {output}, {name}."])
