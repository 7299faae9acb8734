"""Training, saving and testing as a config says."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from wopt.base.errors import WoptError
from wopt.base.extras import require_package
from wopt.base.files import PathLike, check_writable
from wopt.data.dataset import Dataset, SetLike
from wopt.data.meaning.task import Task
from wopt.experiments.config import AnyMethod, Config
from wopt.experiments.methods import Training, deadline_for
from wopt.experiments.network import SNAPSHOT
from wopt.operators.base import Operator
from wopt.operators.model_file import save
from wopt.operators.scoring.evaluation import evaluate
from wopt.operators.scoring.measures import Evaluation

log = logging.getLogger(__name__)

CheckTest = Callable[[str, Task], None]  # takes the test set's name, and the training set's task

_SHOWN = ("plan", "stages", "context", "threshold", "held_out", "held_out_by", "network", "contest")


@dataclass
class Trained:
    operator: Operator
    config: Config  # one that trains the same operator again
    seconds: float
    evaluation: Evaluation | None = None

    def summary(self) -> dict[str, Any]:
        task, record = self.operator.task, self.operator.record
        summary: dict[str, Any] = {
            "input": str(task.input),
            "output": str(task.target),
            "ink": task.input.ink,
        }
        summary |= {"ink_only": task.ink_only, "training_seconds": round(self.seconds, 3)}
        summary |= {key: record[key] for key in _SHOWN if key in record}
        if nilc := record.get("nilc"):
            chosen = next(run for run in nilc["sweep"] if run["lambda"] == nilc["lamb"])
            summary |= chosen | {"iterations": len(nilc["val_error"]), "sweep": nilc["sweep"]}
        return summary | (self.evaluation.as_dict() if self.evaluation else {})


def train_config(
    config: Config,
    model_path: PathLike | None = None,
    *,
    check: CheckTest = lambda test, task: None,
    started: float | None = None,
    folder: Path | None = None,
    resume: bool = False,
    evaluate: Callable[[Operator, Dataset, bool], Evaluation] = evaluate,
) -> Trained:
    started = started or time.monotonic()
    check_method(config)
    if resume and not config.operator.has_network:
        raise WoptError("Only a network's training can be resumed. Leave out --resume.")
    if folder:
        check_writable(folder / SNAPSHOT)
    training, test = checked_sets(config, check)
    deadline = deadline_for(config.time_limit, started)
    operator = config.operator.train(training._replace(deadline=deadline, folder=folder, resume=resume))
    config.operator.note_in(operator)
    seconds, exact = time.monotonic() - started, msgspec.convert(operator.record["settings"], AnyMethod)
    if seconds > 1.1 * (config.time_limit or seconds):
        log.warning("Reading the images and training the smallest model took longer than the time limit.")
    trained = Trained(operator, msgspec.structs.replace(config, operator=exact, time_limit=None), seconds)
    try:
        if test:
            trained.evaluation = evaluate(operator, test, config.skip_border)
            operator.record["measures"] = trained.evaluation.as_dict() | {"seen_in_training": None}
    finally:  # a failed test must not cost the model
        if model_path is not None:
            save(operator, model_path)
    return trained


def check_method(config: Config) -> None:
    if config.time_limit and not config.operator.keeps_time:
        raise WoptError(
            "Only the automatic plan, networks and the method 'boosted' can keep a time limit. Leave it out."
        )
    if config.operator.has_network:
        require_package("torch", "Networks")


def checked_sets(config: Config, check: CheckTest) -> tuple[Training, Dataset | None]:
    """Find now, and not after training, what would stop the test, and whatever else `check` looks for."""
    data = config.data
    if data.training is None:
        raise WoptError(
            "No training set is named. Give one on the command line, or as data.training in the config."
        )
    training = training_for(config, data.training, data.level2)
    if data.test is None:
        return training, None
    test = Dataset(data.test, config.seeded_reading)
    test.check(training.first.task)
    check(data.test, training.first.task)
    return training, test


def training_for(config: Config, first: SetLike, second: SetLike | None) -> Training:
    reading = config.seeded_reading
    training = Training(Dataset(first, reading), None if second is None else Dataset(second, reading))
    return training if config.operator.has_levels else Training(training.whole, None)
