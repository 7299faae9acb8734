import numpy as np
import pytest
from naive import SIZES


def first_equal_rows(table):
    seen = {}
    return [seen.setdefault(tuple(row), index) for index, row in enumerate(table.tolist())]


@pytest.mark.parametrize("width", [1, 3])
def test_distinct_rows(kernels, rng, width):
    for rows in [*SIZES, 9000]:  # the last outgrows the hash table twice
        for values in (1, 3, 2**14):
            words = rng.integers(values, size=(width, rows), dtype=np.uint64) << np.uint64(50)
            groups, first = kernels.distinct_rows(words)
            expected = first_equal_rows(words.T)
            assert first[groups].tolist() == expected
            assert first.tolist() == sorted(set(expected))


@pytest.mark.parametrize("values", [1, 2, 256])
@pytest.mark.parametrize("weighted", [False, True])
def test_split_groups(kernels, rng, values, weighted):
    for rows in [*SIZES, 2000]:
        columns = rng.integers(values, size=(4, rows), dtype=np.uint8)
        groups, first = kernels.distinct_rows(np.zeros((1, rows), np.uint64))
        weights = rng.integers(1, 9, size=rows) if weighted else None
        sizes = np.bincount(groups, weights).astype(np.int64)
        for used, column in enumerate(columns, 1):
            groups, first, sizes = kernels.split_groups(groups, first, sizes, column, weights)
            assert first[groups].tolist() == first_equal_rows(columns[:used].T)
            assert np.array_equal(sizes, np.bincount(groups, weights))


def test_the_answer_cache_forgets_but_never_errs(kernels, rng):
    cache = np.zeros(kernels.CACHE_SLOTS, np.uint64)
    random = rng.integers(2**64, size=len(cache), dtype=np.uint64)
    patterns = np.unique(np.concatenate([np.arange(999, dtype=np.uint64), random, random ^ np.uint64(2**63)]))
    assert len(kernels.recall(cache, patterns)[1]) == len(patterns)
    answers, is_told = rng.integers(256, size=len(patterns), dtype=np.uint8), rng.random(len(patterns)) < 0.2
    kernels.memorise(cache, patterns[is_told], answers[is_told])
    recalled, missing = kernels.recall(cache, patterns)
    is_hit = ~np.isin(np.arange(len(patterns)), missing)
    assert np.array_equal(recalled[is_hit], answers[is_hit])
    assert not is_hit[~is_told].any() and is_hit[is_told].mean() > 0.7
