"""wopt run: a whole experiment from a config."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from wopt.base.errors import WoptError
from wopt.cli import options
from wopt.cli.summaries import training_lines
from wopt.cli.terminal import Terminal
from wopt.experiments.run import FILES, Run
from wopt.experiments.search.grid import read_variants


@click.command("run")
@click.argument("path", metavar="CONFIG.yaml", type=options.FILE)
@click.option("-o", "--output", type=options.FILE, metavar="FOLDER", help="[default: runs/CONFIG]")
@click.option(
    "--data", type=options.FILE, metavar="FOLDER", help="Take the sets of the same names from here."
)
@options.seed
@options.inputs
@options.labels
@options.ideals
@options.overwrite
@options.terminal
@options.scheduler
def command(
    path: Path, output: Path | None, data: Path | None, overwrite: bool, terminal: Terminal, **rest: Any
) -> None:
    """Train, test and plot, leaving a folder with the config, model, measures and results.

    Of a config's grid of settings, cross-validation on the training images picks one.

    \b
    Examples:
      wopt run configs/nilc.yaml -o runs/first
      wopt run configs/grid.yaml
    """
    variants = read_variants(path, **rest)
    config = variants[0].config
    if config.data.training is None:
        raise WoptError(f"{path}: names no data.training. Add it, or run: wopt train SET -c {path} -o MODEL")
    if data is not None:
        sets = config.data.mapped(lambda name: str(data / Path(name).name))
        variants = [each._replace(config=replace(each.config, data=sets)) for each in variants]
    folder = output or Path(config.output or Path("runs", path.stem))
    if (folder / FILES["config"]).resolve() == path.resolve():
        raise WoptError(f"{path}: the run would replace this config with its own. Give -o another folder.")
    terminal.show(Run(folder, overwrite).perform(variants), training_lines)
