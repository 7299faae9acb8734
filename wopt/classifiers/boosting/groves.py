"""A grove: trees boosted on one sample of the rows, over one choice of tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wopt.base.threads import checkpoint
from wopt.classifiers.boosting.ensemble import Stage
from wopt.classifiers.boosting.sampling import Sample, Sampler
from wopt.classifiers.boosting.settings import Settings
from wopt_ext import kernels

_LARGEST_STEP = 1.0  # of one tree, in log-odds
_UNIT = _LARGEST_STEP / 127  # leaves are int8
_JITTER = 0.5  # a node scales each test's gain by a random (1 - up to this) squared
_SCORES_AT_ONCE = 2**21  # the work between two chances to stop


class Tests(NamedTuple):
    features: np.ndarray
    thresholds: np.ndarray
    by_row: np.ndarray  # the answers: bit t of row i
    by_test: np.ndarray  # and their transpose


def grow_grove(
    sampler: Sampler, appeal: np.ndarray, settings: Settings, random: np.random.Generator
) -> tuple[Stage, np.ndarray]:
    """The trees, and each feature's gain. Features are offered to the trees in proportion to `appeal`."""
    choose_tests = _bit_tests if sampler.packed else _value_tests
    sample, tests = choose_tests(sampler, appeal, settings.tests, random)
    outputs, width = len(sample.scores), 1 << max(6, settings.depth)
    nodes = np.full((settings.trees, width), 65535, np.uint16)
    leaves = np.empty((settings.trees, outputs, width), np.int8)
    gains = np.zeros(len(tests.by_test))
    # A tree's splits part one random half of the classes from the other. Its leaves serve them all.
    sides = random.permuted(np.tile(np.float32(1 - np.arange(outputs) % 2 * 2), (settings.trees, 1)), axis=1)
    favour = (1 - _JITTER * random.random(65536 + 4096, np.float32)) ** 2
    dice = random.integers(65536, size=nodes.shape)
    grove = kernels.Grove(
        tests.by_row, tests.by_test, *sample[1:], sampler.regress, settings.draws, settings.depth
    )
    shrinkage = settings.rate, settings.l2, settings.damping, _UNIT
    batch = _SCORES_AT_ONCE // sample.scores.size + 1
    for start in range(0, settings.trees, batch):
        checkpoint()
        trees = slice(start, start + batch)
        grove.grow(sides[trees], favour, dice[trees], *shrinkage, nodes[trees], leaves[trees], gains)
    stage = Stage(tests.features, tests.thresholds, nodes, leaves, _UNIT * sampler.spread)
    return stage, np.bincount(tests.features, gains[: len(tests.features)] * sampler.spread**2, len(appeal))


def average(groves: Sequence[Stage]) -> Stage:
    """One stage, with only the tests that the groves ask, in order of feature."""
    # Complex numbers are pairs that NumPy sorts quickly.
    pairs = np.concatenate([grove.features + 1j * grove.thresholds.astype(float) for grove in groves])
    asked = np.concatenate([grove.nodes + i * len(grove.features) for i, grove in enumerate(groves)])
    used = np.flatnonzero(np.bincount(asked.ravel()))
    numbers = np.zeros(len(pairs), np.uint16)
    tests, numbers[used] = np.unique(pairs[used], return_inverse=True)
    leaves = np.concatenate([grove.leaves for grove in groves])
    unit = groves[0].unit / len(groves)
    return Stage(tests.real.astype(np.int32), tests.imag.astype(np.float32), numbers[asked], leaves, unit)


def _bit_tests(
    sampler: Sampler, appeal: np.ndarray, count: int, random: np.random.Generator
) -> tuple[Sample, Tests]:
    features = np.sort(np.argsort(random.exponential(size=len(appeal)) / appeal)[:count])
    sample = sampler.draw(features, random)
    by_row = kernels.interleave_words(sample.table)
    return sample, Tests(features, np.zeros(len(features)), by_row, kernels.transpose_bits(by_row))


def _value_tests(
    sampler: Sampler, appeal: np.ndarray, count: int, random: np.random.Generator
) -> tuple[Sample, Tests]:
    """Thresholds are the values of random rows. So nothing is binned, and they crowd where rows are hard."""
    features = np.sort(random.choice(len(appeal), count, p=appeal / appeal.sum()))
    distinct, which = np.unique(features, return_inverse=True)
    sample = sampler.draw(distinct, random)
    rows = random.choice(np.append(np.flatnonzero(sample.weights), 0), count)
    thresholds = np.nan_to_num(sample.table[which, rows].astype(np.float32))
    by_test = kernels.answer_table(sample.table, which, thresholds)
    # The kernel packs rows in the order that is quickest, so the rest of the sample follows it.
    in_bit_order = np.arange(len(sample.weights)).reshape(-1, 8, 64).swapaxes(1, 2).ravel()
    sample = Sample(sample.table, *(array.take(in_bit_order, axis=-1) for array in sample[1:]))
    return sample, Tests(features, thresholds, kernels.transpose_bits(by_test), by_test)
