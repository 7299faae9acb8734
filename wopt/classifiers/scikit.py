"""Any scikit-learn classifier, fitted by scikit-learn."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.errors import WoptError, whole_number
from wopt.classifiers import scikit_saving
from wopt.classifiers.base import Classifier
from wopt.classifiers.scikit_conversion import converted
from wopt.data.meaning.task import Task
from wopt.features.rows import Rows
from wopt.features.tables import Table


class SKClassifier(Classifier):
    """The estimator sees ink as 255, and the classes as their values in the ideals.

    Fitted trees, forests and linear models are converted to wopt's own, which then do the work.
    `estimator` may be a name such as "ensemble.RandomForestClassifier", with `parameters` for it.
    """

    def __init__(
        self, estimator: Any, *, parameters: dict[str, Any] | None = None, most_rows: int | None = None
    ) -> None:
        if isinstance(estimator, str):
            estimator = scikit_saving.estimator_named(estimator, parameters or {})
        if not all(hasattr(type(estimator), name) for name in ("fit", "predict")):
            raise WoptError(
                f"Expected a scikit-learn classifier such as DecisionTreeClassifier(), found {estimator!r}."
            )
        self.estimator = estimator
        self.most_rows = None if most_rows is None else whole_number("most_rows", most_rows)
        self.description = ""
        self._converted: Classifier | None = None
        self._classes = np.empty(0, np.uint8)  # which of the task's classes each of the estimator's is
        self._outputs = 0

    @property
    def is_fitted(self) -> bool:
        return self._outputs > 0

    @property
    def conversion(self) -> tuple[Classifier, np.ndarray] | None:
        """wopt's own form of the estimator, if it has one, and which of the task's classes it gives."""
        return (self._converted, self._classes) if self._converted else None

    def fit(self, rows: Rows) -> None:
        if self.estimator is None:
            raise WoptError(f"A loaded {self.description} cannot be trained again. Make a new SKClassifier.")
        values = np.array(rows.classes)
        labels = values.astype(np.int64) if (values % 1 == 0).all() else values.argsort().argsort()
        with self._explaining("could not be fitted", ValueError, TypeError):
            self.estimator.fit(rows.table.matrix(), labels[rows.targets])
        if not hasattr(self.estimator, "classes_"):
            raise WoptError(f"Expected a classifier, found {type(self.estimator).__name__}.")
        self._classes = np.array(list(map(labels.tolist().index, self.estimator.classes_)), np.uint8)
        self._outputs = len(labels)
        self._converted = converted(self.estimator)
        self.description = type(self.estimator).__name__
        if not self._converted:
            self.estimator = deepcopy(self.estimator)  # the caller may fit theirs again

    def scores(self, table: Table) -> np.ndarray:
        scores = np.zeros((self._outputs, len(table)), np.float32)
        if self._converted:
            scores[self._classes] = self._converted.scores(table)
        elif hasattr(self.estimator, "predict_proba"):
            with self._explaining("failed", Exception):
                scores[self._classes] = self.estimator.predict_proba(table.matrix()).T
        else:
            scores[self.predict(table), np.arange(len(table))] = 1
        return scores

    def predict(self, table: Table) -> np.ndarray:
        if self._converted:
            return self._classes.take(self._converted.predict(table))
        with self._explaining("failed", Exception):
            labels = self.estimator.predict(table.matrix()).reshape(len(table))
            return self._classes[np.searchsorted(self.estimator.classes_, labels)]

    @contextmanager
    def _explaining(self, what: str, *kinds: type[Exception]) -> Iterator[None]:
        try:
            yield
        except kinds as error:
            raise WoptError(f"{type(self.estimator).__name__} {what}: {error}") from error

    def adopt(self, task: Task) -> Task:
        require(self._outputs == task.target.outputs, "number of classes")
        return task

    def check(self, features: int, outputs: int) -> None:
        require_array(self._classes, np.uint8, (None,), "classes")
        require(self._outputs == outputs and self._classes.max() < outputs, "classes")
        if self._converted:
            require(isinstance(self._converted, Classifier), "classifier")
            self._converted.check(features, len(self._classes))
        else:
            require(len(self.estimator.classes_) == len(self._classes), "classes")
            require(getattr(self.estimator, "n_features_in_", features) == features, "number of features")

    def settings(self) -> dict[str, Any]:
        return {"most_rows": self.most_rows}

    def state(self) -> dict[str, Any]:
        state = {"description": self.description, "classes": self._classes, "outputs": self._outputs}
        model = {"converted": self._converted} if self._converted else scikit_saving.dump(self.estimator)
        return state | model

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        classifier = cls.__new__(cls)
        classifier.most_rows, classifier.description = settings["most_rows"], str(state["description"])
        classifier._classes, classifier._outputs = state["classes"], state["outputs"]
        classifier._converted = state.get("converted")
        classifier.estimator = None if classifier._converted else scikit_saving.load(state)
        return classifier
