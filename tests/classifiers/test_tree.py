import numpy as np
import pytest
from naive import pack
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from wopt import Forest, Tree
from wopt.features.rows import Rows
from wopt.features.tables import Bits, Values


def bit_rows(seed, count, points):
    random = np.random.default_rng(seed)
    matrix = random.random((count, points)) < 0.4
    targets = (matrix[:, 0] & matrix[:, -1] | matrix[:, 2]) ^ (random.random(count) < 0.1)
    return matrix, Rows(Bits(pack(matrix), np.arange(points)), targets.astype(np.uint8), (0, 255))


@pytest.mark.parametrize("points", [5, 70])  # rows of 5 points repeat, and are merged
def test_on_bits_it_is_scikit_learns_tree(points):
    matrix, rows = bit_rows(0, 3000, points)
    ours = Tree(max_depth=3)
    ours.fit(rows)
    assert (rows.distinct() is not None) == (points == 5)
    theirs = DecisionTreeClassifier(max_depth=3).fit(matrix, rows.targets)
    assert np.allclose(ours.scores(rows.table).T, theirs.predict_proba(matrix))


def test_a_selection_of_a_domain_trains_as_its_own_table():
    matrix, rows = bit_rows(1, 500, 70)
    features = np.arange(0, 70, 3)
    selected, own = Tree(), Tree()
    selected.fit(rows.select(features))
    own.fit(Rows(Bits(pack(matrix[:, features]), np.arange(len(features))), rows.targets, rows.classes))
    assert np.array_equal(selected.feature, own.feature)


@pytest.mark.parametrize(
    ("dtype", "top"), [(np.uint8, 255), (np.uint16, 4095), (np.uint16, 65535), (np.float32, 1)]
)
def test_on_values_it_is_scikit_learns_tree(dtype, top):
    random = np.random.default_rng(2)
    matrix = (random.random((2000, 4)) * top).astype(dtype)
    shades = (np.sin(6.0 * matrix[:, 1] / top) + matrix[:, 3] / top + random.normal(0, 0.2, 2000)).astype(
        np.float32
    )
    classes, table = np.digitize(shades, [0, 1]).astype(np.uint8), Values(matrix.T.copy())
    tree = Tree(max_depth=3, min_leaf=20)
    tree.fit(Rows(table, classes, (0, 1, 2)))
    theirs = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20).fit(matrix, classes)
    assert np.allclose(tree.scores(table).T, theirs.predict_proba(matrix))
    tree.fit(Rows(table, shades, ()))
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=20).fit(matrix, shades)
    assert np.allclose(tree.scores(table)[0], theirs.predict(matrix), atol=1e-5)


def test_a_forest_is_steadier_than_a_tree():
    (_, rows), (_, unseen) = bit_rows(3, 2000, 20), bit_rows(4, 2000, 20)
    errors = []
    for classifier in (Tree(), Forest()):
        classifier.fit(rows)
        errors.append(np.mean(classifier.predict(unseen.table) != unseen.targets))
    assert errors[1] < 0.8 * errors[0]
