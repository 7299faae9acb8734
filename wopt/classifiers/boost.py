"""The built-in boosted trees."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wopt.classifiers.base import Classifier
from wopt.classifiers.boosting import Ensemble, Examples, Settings, Source, boost
from wopt.features.rows import Rows
from wopt.features.tables import Bits, Table

_MOST_SCORES = 2**26  # training keeps a float for each row and class


class Boost(Settings, Classifier):
    """Gradient-boosted trees, for large windows. `Settings` lists what can be chosen."""

    can_regress = True
    learned = ("ensemble",)
    ensemble: Ensemble

    def fit(self, rows: Rows) -> None:
        if len(rows) * len(rows.classes) > _MOST_SCORES:
            shuffled = np.random.default_rng(self.seed).permutation(len(rows))
            rows = rows.take(np.sort(shuffled[: _MOST_SCORES // len(rows.classes)]))
        self.fit_examples([Examples(source_of(rows.table), rows.targets)], len(rows.classes))

    def fit_examples(self, training: Sequence[Examples], classes: int, **options: Any) -> None:
        """Train on rows that may still lie in their images. For regression, `classes` is 0.

        The options are those of `boost`. If they stop training early, `stages` records where.
        """
        self.ensemble = boost(training, classes or None, self, **options)
        if options:
            self.stages = len(self.ensemble)

    def scores(self, table: Table) -> np.ndarray:
        apply = self.ensemble.scores if self.ensemble.margin is None else self.ensemble.probabilities
        return apply(source_of(table))

    def predict(self, table: Table) -> np.ndarray:
        return self.ensemble.labels(source_of(table))

    def check(self, features: int, outputs: int) -> None:
        self.ensemble.check(features, outputs if outputs > 1 else None)

    def state(self) -> dict[str, Any]:
        return dict(vars(self.ensemble))

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        return super().rebuild(settings, {"ensemble": Ensemble(**state)})


def source_of(table: Table) -> Source:
    """A table that is not yet filled stays so."""
    if table.lookup:
        source = Source(*table.lookup, packed=isinstance(table, Bits))
    elif isinstance(table, Bits):
        source = Source.of_words(table.data, 64 * len(table.data))
    else:
        source = Source.of_values(table.data)
    return replace(source, offsets=source.offsets[table.columns])
