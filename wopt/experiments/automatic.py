"""`wopt.train`: the best operator for a set, with nothing to choose."""

import time
from typing import Any

from wopt.data.dataset import SetLike, as_dataset
from wopt.experiments import schema
from wopt.experiments.methods import Training, deadline_for
from wopt.experiments.plan.planner import AutoMethod, Preset
from wopt.operators.base import Operator


def train(
    imageset: SetLike,
    preset: Preset = "default",
    *,
    time_limit: float | None = None,
    group: str | None = None,
    **reading: Any,
) -> Operator:
    """Plan and train. The operator's `record` has the `plan`, its `settings` and the `held_out` estimate."""
    deadline = deadline_for(time_limit, time.monotonic())
    method = schema.convert({"preset": preset, "group": group}, AutoMethod)
    return method.train(Training(as_dataset(imageset, **reading), None, deadline))
