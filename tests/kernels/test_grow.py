from importlib import import_module

import numpy as np
import pytest
from naive import SIZES, assert_greedy, pack

from wopt_ext import LEVELS

DEEP = 2**31 - 1


def grow_bits(kernels, bits, labels, classes, weights=None, order=None, depth=DEEP, leaf=1, checkpoint=int):
    by_class = np.argsort(labels, kind="stable")
    planes = pack(bits[by_class])
    order = np.arange(bits.shape[1]) if order is None else np.asarray(order)
    ranks = np.full(64 * len(planes), -1, np.int32)
    ranks[order] = np.arange(len(order)) << 16 | order
    if weights is not None:
        planes = np.ascontiguousarray(np.vstack([planes, weights[by_class].astype(np.uint64)]))
    lengths, totals = (np.bincount(labels, w, classes).astype(np.int64) for w in (None, weights))
    bit, child, shares, _ = kernels.grow_bit_tree(planes, lengths, totals, ranks, depth, leaf, checkpoint)
    return bit, np.zeros_like(bit), child, shares


def grow_values(kernels, values, slots, targets, outputs, depth=DEEP, leaf=1, checkpoint=int):
    arrays = values.T.copy(), slots.astype(np.uint8), targets.astype(np.float32)
    return kernels.grow_value_tree(*arrays, outputs, depth, leaf, checkpoint)[:4]


def on_every_level(grow, *args, **options):
    """The tree, which every level must grow alike. The slow naive check then runs once."""
    first, *others = (grow(import_module(f"wopt_ext.{level}"), *args, **options) for level in LEVELS)
    for other in others:
        assert all(map(np.array_equal, first, other))
    return first


def noisy_labels(rng, values, classes):
    labels = (values[:, [0, -1, values.shape[1] // 2]] > values.mean()) @ [1, 2, 5] // 3
    return np.where(rng.random(len(values)) < 0.15, rng.integers(classes, size=len(values)), labels % classes)


@pytest.mark.parametrize(
    ("rows", "points", "classes", "weighted", "depth", "leaf"),
    [
        *[(rows, 7, 2, weighted, DEEP, 1) for rows in SIZES[1:] for weighted in (False, True)],
        *[(20, points, 2, False, DEEP, 1) for points in SIZES[1:]],
        (40, 130, 3, True, DEEP, 1),
        (100, 8, 255, False, DEEP, 1),
        (30, 8, 1, False, DEEP, 1),
        (30, 8, 2, False, 0, 1),
        (200, 9, 4, True, DEEP, 30),
        (3000, 65, 2, False, 3, 1),
        (3000, 4, 3, True, DEEP, 5),
    ],
)
def test_bit_tree_is_greedy(rng, rows, points, classes, weighted, depth, leaf):
    bits = (rng.random((rows, points)) < 0.6).astype(np.uint8)
    labels, weights = noisy_labels(rng, bits, classes), rng.integers(1, 9, rows) if weighted else None
    tree = on_every_level(grow_bits, bits, labels, classes, weights, depth=depth, leaf=leaf)
    weights = weights if weighted else np.ones(rows)
    assert_greedy(tree, bits, np.eye(classes)[labels], weights, range(points), depth, leaf)


def test_bit_tree_keeps_to_the_ranked_bits(rng):
    bits = rng.integers(2, size=(100, 130))
    labels, order = noisy_labels(rng, bits, 2), [129, 3, 64, 70, 63]
    tree = on_every_level(grow_bits, bits, labels, 2, order=order)
    assert_greedy(tree, bits, np.eye(2)[labels], np.ones(100), order, DEEP, 1)


def test_ties_go_to_the_lowest_rank_or_first_feature(kernels):
    labels = np.arange(10) % 2
    bits = np.repeat(labels[:, None], 70, axis=1).astype(np.uint8)
    assert grow_bits(kernels, bits, labels, 2, order=[66, 2, 69])[0].tolist() == [66, -1, -1]
    assert grow_values(kernels, bits, labels, np.ones(10), 2)[0].tolist() == [0, -1, -1]


def test_counts_of_a_constant_bit_do_not_wrap(kernels):
    labels = np.arange(140_000) % 2
    bit, _, child, shares = grow_bits(kernels, np.column_stack([np.ones_like(labels), labels]), labels, 2)
    assert bit.tolist() == [1, -1, -1]
    assert shares[child[1:]].tolist() == [[1, 0], [0, 1]]


def test_weights_equal_repeated_rows(rng):
    bits, labels = rng.integers(2, size=(5000, 70)), rng.integers(3, size=5000)
    weights = rng.integers(1, 4, 5000)
    weighted = on_every_level(grow_bits, bits, labels, 3, weights)
    repeated = on_every_level(grow_bits, bits.repeat(weights, axis=0), labels.repeat(weights), 3)
    assert len(weighted[0]) > 1000
    assert all(map(np.array_equal, weighted, repeated))


def test_a_tree_deeper_than_the_stack(kernels):
    bits = np.vstack([np.eye(300), np.zeros((1, 300))])
    bit, *_ = grow_bits(kernels, bits, (np.arange(301) == 300).astype(int), 2)
    assert sorted(bit[bit >= 0]) == list(range(300))


@pytest.mark.parametrize(
    ("rows", "features", "codes", "outputs", "depth", "leaf"),
    [
        *[(rows, 2, 9, 2, DEEP, 1) for rows in SIZES[1:]],
        (20, 65, 2, 2, DEEP, 1),
        (40, 2, 256, 255, DEEP, 1),
        (30, 2, 1, 2, DEEP, 1),
        (30, 2, 9, 2, 0, 1),
        (300, 2, 4096, 3, 2, 1),
        (600, 3, 16, 2, DEEP, 60),
        (50, 2, 256, 1, DEEP, 1),
        (300, 2, 300, 1, 2, 20),
    ],
)
def test_value_tree_is_greedy(rng, rows, features, codes, outputs, depth, leaf):
    """One output is regression."""
    values = rng.integers(codes, size=(rows, features), dtype=np.uint8 if codes <= 256 else np.uint16)
    slots = noisy_labels(rng, values, outputs)
    targets = np.ones(rows) if outputs > 1 else rng.normal(values[:, 0] / codes).astype(np.float32)
    tree = on_every_level(grow_values, values, slots, targets, outputs, depth, leaf)
    spread = np.eye(outputs)[slots] * targets[:, None]
    assert_greedy(tree, values, spread, np.ones(rows), range(features), depth, leaf)


def test_a_cut_lies_midway_between_codes(kernels):
    values, slots = np.array([[10], [4095]], np.uint16), np.arange(2)
    assert grow_values(kernels, values, slots, np.ones(2), 2)[1][0] == 2052


def test_no_rows_are_refused(kernels):
    values, labels = np.zeros((0, 3), np.uint8), np.zeros(0, int)
    with pytest.raises(ValueError, match="at least one row"):
        grow_bits(kernels, values, labels, 2)
    with pytest.raises(ValueError, match="at least one row"):
        grow_values(kernels, values, labels, labels, 2)


def test_a_checkpoint_can_stop_a_long_growth(rng):
    def interrupt():
        raise InterruptedError

    kernels, labels = import_module(f"wopt_ext.{LEVELS[-1]}"), rng.integers(255, size=20_000)
    values = rng.integers(256, size=(20_000, 12), dtype=np.uint8)
    with pytest.raises(InterruptedError):
        grow_values(kernels, values, labels, np.ones(20_000), 255, checkpoint=interrupt)
    with pytest.raises(InterruptedError):
        grow_bits(kernels, np.eye(2500, dtype=np.uint8), np.arange(2500) % 2, 2, checkpoint=interrupt)
