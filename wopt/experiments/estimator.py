"""wopt as a scikit-learn estimator, whose samples are whole images."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from wopt.base.errors import WoptError
from wopt.classifiers.base import Classifier
from wopt.experiments.automatic import train
from wopt.experiments.components import build
from wopt.operators.woperator import WOperator

Images = Sequence[Any] | np.ndarray


class OperatorClassifier(BaseEstimator):
    """Without `window`, `classifier` and `extractor`, it trains by the automatic plan.

    Those two are wopt's classes or instances, or their names in configs. It is not a `ClassifierMixin`,
    so that cross-validation divides the images and does not try to stratify them.
    """

    def __init__(
        self,
        window: Any = None,
        classifier: Any = None,
        extractor: Any = None,
        preset: Any = "default",
        time_limit: float | None = None,
        ink: str | None = None,
        positive: float | str | None = None,
        ignore: float | str | None = None,
        seed: int = 0,
    ) -> None:
        self.window, self.classifier, self.extractor = window, classifier, extractor
        self.preset, self.time_limit, self.seed = preset, time_limit, seed
        self.ink, self.positive, self.ignore = ink, positive, ignore

    def fit(self, images: Images, ideals: Images, masks: Images | None = None) -> Self:
        examples = _examples(images, ideals, masks)
        reading: dict[str, Any] = {
            "ink": self.ink,
            "positive": self.positive,
            "ignore": self.ignore,
            "seed": self.seed,
        }
        if self.window is None and self.classifier is None and self.extractor is None:
            self.operator_ = train(examples, self.preset, time_limit=self.time_limit, **reading)
        else:
            parts = (
                self._part("classifier", self.classifier, "tree"),
                self._part("extractor", self.extractor, "raw"),
            )
            self.operator_ = WOperator("9x7" if self.window is None else self.window, *parts).train(
                examples, **reading
            )
        self.classes_ = self.operator_.classes
        return self

    def predict(self, images: Images, masks: Images | None = None) -> Any:
        """A result for each image: an array of them if `images` is one, and else a list."""
        check_is_fitted(self)
        return _like(images, [self.operator_.apply(*pair) for pair in _examples(images, masks)])

    def predict_proba(self, images: Images, masks: Images | None = None) -> Any:
        """(rows, columns, classes) for each image, in the order of `classes_`."""
        check_is_fitted(self)
        return _like(images, [self.operator_.probabilities(*pair) for pair in _examples(images, masks)])

    def score(self, images: Images, ideals: Images, masks: Images | None = None) -> float:
        """The share of right pixels or, for shades of grey, minus the mean absolute error."""
        check_is_fitted(self)
        return bool(len(self.classes_)) - self.operator_.eval(_examples(images, ideals, masks))

    def _part(self, role: str, given: Any, default: str) -> Any:
        if given is None or isinstance(given, str | dict):
            return build(role, given or default, self.seed)
        if role == "classifier" and not isinstance(given, type | Classifier):
            from wopt.classifiers.scikit import SKClassifier

            return SKClassifier(clone(given))
        return clone(given, safe=False) if not isinstance(given, type) else given


def _examples(images: Images, *others: Images | None) -> list[tuple[Any, ...]]:
    if isinstance(images, str) or (isinstance(images, np.ndarray) and images.ndim == 2):
        raise WoptError("Expected a list of images, found one image. Put it in a list.")
    lists = [images, *(each for each in others if each is not None)]
    if len({len(each) for each in lists}) > 1:
        raise WoptError(
            f"Expected as many ideals and masks as images, found {[len(each) for each in lists]}."
        )
    return list(zip(*lists, strict=True))


def _like(images: Images, results: list[np.ndarray]) -> Any:
    return np.stack(results) if isinstance(images, np.ndarray) and images.dtype != object else results
