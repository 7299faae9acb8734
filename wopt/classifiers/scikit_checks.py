"""Which fitted scikit-learn objects a model file may hold, and checking the indices in them.

scikit-learn's compiled code trusts its arrays, so a damaged estimator could crash the process. Each class
here either predicts with NumPy alone, or has a check below. Compiled objects are saved as plain arrays.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wopt.base.component import require

# Plain Python classes that skops does not know.
HELPERS = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    *(f"sklearn.gaussian_process.kernels.{name}" for name in ("ConstantKernel", "Product", "RBF")),
    "sklearn.utils._bunch.Bunch",
]
_NUMPY_ONLY = """
    BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB DummyClassifier NearestCentroid
    LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis MLPClassifier GaussianProcessClassifier
    LogisticRegression LogisticRegressionCV LinearSVC SGDClassifier Perceptron PassiveAggressiveClassifier
    RidgeClassifier RidgeClassifierCV AdaBoostClassifier BaggingClassifier CalibratedClassifierCV
    OneVsOneClassifier OneVsRestClassifier StackingClassifier VotingClassifier Pipeline
    StandardScaler MinMaxScaler MaxAbsScaler RobustScaler Normalizer Binarizer PCA Nystroem RBFSampler
    LabelBinarizer LabelEncoder Interval LogitLink HalfLogitLink MultinomialLogit
    HalfBinomialLoss HalfMultinomialLoss ExponentialLoss _BinMapper IsotonicRegression
"""
_RANDOM = np.random.RandomState | np.random.Generator


def as_plain_data(estimator: Any) -> Any:
    """Changes the estimator. What only training uses is dropped."""
    for part in _parts(estimator):
        state = vars(part)
        state |= {key: None for key, item in state.items() if isinstance(item, _RANDOM)}
        state |= {key: None for key in ("_optimizer", "_tree") if key in state}
        if "tree_" in state:
            state["tree_"] = part.tree_.__getstate__()
    return estimator


def restored(estimator: Any) -> Any:
    """The inverse of `as_plain_data`, for an estimator that comes from a file."""
    for part in reversed(list(_parts(estimator))):  # members before what holds them
        require(not any(hasattr(type(part), key) for key in vars(part)), "estimator attributes")
        if "n_jobs" in vars(part):
            part.n_jobs = None  # wopt has its own threads
        is_fitted = any(key.endswith("_") for key in vars(part))  # ensembles keep an unfitted pattern
        if is_fitted and (check := _CHECKS.get(type(part).__name__)):
            check(part)
    return estimator


def _parts(estimator: Any) -> Iterator[Any]:
    """Every scikit-learn object within, once."""
    waiting, seen = [estimator], {}
    while waiting:
        if id(item := waiting.pop()) in seen:
            continue
        seen[id(item)] = item
        if isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list | tuple):
            waiting += item
        elif isinstance(item, np.ndarray) and item.dtype == object:
            waiting += item.ravel().tolist()
        elif type(item).__module__.startswith("sklearn.") and hasattr(item, "__dict__"):
            yield item
            waiting += vars(item).values()


def _check_nodes(left: np.ndarray, right: np.ndarray, feature: np.ndarray, inner: Any, features: Any) -> None:
    """Children come after their parents, so every walk ends."""
    require(left.ndim == 1 and len(left) and isinstance(features, int), "estimator's tree")
    numbers = np.arange(len(left))
    is_sound = (np.minimum(left, right) > numbers) & (np.maximum(left, right) < len(left))
    require((is_sound & (feature >= 0) & (feature < features))[inner].all(), "estimator's tree")


def _restore_tree(estimator: Any) -> None:
    from sklearn.tree._tree import Tree

    state, features = estimator.tree_, estimator.n_features_in_
    nodes, values = state["nodes"], state["values"]
    left = nodes["left_child"]
    _check_nodes(left, nodes["right_child"], nodes["feature"], left != -1, features)
    require(values.shape[:2] == (len(nodes), 1) and values.size, "estimator's tree")
    sizes = [features, np.array(values.shape[2:], np.intp), 1]
    if "split_kind" in nodes.dtype.names:  # scikit-learn 1.10 and later, whose other splits index by value
        require(not nodes["split_kind"][left != -1].any() and features <= 2**24, "estimator's features")
        sizes.append(np.full(features, -1, np.intp))
    estimator.tree_ = Tree(*sizes)
    estimator.tree_.__setstate__(state | {"node_count": len(nodes)})


def _check_forest(forest: Any) -> None:
    """It checks the rows once, for all its trees."""
    for tree in np.ravel(np.array(forest.estimators_, object)):
        require(_CHECKS.get(type(tree).__name__) is _restore_tree, "estimator's trees")
        require(tree.n_features_in_ == forest.n_features_in_, "estimator's trees")


def _check_boosting(boosting: Any) -> None:
    _check_forest(boosting)
    require(type(boosting.init_).__name__ in ("DummyClassifier", "str"), "first estimator")
    margins = boosting._raw_predict_init(np.zeros((2, boosting.n_features_in_), np.float32))
    require(margins.shape == (2, *boosting.estimators_.shape[1:]), "estimator's trees")


def _check_histogram_boosting(boosting: Any) -> None:
    has_categories = boosting._preprocessor is not None or boosting._bin_mapper.is_categorical_.any()
    require(not has_categories and not hasattr(boosting, "_in_fit"), "estimator's features")
    for trees in boosting._predictors:
        for nodes in (tree.nodes for tree in trees):
            links = nodes["left"], nodes["right"], nodes["feature_idx"]
            _check_nodes(*links, nodes["is_leaf"] == 0, boosting.n_features_in_)
            require(not nodes["is_categorical"].any(), "estimator's features")


def _check_svm(svm: Any) -> None:
    classes, vectors = len(svm._n_support), len(svm.support_)
    pairs = classes * (classes - 1) // 2
    require(svm.kernel in ("linear", "poly", "rbf", "sigmoid") and svm._sparse is False, "estimator's kernel")
    require(svm._n_support.min() >= 0 and svm._n_support.sum() == vectors and pairs, "support vectors")
    require(svm.support_vectors_.shape == (vectors, svm.n_features_in_), "support vectors")
    require(svm._dual_coef_.shape == (classes - 1, vectors), "support vectors")
    require(svm._intercept_.shape == (pairs,), "support vectors")
    require(svm._probA.shape == svm._probB.shape in ((0,), (pairs,)), "support vectors")


def _restore_neighbours(neighbours: Any) -> None:
    """Fitting only builds the index."""
    require(neighbours.metric in ("minkowski", "euclidean", "manhattan", "hamming", "cosine"), "metric")
    require(not neighbours.metric_params, "metric")
    neighbours.fit(neighbours._fit_X, neighbours.classes_[neighbours._y])


_CHECKS = {
    **dict.fromkeys(
        ["DecisionTreeClassifier", "DecisionTreeRegressor", "ExtraTreeClassifier"], _restore_tree
    ),
    **dict.fromkeys(["RandomForestClassifier", "ExtraTreesClassifier"], _check_forest),
    **dict.fromkeys(["SVC", "NuSVC"], _check_svm),
    **dict.fromkeys(["KNeighborsClassifier", "RadiusNeighborsClassifier"], _restore_neighbours),
    "GradientBoostingClassifier": _check_boosting,
    "HistGradientBoostingClassifier": _check_histogram_boosting,
}
CLASSES = {*_NUMPY_ONLY.split(), *_CHECKS, *(name.rpartition(".")[2] for name in HELPERS)}
