"""Linear classifiers."""

import numpy as np

from wopt.base.component import require_array
from wopt.base.errors import WoptError
from wopt.classifiers.base import Classifier, winners
from wopt.features.rows import Rows
from wopt.features.tables import Table


class Linear(Classifier):
    """A margin for each class, or one for the second of two. scikit-learn's models become this."""

    learned = ("weights", "bias")
    weights: np.ndarray
    bias: np.ndarray

    def fit(self, rows: Rows) -> None:
        raise WoptError("To train a linear classifier, use scikit-learn's, such as LogisticRegression.")

    def margins(self, table: Table) -> np.ndarray:
        return table.weighted_sums(self.weights, self.bias)

    def scores(self, table: Table) -> np.ndarray:
        margins = self.margins(table)
        if len(margins) == 1:
            margins = np.vstack([np.zeros_like(margins), margins])
        odds = np.exp(margins - margins.max(axis=0))
        return (odds / odds.sum(axis=0)).astype(np.float32)

    def predict(self, table: Table) -> np.ndarray:
        return winners(self.margins(table))

    def check(self, features: int, outputs: int) -> None:
        margins = 1 if outputs == 2 else outputs
        require_array(self.weights, np.float64, (margins, features), "linear weights")
        require_array(self.bias, np.float64, (margins,), "linear bias")
