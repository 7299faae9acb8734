import numpy as np
import pytest


def pack(bits):
    return np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view(np.uint64)


def softmax(scores):
    logits = np.vstack([0 * scores, scores]) if len(scores) == 1 else scores
    odds = np.exp(logits.astype(float) - logits.max(axis=0))
    return odds / odds.sum(axis=0)


@pytest.mark.parametrize("shape", [(1, 64), (512, 128), (700, 192)])
def test_transposes(kernels, rng, shape):
    bits = rng.random(shape) < 0.5
    words = pack(bits)
    padded = np.pad(bits.T, ((0, 0), (0, -len(bits) % 512)))
    np.testing.assert_array_equal(kernels.transpose_bits(words), pack(padded))
    np.testing.assert_array_equal(
        kernels.interleave_words(words), np.pad(words.T, ((0, 0), (0, -len(bits) % 8)))
    )


@pytest.mark.parametrize("outputs", [1, 4])
def test_softmax_and_slopes(kernels, rng, outputs):
    scores = rng.normal(0, 12, (outputs, 1100)).astype(np.float32)
    expected = softmax(scores)
    np.testing.assert_allclose(kernels.softmax(scores), expected, rtol=1e-4, atol=1e-20)
    targets, rows = rng.integers(len(expected), size=1100), np.arange(0, 1100, 2, dtype=np.int32)
    sizes = kernels.slope_sizes(scores, targets.astype(np.float32), rows, False)
    np.testing.assert_allclose(sizes, 1 - expected[targets[rows], rows], atol=2e-5)


def test_rows_are_drawn_at_their_chances(kernels):
    drawn = kernels.draw_rows(np.tile(np.float32([0, 0.2, 9]), 20_000), 0.05, 2, 7)
    np.testing.assert_allclose(np.bincount(drawn % 3) / 20_000, [0.1, 0.5, 1], atol=0.01)
    assert (np.diff(drawn) > 0).all()


def test_a_tree_takes_the_best_splits_and_newton_steps(kernels, rng):
    n, tests, depth, unit = 2048, 1024, 3, 1 / 127
    bits = rng.random((n, tests)) < rng.uniform(0.2, 0.8, tests)
    targets = bits[:, 700] & bits[:, 9] ^ (rng.random(n) < 0.1) | bits[:, 300] & bits[:, 1023]
    scores, ones = np.zeros((1, n), np.float32), np.ones(n, np.float32)
    nodes, leaves = np.full((1, 64), 65535, np.uint16), np.empty((1, 1, 64), np.int8)
    # With equal slopes and as many draws as rows, each row is drawn once.
    grove = kernels.Grove(pack(bits), pack(bits.T), scores, np.float32(targets), ones, False, n, depth)
    dice = np.zeros((1, 64), np.int64)
    grove.grow(ones[None, :1], ones, dice, 0.3, 2, 0, unit, nodes, leaves, np.zeros(tests))

    at, signs = np.ones(n, int), 2.0 * targets - 1
    for _ in range(depth):
        for node in np.unique(at):
            here, total = at == node, (at == node).sum()
            passed = bits[here].sum(axis=0)
            excess = signs[here] @ bits[here] * total - signs[here].sum() * passed
            gains = excess**2 / ((passed + 1) * (total - passed + 1))
            assert gains[nodes[0, node]] == pytest.approx(gains.max(), rel=1e-3)
        at = 2 * at + bits[np.arange(n), nodes[0, at]]
    steps = 0.3 * np.bincount(at, signs / 2) / (np.bincount(at) / 4 + 2)
    np.testing.assert_allclose(scores[0], steps[at], atol=0.51 * unit)
