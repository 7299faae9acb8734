"""Kernel approximation (KA): features on which a linear classifier acts as a kernel machine."""

from collections.abc import Callable
from threading import Lock
from typing import Any, ClassVar

import numpy as np

from wopt.base.component import require, require_array
from wopt.base.errors import WoptError, positive_number, random_seed, unknown, whole_number
from wopt.data.dataset import Dataset, SetLike
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.data.windows import WindowLike
from wopt.features.base import Extractor
from wopt.features.composite import Composite
from wopt.features.mixtures import Mixtures
from wopt.features.raw import RAWFeatureExtractor
from wopt.features.sample import Sample
from wopt_ext import kernels

_KERNELS = ("auto", "poly", "gaussian", "rbf")
_FITTING_ROWS = 20_000
_MAX_COMPONENTS = 4096
_MAX_GAIN = 3000  # between the map's directions. Beyond it, one holds only float32's rounding errors.
_MAX_POWER = 1e30
_LOWEST_EXPONENT = -60  # arithmetic on denormal numbers is slow
_blas_lock = Lock()  # BLAS has one thread count for the whole process


class NystromFeatures(Composite):
    """The Nyström map of another extractor's standardised features.

    The kernel is "poly", `(gamma x.y + 1) ** degree`, or "gaussian", `exp(-gamma |x - y|^2)`. "auto" is the
    first on binary images and the second on others. `gamma` defaults to one over the number of features.
    Landmarks come from `imageset`, or else from the training set. `batch_size` caps the training rows.
    """

    usual_classifier: ClassVar = {"kind": "sklearn", "estimator": "LinearSVC", "most_rows": 20_000}
    learned = ("mean", "scale", "landmarks", "mixing")
    mean: np.ndarray
    scale: np.ndarray
    mixing: np.ndarray
    landmarks: np.ndarray | None = None

    def __init__(
        self,
        extractor: Extractor | type[Extractor] = RAWFeatureExtractor,
        imageset: SetLike | None = None,
        n_components: int = 200,
        kernel: str = "auto",
        *,
        degree: int = 3,
        gamma: float | None = None,
        batch_size: int | None = None,
        seed: int = 0,
        window: WindowLike | None = None,
    ) -> None:
        super().__init__([extractor], window)
        if not isinstance(kernel, str) or kernel not in _KERNELS:
            raise WoptError(unknown("kernel", kernel, _KERNELS))
        self.imageset, self.kernel = imageset, kernel
        self.n_components = whole_number("n_components", n_components, 1, _MAX_COMPONENTS)
        self.degree = whole_number("degree", degree, 1, 8)
        self.seed = random_seed(seed)
        self.gamma = None if gamma is None else positive_number("gamma", gamma)
        self.batch_size = None if batch_size is None else whole_number("batch_size", batch_size)

    @property
    def extractor(self) -> Extractor:
        return self.parts[0]

    @classmethod
    def setting_names(cls) -> list[str]:
        return [name for name in super().setting_names() if name != "imageset"]

    @classmethod
    def from_config(cls, settings: dict[str, Any], build: Callable[[str, Any], Any]) -> Any:
        return cls(**settings | {"extractor": build("extractor", settings.get("extractor", "raw"))})

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        require("imageset" not in settings and state["landmarks"] is not None, "landmarks")
        return super().rebuild(settings, state)

    def __len__(self) -> int:
        """Fewer than `n_components` if the training set has fewer distinct patterns."""
        return self.n_components if self.landmarks is None else len(self.landmarks)

    @property
    def row_bytes(self) -> float:
        return 6 * self.n_components  # not 4, since scikit-learn's linear models copy rows as float64

    @property
    def working_bytes(self) -> float:
        return max(super().working_bytes, 4 * self.extractor.width)

    def feature_names(self) -> list[str]:
        return [f"nystrom component {number}" for number in range(len(self))]

    def sample(self, dataset: Dataset, task: Task, most_rows: int | None = None) -> Sample:
        return super().sample(dataset, task, min(filter(None, [most_rows, self.batch_size]), default=None))

    def bind(self, task: Task) -> None:
        if self.task and not self.task.input.agrees_with(task.input):
            self.landmarks = None
        super().bind(task)
        if self.landmarks is not None:
            features = self.extractor.width
            require_array(self.landmarks, np.float32, (None, features), "landmarks")
            require_array(self.mixing, np.float32, (len(self), len(self)), "Nyström map")
            require_array(self.mean, np.float32, (features,), "feature means")
            require_array(self.scale, np.float32, (features,), "feature scales")

    def fit(self, sample: Sample) -> None:
        super().fit(sample)
        dataset = sample.dataset if self.imageset is None else Dataset(self.imageset, sample.dataset.reading)
        affordable = Sample.within(dataset, sample.task, 4 * self.extractor.width, _FITTING_ROWS)
        rows = self.extractor.rows(affordable)
        features = rows.table.as_values().features
        self.mean = features.mean(axis=1, dtype=float).astype(np.float32)
        spread = features.std(axis=1, dtype=float)
        self.scale = (1 / np.where(np.ptp(features, axis=1), spread, 1)).astype(np.float32)
        # Classes get equal chances, since few landmarks would else fall in a rare one.
        waits = np.random.default_rng(self.seed).exponential(size=len(rows))
        order = np.argsort(waits * np.bincount(rows.targets)[rows.targets] if rows.classes else waits)
        # A repeated landmark adds nothing, and binary patterns repeat often.
        distinct = list({features[:, row].tobytes(): row for row in order}.values())
        self._fit_map(self._standardised(features.take(distinct[: self.n_components], axis=1)).T)

    def extract(self, tile: Tile) -> Mixtures:
        assert self.landmarks is not None
        features = self._standardised(self.extractor.checked_table(tile).as_values().features)
        similarity = self._polynomial if self._is_polynomial else self._gaussian
        return Mixtures(self.mixing, similarity(self.landmarks, features))

    @property
    def _is_polynomial(self) -> bool:
        assert self.task
        return self.kernel == "poly" or (self.kernel == "auto" and self.task.input.kind == "binary")

    @property
    def _gamma(self) -> float:
        return self.gamma or 1 / len(self.mean)

    def _standardised(self, features: np.ndarray) -> np.ndarray:
        centred = features - self.mean[:, None]
        centred *= self.scale[:, None]
        return centred

    def _fit_map(self, landmarks: np.ndarray) -> None:
        from sklearn.kernel_approximation import Nystroem
        from threadpoolctl import threadpool_limits

        kernel = "poly" if self._is_polynomial else "rbf"
        nystroem = Nystroem(
            kernel, gamma=self._gamma, degree=self.degree, n_components=len(landmarks), random_state=0
        )
        longest = np.square(landmarks, dtype=float).sum(axis=1).max()
        if self._is_polynomial and self._gamma * longest > _MAX_POWER ** (1 / self.degree):
            raise WoptError(
                f"The polynomial kernel overflows with gamma {self._gamma:g} and degree {self.degree}. "
                "Use a smaller gamma or degree."
            )
        with _blas_lock, threadpool_limits(1):  # the last bits depend on its thread count
            left, gains, right = np.linalg.svd(nystroem.fit(landmarks.astype(float)).normalization_)
            gains[gains > _MAX_GAIN * gains.min()] = 0
            self.mixing = ((left * gains) @ right).astype(np.float32)
        self.landmarks = np.ascontiguousarray(nystroem.components_, np.float32)

    def _polynomial(self, landmarks: np.ndarray, features: np.ndarray) -> np.ndarray:
        base = kernels.mix_features(self._gamma * landmarks, features)
        base += 1
        power = base.copy()
        for _ in range(1, self.degree):
            power *= base
        return power

    def _gaussian(self, landmarks: np.ndarray, features: np.ndarray) -> np.ndarray:
        gamma = self._gamma
        exponents = kernels.mix_features(2 * gamma * landmarks, features)
        exponents -= gamma * np.square(landmarks).sum(axis=1, keepdims=True)
        exponents -= kernels.mix_features(np.full((1, len(features)), gamma, np.float32), features**2)
        return np.exp(exponents.clip(_LOWEST_EXPONENT, 0, out=exponents), out=exponents)
