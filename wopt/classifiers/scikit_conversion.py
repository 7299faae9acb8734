"""Fitted scikit-learn models as wopt's own arrays, which are faster and outlive scikit-learn's versions."""

from typing import Any

import numpy as np

from wopt.classifiers.base import Classifier
from wopt.classifiers.forest import Forest
from wopt.classifiers.linear import Linear
from wopt.classifiers.tree import Tree

_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier"}
_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}
_LINEAR = {
    *("LogisticRegression", "LogisticRegressionCV", "LinearSVC", "SGDClassifier", "Perceptron"),
    *("RidgeClassifier", "RidgeClassifierCV", "PassiveAggressiveClassifier", "LinearDiscriminantAnalysis"),
}


def converted(estimator: Any) -> Classifier | None:
    """None for other estimators, and for subclasses, which may predict in their own way."""
    name = type(estimator).__name__ if type(estimator).__module__.startswith("sklearn.") else None
    if getattr(estimator, "categorical_features", None) is not None:  # wopt's trees have only thresholds
        return None
    if name in _TREES:
        return _tree(estimator.tree_)
    if name in _FORESTS:
        forest = Forest(len(estimator.estimators_))
        forest.trees = [_tree(tree.tree_) for tree in estimator.estimators_]
        return forest
    if name in _LINEAR:
        linear = Linear()
        linear.weights = np.array(np.atleast_2d(estimator.coef_), np.float64, order="C")
        linear.bias = np.zeros(len(linear.weights)) + estimator.intercept_
        return linear
    return None


def _tree(theirs: Any) -> Tree:
    # The children of the i-th inner node become nodes 2i + 1 and 2i + 2. A node is made after
    # its parent, so they still come after it.
    inner = np.flatnonzero(theirs.children_left >= 0)
    old = np.concatenate([[0], np.column_stack([theirs.children_left, theirs.children_right])[inner].ravel()])
    is_leaf = theirs.children_left[old] < 0
    shares = theirs.value[old[is_leaf], 0]
    leaves, leaf_of_node = np.unique(shares / shares.sum(axis=1, keepdims=True), axis=0, return_inverse=True)
    tree = Tree()
    tree.feature = np.where(is_leaf, -1, theirs.feature[old]).astype(np.int32)
    tree.child = (2 * inner.searchsorted(old) + 1).astype(np.int32)
    tree.child[is_leaf] = leaf_of_node.ravel()
    tree.leaves, tree.sizes = leaves.astype(np.float32), theirs.n_node_samples[old].astype(np.int32)
    rounded = theirs.threshold[old].astype(np.float32)
    tree.threshold = np.where(rounded > theirs.threshold[old], np.nextafter(rounded, -np.inf), rounded)
    return tree
