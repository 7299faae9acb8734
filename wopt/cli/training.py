"""What `train` and `nilc` share."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from wopt.base.errors import WoptError
from wopt.base.files import check_output
from wopt.cli.summaries import training_lines
from wopt.cli.terminal import Terminal
from wopt.experiments.config import Config, Data
from wopt.experiments.plan.planner import AutoMethod
from wopt.experiments.training import train_config


def config_from(
    path: Path | None, first: str, second: str | None, test: str | None, options: dict[str, Any]
) -> Config:
    """Sets named on the command line replace all of the config's, which belong with other data."""
    config = Config() if path is None else Config.read(path)
    if config.grid or config.cross_validation:
        raise WoptError(f"{path}: has a grid or cross-validation, which only `wopt run {path}` does.")
    return replace(config.overridden(**options), data=Data(training=first, level2=second, test=test))


def train_and_show(
    config: Config, model: Path, plot: Path | None, overwrite: bool, terminal: Terminal, resume: bool = False
) -> None:
    files = {"model": model}
    if plot is not None:
        from wopt.report.figures import plot_format

        plot_format(plot)
        if plot.resolve() == model.resolve():
            raise WoptError(f"{plot}: the plot would replace the model. Give --plot another name.")
        files["plot"] = plot
    if config.operator.keeps_time and (config.time_limit or isinstance(config.operator, AutoMethod)):
        files["plan"] = model.with_name(f"{model.stem}.plan.yaml")
    for path in files.values():
        check_output(path, overwrite)
    if config.operator.has_network:
        files["logs"] = model.with_name(f"{model.stem}.logs")
    trained = train_config(config, model, started=terminal.started, folder=files.get("logs"), resume=resume)
    if "plan" in files:
        trained.config.write(files["plan"])
    if plot is not None:
        from wopt.report.progress import plot_progress

        plot_progress(trained.operator.record["nilc"], plot)
    terminal.show(trained.summary() | {"files": files}, training_lines)
