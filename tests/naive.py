"""Plain versions of the kernels' data layouts and of tree growing and walking."""

import numpy as np

SIZES = [0, 1, 7, 8, 9, 63, 64, 65]


def pack(bits):
    """bits[row, point] as words[point // 64, row]."""
    padded = np.pad(np.asarray(bits, np.uint8), ((0, 0), (0, -bits.shape[1] % 64)))
    return np.ascontiguousarray(
        np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u8").T
    )


def leaf_of(row, feature, threshold, child):
    node = 0
    while feature[node] >= 0:
        node = child[node] + (row[feature[node]] > threshold[node])
    return child[node]


def squared_error(targets, weights):
    """With one-hot targets, this is the Gini impurity."""
    return weights @ ((targets - np.average(targets, axis=0, weights=weights)) ** 2).sum(axis=1)


def cut_costs(values, targets, weights, features, min_leaf):
    """The error left by every allowed cut, by (feature, highest value on the low side)."""
    costs = {}
    for feature in features:
        for value in np.unique(values[:, feature])[:-1]:
            low = values[:, feature] <= value
            if min(weights[low].sum(), weights[~low].sum()) >= min_leaf:
                costs[feature, value] = sum(squared_error(targets[s], weights[s]) for s in (low, ~low))
    return costs


def assert_greedy(tree, values, targets, weights, features, max_depth, min_leaf):
    """Each node cuts where no cut is better, stops only where it must, and each leaf holds its rows' mean."""
    feature, threshold, child, answers = tree
    waiting, visited = [(0, np.arange(len(values)), 0)], 0
    while waiting:
        node, rows, depth = waiting.pop()
        visited += 1
        costs = {}
        if depth < max_depth and (targets[rows] != targets[rows[0]]).any():
            costs = cut_costs(values[rows], targets[rows], weights[rows], features, min_leaf)
        assert (feature[node] >= 0) == bool(costs)
        if costs:
            column = values[rows, feature[node]]
            low = column <= threshold[node]
            assert costs[feature[node], column[low].max()] <= min(costs.values()) * (1 + 1e-5) + 1e-7
            waiting += [(child[node], rows[low], depth + 1), (child[node] + 1, rows[~low], depth + 1)]
        else:
            mean = np.average(targets[rows], axis=0, weights=weights[rows])
            assert np.abs(answers[child[node]] - mean).max() < 1e-5
    assert visited == len(feature)
