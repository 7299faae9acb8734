from importlib import import_module

import numpy as np
import pytest
from naive import SIZES
from sklearn.linear_model import LogisticRegression

from wopt_ext import LEVELS


def votes(rng, rows, voters, flips=0.1):
    """Correlated votes coded 0 and 255 with a column for the intercept, and the truth."""
    truth = rng.random(rows) < 0.3
    shared = truth ^ (rng.random(rows) < flips)
    cast = shared[:, None] ^ (rng.random((rows, voters)) < flips)
    return np.column_stack([255.0 * cast, np.ones(rows)]), truth.astype(float)


def solve(kernels, x, positive, negative, penalties, start=0.0):
    size = x.shape[1]
    table = np.outer(penalties, np.ones(size))
    return kernels.logistic_path(x, positive, negative, table, np.full(size, start), 1e-6)


def objective(x, y, penalty, w):
    return np.logaddexp(0, (1 - 2 * y) * (x @ w)).sum() + penalty * np.abs(w).sum()


def violation(x, y, penalty, w):
    gradient = x.T @ (np.exp(-np.logaddexp(0, -x @ w)) - y) / penalty
    return np.where(w == 0, np.abs(gradient) - 1, np.abs(gradient + np.sign(w))).max()


@pytest.mark.parametrize("penalty", [1, 30, 2000, 6000])
def test_agrees_with_liblinear(kernels, rng, penalty):
    x, y = votes(rng, 500, 6)
    peer = LogisticRegression(C=1 / penalty, l1_ratio=1, solver="liblinear", tol=1e-8, random_state=0)
    peer.fit(x[:, :-1], y)
    expected = np.append(peer.coef_, peer.intercept_)
    (w,), _ = solve(kernels, x, y, 1 - y, [penalty])
    assert objective(x, y, penalty, w) <= objective(x, y, penalty, expected) * (1 + 1e-9)
    assert np.array_equal(w != 0, expected != 0)
    assert np.allclose(x @ w, x @ expected, atol=1e-3)


@pytest.mark.parametrize("voters", [0, 1, 8, 40])
def test_a_path_is_optimal_and_reports_its_gaps(kernels, rng, voters):
    penalties = np.logspace(4, -2, 7)
    for rows in [*SIZES, 400]:
        x, y = votes(rng, rows, voters)
        path, gaps = solve(kernels, x, y, 1 - y, penalties)
        found = [max(0, violation(x, y, penalty, w)) for penalty, w in zip(penalties, path, strict=True)]
        assert np.allclose(gaps, found, atol=1e-6)
        assert max(found) < 0.02


@pytest.mark.parametrize("case", ["equal columns", "separable", "one class", "constant columns", "far start"])
def test_awkward_tables(kernels, rng, case):
    x, y = votes(rng, 300, 5, flips=0 if case == "separable" else 0.1)
    if case == "equal columns":
        x[:, 1] = x[:, 0]
    if case == "constant columns":
        x[:, :2] = 0, 255
    if case == "one class":
        y[:] = 0
    (w,), _ = solve(kernels, x, y, 1 - y, [0.1], start=5.0 if case == "far start" else 0.0)
    assert violation(x, y, 0.1, w) < 0.01


def test_counts_equal_repeated_rows(kernels, rng):
    x, y = votes(rng, 2000, 4)
    table, group = np.unique(x, axis=0, return_inverse=True)
    merged, _ = solve(kernels, table, np.bincount(group, y), np.bincount(group, 1 - y), [50, 1])
    assert np.allclose(merged, solve(kernels, x, y, 1 - y, [50, 1])[0], atol=1e-7)


def test_levels_agree_to_the_bit(kernels, rng):
    x, y = votes(rng, 300, 20)
    baseline = import_module(f"wopt_ext.{LEVELS[0]}")
    path, expected = (solve(level, x, y, 1 - y, [100, 1])[0] for level in (kernels, baseline))
    assert np.array_equal(path, expected)
    arguments = x.T.astype(np.float32, order="C"), np.arange(21, dtype=np.int32), path, np.ones(2)
    assert np.array_equal(kernels.weighted_sums(*arguments), baseline.weighted_sums(*arguments))
