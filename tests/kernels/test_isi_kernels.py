import numpy as np
import pytest
from naive import pack


def words(bits):
    return np.ascontiguousarray(pack(bits).T)


def holds(patterns, fixed, value):
    """(patterns, intervals)"""
    return ~((patterns[:, None] ^ value) & fixed).any(axis=2)


def two_kinds(rng, rows, points, share=0.3):
    bits = rng.permutation(np.unique(rng.integers(2, size=(rows, points), dtype=np.uint8), axis=0))
    positives = round(share * len(bits))
    return words(bits)[:positives], words(bits)[positives:]


@pytest.mark.parametrize("points", [1, 63, 64, 65, 200])
@pytest.mark.parametrize("count", [0, 1, 31, 32, 33, 100])
def test_first_holder_matches_naive(kernels, rng, points, count):
    patterns = words(rng.integers(2, size=(200, points), dtype=np.uint8))
    is_fixed = rng.random((100, points)) < 6 / points
    fixed, value = words(is_fixed)[:count], words(is_fixed & (rng.random((100, points)) < 0.5))[:count]
    expected = [next(iter(np.flatnonzero(row)), -1) for row in holds(patterns, fixed, value)]
    assert kernels.first_holders(patterns, fixed, value, int).tolist() == expected


@pytest.mark.parametrize(
    ("rows", "points", "share"),
    [(9, 1, 0.5), (300, 7, 0.5), (900, 64, 0.3), (500, 130, 0.9), (50, 9, 0), (50, 9, 1)],
)
def test_intervals_hold_every_positive_and_no_negative(kernels, rng, rows, points, share):
    positives, negatives = two_kinds(rng, rows, points, share)
    fixed, value = kernels.split_intervals(positives, negatives, int)
    assert holds(positives, fixed, value).any(axis=1).all()
    assert holds(positives, fixed, value).any(axis=0).all()
    assert not holds(negatives, fixed, value).any()
    assert not (value & ~fixed).any()


def test_a_complete_table_gives_its_prime_implicants(kernels):
    patterns = np.arange(64, dtype=np.uint64)[:, None]
    is_positive = ((patterns & 3 == 3) | (patterns & 48 == 16)).ravel()
    fixed, value = kernels.split_intervals(patterns[is_positive], patterns[~is_positive], int)
    assert sorted(zip(fixed.ravel(), value.ravel(), strict=True)) == [(3, 3), (48, 16)]


def test_long_work_can_be_interrupted(kernels, rng):
    def interrupt():
        raise KeyboardInterrupt

    positives, negatives = rng.integers(2**63, size=(2, 20_000, 1), dtype=np.uint64)
    with pytest.raises(KeyboardInterrupt):
        kernels.split_intervals(positives, negatives, interrupt)
    with pytest.raises(KeyboardInterrupt):
        kernels.first_holders(positives, positives * 0, positives * 0, interrupt)
