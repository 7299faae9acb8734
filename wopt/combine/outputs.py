"""What a first-level operator tells the second level: a byte or a few for each pixel."""

import numpy as np

from wopt.data.meaning.targets import Classes
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.features.raw import Patterns
from wopt.operators.base import Operator
from wopt.operators.tiling import to_bytes


def outputs_of(operator: Operator, pixels: Tile | Patterns, task: Task, probabilities: bool) -> np.ndarray:
    """(planes, pixels), in the classes of `task`, which include the operator's own.

    Of two classes, one plane: 255 is a vote for the positive one, and a probability p is 255 p.
    Of more, one plane of class indices, or a plane of probabilities for each class.
    """
    tile: Tile = pixels  # type: ignore[assignment]
    target, own = task.target, operator.task.target.values
    if not isinstance(target, Classes):
        return operator.predict(tile)[None]
    if not probabilities:
        votes = operator.predict(tile)
        if own != target.values:
            votes = target.indices_of(own).astype(np.uint8).take(votes)
        return (np.negative(votes) if target.outputs == 2 else votes)[None]
    scores, index_of_own = operator.scores(tile), target.indices_of(own)
    if target.outputs == 2:
        return to_bytes(scores[index_of_own == 1])
    planes = np.zeros((target.outputs, len(pixels)), np.uint8)
    planes[index_of_own] = to_bytes(scores)
    return planes


def support(outputs: np.ndarray, index: int, classes: int) -> np.ndarray:
    """From 0 to 255, how much these outputs speak for one class."""
    if classes == 2:
        return outputs[0]
    return outputs[index] if len(outputs) > 1 else np.negative((outputs[0] == index).view(np.uint8))


def scored_classes(classes: int) -> range:
    """Those that get a fit against the rest."""
    return range(1, 2) if classes == 2 else range(classes)
