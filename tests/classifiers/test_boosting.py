import time
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from wopt.base.errors import WoptError
from wopt.base.threads import use_jobs
from wopt.classifiers.boosting import (
    Examples,
    Settings,
    Source,
    boost,
    ensemble,
    groves,
    parts,
    sampling,
    source,
)
from wopt_ext import LEVELS

SMALL = Settings(stages=4, trees=8, rate=0.6, sample=2000, draws=1000, tests=100)


def use_level(monkeypatch, level):
    for module in (ensemble, groves, parts, sampling, source):
        monkeypatch.setattr(module, "kernels", import_module(f"wopt_ext.{level}"))


def make(kind, n=5000, seed=0, density=0.4):
    """A lazy source, the table it stands for, and whether each of five features is high."""
    random = np.random.default_rng(seed)
    offsets = np.r_[-40:-5, 0, 300, 7:90:3]
    positions = 40 + np.flatnonzero(random.random(round(n / density)) < density)
    size = positions[-1] + 301
    if kind == "bits":
        values = random.integers(2, size=size, dtype=np.uint8)
        flat = np.pad(np.packbits(values, bitorder="little"), (0, 8))
    else:
        flat = values = (random.random(size) * {"u1": 256, "u2": 65536, "f4": 0.01}[kind]).astype(kind)
    table = values[offsets[:, None] + positions]
    return (
        Source(flat, positions, offsets, kind == "bits"),
        table,
        table[[3, 35, 36, 50, 60]] > values.max() / 2,
    )


def examples(kind, classes, **options):
    rows, _, (a, b, c, d, _) = make(kind, **options)
    targets = {2: a & b | c & ~d, 5: np.where(a, 4, 2 * b + c), None: 100.0 * a * b - 30 * c}[classes]
    return Examples(rows, targets.astype(np.uint8 if classes else np.float32))


def walk(model, table):
    """The naive form: each row down each tree."""
    rows = np.arange(table.shape[1])
    scores = np.repeat(model.base[:, None], len(rows), axis=1)
    for stage in model:
        total = 0
        for nodes, leaves in zip(stage.nodes, stage.leaves, strict=True):
            at = np.ones(len(rows), int)
            for _ in range(len(nodes).bit_length() - 1):
                at = 2 * at + (table[stage.features[nodes[at]], rows] > stage.thresholds[nodes[at]])
            total = total + leaves[:, at - len(nodes)].astype(np.float32)
        scores[:, rows] += stage.unit * total
        ranked = np.sort(scores[:, rows], axis=0)
        lead = np.abs(ranked[0]) if len(scores) == 1 else ranked[-1] - ranked[-2]
        rows = rows[lead < (model.margin or np.inf)]
    return scores


def assert_same(first, second):
    np.testing.assert_equal(vars(first), vars(second))


@pytest.mark.parametrize("kind", ["bits", "u1", "u2", "f4"])
@pytest.mark.parametrize("classes", [2, 5, None])
def test_learns_a_rule(kind, classes):
    model = boost([examples(kind, classes)], classes, replace(SMALL, tests=512))
    model.check(65, classes)
    rows, targets, _ = examples(kind, classes, seed=1)
    if classes:
        assert (model.labels(rows) != targets).mean() <= (0 if kind == "bits" else 0.03)
        chances = model.probabilities(rows)
        np.testing.assert_allclose(chances.sum(axis=0), 1, rtol=1e-5)
        assert chances[targets, np.arange(len(rows))].mean() > 0.9
    else:
        assert np.abs(model.scores(rows)[0] - targets).mean() < (0.5 if kind == "bits" else 10)
    assert set(model.importance.argsort()[-3:]) <= {3, 35, 36, 50}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("kind", "classes", "depth"),
    [("bits", 2, 3), ("bits", 5, 8), ("u1", 2, 7), ("u2", 5, 6), ("f4", None, 6)],
)
def test_apply_equals_a_naive_walk(monkeypatch, level, kind, classes, depth):
    use_level(monkeypatch, level)
    rows, targets, _ = examples(kind, classes)
    noisy = np.where(np.arange(len(rows)) % 9, targets, 0)
    model = boost([Examples(rows, noisy)], classes, replace(SMALL, depth=depth, margin=2.5))
    for n, density in [(1, 1), (1030, 1), (700, 0.5), (200, 0.05)]:
        rows, table, _ = make(kind, n, 2, density)
        np.testing.assert_array_equal(model.scores(rows), walk(model, table))
    assert model.scores(replace(rows, positions=rows.positions[:0])).shape == (len(model.base), 0)


@pytest.mark.parametrize(("kind", "classes"), [("bits", 2), ("u1", 5), ("f4", None)])
def test_same_model_for_any_level_and_thread_count(monkeypatch, kind, classes):
    training, models = [examples(kind, classes, seed=seed) for seed in (0, 1)], []
    for jobs, level in enumerate([*LEVELS, LEVELS[0]], 1):
        use_level(monkeypatch, level)
        with use_jobs(jobs):
            models.append(boost(training, classes, SMALL))
        assert_same(models[0], models[-1])
    assert not np.array_equal(models[0].nodes, boost(training, classes, replace(SMALL, seed=1)).nodes)


@pytest.mark.parametrize("kind", ["bits", "u1"])
def test_a_table_trains_as_its_planes_do(kind):
    lazy = examples(kind, 2)
    table = lazy.source.read(np.arange(len(lazy.source)), np.arange(65))
    stored = Source.of_words(table, 65) if kind == "bits" else Source.of_values(table)
    assert_same(boost([lazy], 2, SMALL), boost([Examples(stored, lazy.targets)], 2, SMALL))


def test_weights_settle_contradictions():
    rows, targets, _ = examples("bits", 2)
    training = [Examples(rows, targets), Examples(rows, 1 - targets, np.full(len(rows), 4.0))]
    chances = boost(training, 2, SMALL).probabilities(rows)
    assert chances[1 - targets, np.arange(len(rows))].mean() == pytest.approx(0.8, abs=0.03)


def test_validation_keeps_the_best_stages_and_their_count_repeats_them():
    rows, targets, _ = examples("bits", 2, n=600)
    training, curve = [Examples(rows, targets ^ (np.arange(len(rows)) % 5 == 0))], []
    held_out = examples("bits", 2, seed=1)
    settings = replace(SMALL, stages=50)
    model = boost(training, 2, settings, validation=[held_out], patience=3, callback=curve.append)
    assert len(curve) == len(model) + 3 < 50
    best = curve[len(model) - 1]
    assert best.error == min(step.error for step in curve)
    assert best.error == pytest.approx((model.labels(held_out.source) != held_out.targets).mean())
    chances = model.probabilities(held_out.source)[held_out.targets, np.arange(len(held_out.source))]
    assert best.loss == pytest.approx(-np.log(chances).mean(), rel=1e-4)
    assert_same(model, boost(training, 2, replace(settings, stages=len(model))))


def test_a_past_deadline_allows_one_stage():
    assert len(boost([examples("u1", 2)], 2, SMALL, deadline=time.monotonic())) == 1


@pytest.mark.parametrize("classes", [1, 2, 255, None])
@pytest.mark.parametrize("n", [1, 600])
def test_constant_data(classes, n):
    rows, value = Source.of_values(np.zeros((1, n), np.uint8)), (classes or 8) - 1
    model = boost([Examples(rows, np.full(n, value))], classes, SMALL)
    model.check(1, classes)
    assert ((model.labels(rows) if classes else model.scores(rows)) == value).all()


def test_check_refuses_damaged_arrays():
    model = boost([examples("u1", 5)], 5, SMALL)
    damage = [{name: array[:-1]} for name, array in vars(model).items() if name != "margin"]
    damage += [{"features": model.features + 65}, {"features": model.features - 65}, {"margin": "wide"}]
    damage += [
        {"nodes": model.nodes + 1},
        {"test_counts": -model.test_counts},
        {"units": model.units * np.nan},
    ]
    for change in damage:
        with pytest.raises(WoptError, match="invalid"):
            replace(model, **change).check(65, 5)


@pytest.mark.parametrize("positions", [[0, 9], [-1, 2], [3, 2]])
def test_a_source_refuses_positions_that_a_kernel_could_not_read(positions):
    with pytest.raises(ValueError, match="Positions"):
        Source(np.zeros(10, np.uint8), np.array(positions), np.array([0, 1]))


@pytest.mark.parametrize("setting", [{"depth": 9}, {"trees": 0}, {"rate": -1}, {"draws": 70_000}])
def test_settings_are_checked(setting):
    with pytest.raises(WoptError, match=next(iter(setting))):
        Settings(**setting)
