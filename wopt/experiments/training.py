"""Training, saving and testing as a config says."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.dataset import Dataset
from wopt.data.task import Task
from wopt.experiments.config import Config
from wopt.experiments.methods import Training
from wopt.operators.base import Operator
from wopt.operators.evaluation import evaluate
from wopt.operators.measures import Evaluation
from wopt.operators.model_file import save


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
        if nilc := record.get("nilc"):
            chosen = next(run for run in nilc["sweep"] if run["lambda"] == nilc["lamb"])
            summary |= chosen | {"iterations": len(nilc["val_error"]), "sweep": nilc["sweep"]}
        return summary | (self.evaluation.as_dict() if self.evaluation else {})


def train_config(
    config: Config,
    model_path: PathLike | None = None,
    *,
    check: Callable[[Task], None] = lambda task: None,
    evaluate: Callable[[Operator, Dataset, bool], Evaluation] = evaluate,
) -> Trained:
    """Every set is checked before training starts. With a test set, so is whatever `check` looks at."""
    started, data, reading = time.perf_counter(), config.data, config.seeded_reading
    if data.training is None:
        raise WoptError(
            "No training set is named. Give one on the command line, or as data.training in the config."
        )
    training = Training(
        Dataset(data.training, reading), None if data.level2 is None else Dataset(data.level2, reading)
    )
    if not config.operator.has_levels:
        training = Training(training.whole, None)
    test = None if data.test is None else Dataset(data.test, reading)
    if test:
        test.check(training.first.task)
        check(training.first.task)

    operator = config.operator.train(training)
    operator.record["settings"] = msgspec.to_builtins(config.operator)
    trained = Trained(operator, config, time.perf_counter() - started)
    try:
        if test:
            trained.evaluation = evaluate(operator, test, config.skip_border)
            operator.record["measures"] = trained.evaluation.as_dict() | {"seen_in_training": None}
    finally:  # a failed test must not cost the model
        if model_path is not None:
            save(operator, model_path)
    return trained
