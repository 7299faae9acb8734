"""The features of a two-level operator: the outputs of the first level."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from wopt.combine.members import OverOperators
from wopt.combine.outputs import outputs_of, scored_classes, support
from wopt.combine.vote import WeightedVote
from wopt.data import windows
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import value_name
from wopt.data.tiles import Tile
from wopt.data.windows import Window
from wopt.features.raw import Domain, Patterns
from wopt.features.tables import Table, Values
from wopt.operators.base import Operator


class CombinationPattern(OverOperators):
    """The votes or, with `probabilities`, the probabilities of trained operators.

    Of more than two classes, a classifier sees each member's support for each class.
    """

    def __init__(self, *operators: Operator, probabilities: bool = False) -> None:
        super().__init__(operators)
        self.probabilities = bool(probabilities)

    def __len__(self) -> int:
        return self.width if self.probabilities else len(self.operators)

    @property
    def width(self) -> int:
        return len(self.operators) * len(scored_classes(self.task.target.outputs))

    @property
    def reach(self) -> int:
        return self.members_reach

    @property
    def raw_window(self) -> Window | None:
        is_all_raw = all(operator.raw_window is not None for operator in self.operators)
        return self._domain.window if is_all_raw and self._domain else None

    def extract(self, tile: Tile | Patterns) -> Table:
        classes, columns = self.task.target.outputs, []
        for outputs in self._outputs(range(len(self.operators)), tile, self._patterns(tile)):
            columns += (
                [support(outputs, k, classes) for k in scored_classes(classes)] if classes > 1 else [*outputs]
            )
        return Values(np.stack(columns))

    def shortcut(self, classifier: Any, tile: Tile | Patterns) -> np.ndarray | None:
        """Of a weighted vote, the lighter members are asked only where they could change the outcome."""
        if not isinstance(classifier, WeightedVote) or self.task.target.outputs != 2 or len(self) < 3:
            return None
        heavy, light = classifier.heavy_and_light()
        patterns, votes = self._patterns(tile), Values(np.zeros((len(self), len(tile)), np.uint8))
        votes.data[heavy] = np.concatenate(self._outputs(heavy, tile, patterns))
        answers, doubtful = classifier.predict_without(light, votes)
        if len(doubtful):
            votes = votes.take(doubtful)
            votes.data[light] = np.concatenate(
                self._outputs(light, _at(tile, doubtful), _at(patterns, doubtful))
            )
            answers[doubtful] = classifier.predict(votes)
        return answers

    def _patterns(self, tile: Tile | Patterns) -> Tile | Patterns:
        return self._domain.read(tile) if self._domain and isinstance(tile, Tile) else tile

    def _outputs(self, numbers: Iterable[int], tile: Tile | Patterns, patterns: Tile | Patterns) -> list:
        members = (self.operators[number] for number in numbers)
        return [
            outputs_of(member, tile if member.raw_window is None else patterns, self.task, self.probabilities)
            for member in members
        ]

    def feature_names(self) -> list[str]:
        values, numbers = self.task.target.values, range(1, len(self.operators) + 1)
        classes = [f" on {value_name(value)}" for value in values] if len(values) > 2 else [""]
        return [f"operator {number}{name}" for number in numbers for name in classes]

    @cached_property
    def _domain(self) -> Domain | None:
        """Members that read raw pixels share one extraction."""
        raw = [window for operator in self.operators if (window := operator.raw_window) is not None]
        return Domain(windows.union(raw)) if raw else None

    def _own_values(self, table: Table, task: Task) -> np.ndarray:
        matrix, values = table.matrix(), task.target.values
        if not values or (self.probabilities and len(values) > 2):
            return matrix
        if self.probabilities:
            return matrix if values[1] > values[0] else 255 - matrix  # of the higher value, as votes are
        votes = (
            matrix > 0 if len(values) == 2 else matrix.reshape(len(matrix), -1, len(values)).argmax(axis=2)
        )
        return np.asarray(task.target.own_values(votes.astype(np.uint8)))


def _at(pixels: Tile | Patterns, rows: np.ndarray) -> Tile | Patterns:
    if isinstance(pixels, Tile):
        return pixels.at(pixels.positions.take(rows))
    return Patterns(pixels.domain, pixels.table.take(rows))
