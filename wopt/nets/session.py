"""What surrounds a training run without changing what it learns, and what the run reports."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wopt.data.meaning.task import Task


class Preview(NamedTuple):
    """Some crops. Ideals and results are class indices, or shades from 0 to 1."""

    images: np.ndarray  # (crops, rows, columns, channels)
    ideals: np.ndarray
    results: np.ndarray
    labelled: np.ndarray


class Epoch(NamedTuple):
    number: int  # from 1
    step: int
    is_first: bool  # that took a step
    task: Task
    measures: dict[str, float]
    previews: dict[str, Preview]  # of the training and the validation images


class Session(NamedTuple):
    deadline: float = math.inf  # on the clock of `time.monotonic`
    snapshot: Path | None = None  # written after each epoch
    resume: bool = False
    on_epoch: Callable[[Epoch], None] | None = None
