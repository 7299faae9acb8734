import numpy as np
import pytest
from naive import SIZES, leaf_of, pack


def random_tree(rng, splits, features):
    feature, child = np.full(2 * splits + 1, -1, np.int32), np.arange(2 * splits + 1, dtype=np.int32)
    leaves = [0]
    for split in range(splits):
        node = leaves.pop(rng.integers(len(leaves)))
        feature[node], child[node] = rng.integers(features), 2 * split + 1
        leaves += [2 * split + 1, 2 * split + 2]
    return feature, child


@pytest.mark.parametrize("points", [1, 63, 64, 65, 200])
def test_walk_bits(kernels, rng, points):
    for splits in (0, 1, 300):
        feature, child = random_tree(rng, splits, points)
        patterns = rng.random((200, points)) < 0.4
        columns, answers = rng.permutation(points).astype(np.int32), rng.integers(256, size=len(child))
        leaves = [leaf_of(row[columns], feature, np.zeros_like(feature), child) for row in patterns]
        for rows in [*SIZES, 513, 32769]:  # the last is one more than a block
            chosen = rng.integers(len(patterns), size=rows)
            words = np.ascontiguousarray(pack(patterns)[:, chosen])
            for dtype in (np.uint8, np.int32):
                got = kernels.walk_bits(words, columns, feature, child, answers.astype(dtype))
                assert np.array_equal(got, answers[leaves][chosen])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_walk_values(kernels, rng, dtype):
    for splits in (0, 1, 100):
        feature, child = random_tree(rng, splits, 9)
        threshold = rng.integers(16, size=len(feature)).astype(np.float32) / 2
        columns, answers = (
            rng.permutation(9).astype(np.int32),
            rng.integers(256, size=len(child), dtype=np.uint8),
        )
        for rows in [*SIZES, 513]:
            values = rng.integers(9, size=(9, rows)).astype(dtype)
            expected = [answers[leaf_of(row[columns], feature, threshold, child)] for row in values.T]
            assert (
                kernels.walk_values(values, columns, feature, threshold, child, answers).tolist() == expected
            )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_weighted_sums(kernels, rng, dtype):
    for rows in [*SIZES, 513]:
        for used in (0, 1, 6):
            values = rng.integers(60000, size=(9, rows)).astype(dtype)
            columns = rng.permutation(9)[:used].astype(np.int32)
            weights, bias = rng.normal(size=(3, used)) * (rng.random((3, used)) < 0.7), rng.normal(size=3)
            sums = kernels.weighted_sums(values, columns, weights, bias)
            assert np.allclose(sums, weights @ values[columns] + bias[:, None], rtol=1e-9)
