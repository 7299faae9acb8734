"""Reading a fitted classifier: which features matter to it, and its rule as intervals."""

from typing import NamedTuple

import numpy as np

from wopt.classifiers.base import Classifier, likeliest
from wopt.classifiers.boost import Boost
from wopt.classifiers.forest import Forest
from wopt.classifiers.isi import HIT, ISI, MISS
from wopt.classifiers.linear import Linear
from wopt.classifiers.scikit import SKClassifier
from wopt.classifiers.tree import Tree


class Intervals(NamedTuple):
    points: np.ndarray  # int8 (intervals, features) of HIT, MISS and 0, the most used first
    classes: np.ndarray  # the class index that each gives
    sizes: np.ndarray  # the training pixels that each decides; 0 if unknown


def working_part(classifier: Classifier) -> Classifier:
    """For scikit-learn's models that were converted, wopt's own form."""
    if isinstance(classifier, SKClassifier) and classifier.conversion:
        return classifier.conversion[0]
    return classifier


def importance(classifier: Classifier, features: int) -> np.ndarray | None:
    """Each feature's share. None for a classifier that cannot be read."""
    match working_part(classifier):
        case Tree() as tree:
            amounts = _gains(tree, features)
        case Forest(trees=trees):
            amounts = np.sum([_gains(tree, features) for tree in trees], axis=0)
        case Boost(ensemble=ensemble):
            amounts = ensemble.importance.astype(float)
        case Linear(weights=weights):
            # A weighted vote has a row of weights for each class, over that class's own features.
            amounts = np.abs(weights).T.reshape(features, -1).sum(axis=1)
        case ISI(intervals=intervals, sizes=sizes):
            amounts = np.maximum(sizes, 1.0) @ (intervals != 0)
        case SKClassifier(estimator=estimator) if hasattr(estimator, "feature_importances_"):
            amounts = np.asarray(estimator.feature_importances_, float)
        case _:
            return None
    return amounts / (amounts.sum() or 1)


def intervals_of(
    classifier: Classifier, features: int, left_out: int = 0, most: int | None = None
) -> Intervals | None:
    """For features that are bits. The class `left_out` is that of all patterns in no interval."""
    match working_part(classifier):
        case ISI(intervals=points, sizes=sizes):
            return Intervals(points[:most], np.ones(len(points), np.uint8)[:most], sizes[:most])
        case Tree() as tree:
            leaves = np.flatnonzero(tree.feature < 0)
            classes = likeliest(tree.leaves.T)[tree.child[leaves]]
            if isinstance(classifier, SKClassifier) and classifier.conversion:
                classes = classifier.conversion[1][classes]
            order = (-tree.sizes[leaves]).argsort(kind="stable")
            order = order[classes[order] != left_out][:most]
            return Intervals(_paths(tree, leaves[order], features), classes[order], tree.sizes[leaves[order]])
    return None


def levels(tree: Tree) -> list[np.ndarray]:
    """The inner nodes at each depth."""
    found, nodes = [], np.zeros(1, np.intp)
    while len(nodes := nodes[tree.feature[nodes] >= 0]):
        found.append(nodes)
        nodes = np.union1d(tree.child[nodes], tree.child[nodes] + 1)
    return found


def _gains(tree: Tree, features: int) -> np.ndarray:
    """How far each feature's splits lower the squared error, which for classes is Gini's impurity."""
    is_leaf, sizes = tree.feature < 0, tree.sizes.astype(float)
    gains = np.zeros(features)
    means = np.zeros((len(is_leaf), tree.leaves.shape[1]))
    means[is_leaf] = tree.leaves[tree.child[is_leaf]]
    for nodes in reversed(levels(tree)):
        left, right = tree.child[nodes], tree.child[nodes] + 1
        step, right_share = means[right] - means[left], sizes[right] / (sizes[left] + sizes[right])
        means[nodes] = means[left] + right_share[:, None] * step
        np.add.at(gains, tree.feature[nodes], sizes[left] * right_share * np.square(step).sum(axis=1))
    return gains


def _paths(tree: Tree, leaves: np.ndarray, features: int) -> np.ndarray:
    """For each leaf, what the nodes above it ask of each feature."""
    inner = np.flatnonzero(tree.feature >= 0)
    parent = np.zeros(len(tree.feature), np.intp)
    parent[tree.child[inner]] = parent[tree.child[inner] + 1] = inner
    points = np.zeros((len(leaves), features), np.int8)
    rows, nodes = np.arange(len(leaves)), leaves
    while nodes.any():
        rows, nodes = rows[nodes > 0], nodes[nodes > 0]
        above = parent[nodes]
        points[rows, tree.feature[above]] = np.where(nodes == tree.child[above], MISS, HIT)
        nodes = above
    return points
