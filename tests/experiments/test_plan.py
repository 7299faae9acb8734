import json
from itertools import count

import numpy as np
import pytest
from pages import (
    binary_set,
    grey_set,
    horizontal,
    noisy,
    photograph,
    regions,
    run,
    save_set,
    scan,
    strokes,
    white,
)
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import wopt
from wopt.experiments.plan.draws import Draw
from wopt.experiments.plan.fingerprint import stroke_unit, strokes_of, task_on_ink
from wopt.experiments.plan.folds import halve

SHAPE = 48, 48


def small(examples):
    return [[pixels[:48, :48] for pixels in example] for example in examples]


def test_a_binary_rule_is_learned_on_the_ink_alone():
    *training, test = binary_set(3)
    operator = wopt.train(training)
    assert operator.task.ink_only
    assert operator.eval([test]) == 0
    assert operator.record["held_out"]["error"] < 0.01


def test_an_ideal_that_reaches_past_the_ink_is_learned_on_the_paper_too():
    *training, test = [
        (white(ink), white(ink | np.pad(ink, ((1, 0), (0, 0)))[:-1])) for ink in map(strokes, range(3))
    ]
    assert task_on_ink(wopt.Dataset(training)) is None
    assert wopt.train(training, "fast").eval([test]) == 0


def test_one_pair_with_scribbles():
    (page, ideal), test = small(grey_set(2))
    scribbles = np.full_like(ideal, 128)
    scribbles[::5] = ideal[::5]
    operator = wopt.train([(page, scribbles)], ignore=128)
    assert operator.record["held_out_by"].startswith("blocks")
    assert operator.eval([test]) < 0.01


def test_several_classes_in_colour():
    colours = np.array([[200, 60, 60], [60, 200, 60], [60, 60, 200], [120, 120, 120]])
    *training, test = [
        (noisy(colours[labels], 0, 30), labels) for labels in (regions(s, 4, SHAPE) for s in range(3))
    ]
    assert wopt.train(training, "fast").eval([test]) < 0.03


def test_denoising():
    *training, test = [(noisy(photograph(seed), seed, 25), photograph(seed)) for seed in range(3)]
    measures = wopt.train(training, "fast").measure([test]).as_dict()
    assert measures["mae"] < 0.5 * measures["baseline_error"]


def test_fine_steps_of_deep_images_are_not_lost():
    def example(seed):
        levels = np.random.default_rng(seed).choice([100, 3000, 3002, 4000], (32, 32)).astype(np.uint16)
        return levels, levels > 3001

    assert wopt.train([example(0)]).eval([example(1)]) == 0


def test_no_trial_is_claimed_where_nothing_can_be_held_out():
    spot = np.pad([[True]], 16)
    operator = wopt.train([(scan(spot), spot)])
    assert "held_out" not in operator.record and "trial" not in "".join(operator.record["plan"])


def test_the_fingerprint():
    thick = [(white(np.kron(ink, np.ones((4, 4), bool))),) * 2 for ink in map(strokes, range(2))]
    assert (stroke_unit(wopt.Dataset(binary_set())), stroke_unit(wopt.Dataset(thick))) == (1, 4)
    ink = strokes(0, (200, 200))
    page = np.dstack([scan(ink & False, 1), scan(ink & False, 2), 255 - scan(ink)])
    found = strokes_of(wopt.Dataset([(page, ink)]))
    assert (found.channel, found.is_dark) == ("blue", False)
    assert found.gap > 1.5


def batches_of(examples, rows=10**6, area=10**9):
    dataset = wopt.Dataset(examples)
    extractor = wopt.RAWFeatureExtractor(1)
    extractor.bind(dataset.task)
    return Draw(dataset, dataset.task, area, rows).batches(lambda page: [extractor])


def test_weights_undo_the_denser_draw_near_boundaries():
    ideal = np.pad(np.ones((40, 40), bool), 80)
    (batch,) = batches_of([(scan(ideal), ideal)], rows=8000)
    _, targets, weights = batch.examples
    assert len(targets) == pytest.approx(8000, rel=0.05)
    assert targets.mean() > 1.3 * ideal.mean()
    assert np.average(targets, weights=weights) == pytest.approx(ideal.mean(), rel=0.12)
    assert np.array_equal(targets, ideal[batch.rows, batch.columns])


def test_a_small_area_still_has_every_class():
    examples = [(scan(strokes(seed)), np.full((64, 80), seed == 7)) for seed in range(12)]
    assert {int(batch.examples.targets[0]) for batch in batches_of(examples, area=1)} == {0, 1}


def test_halves_keep_groups_whole_and_have_every_class():
    sides = halve(batches_of(grey_set(8)), 2, [0, 0, 1, 1, 2, 2, 3, 3], 2, 0).side_of_example
    assert np.array_equal(sides[::2], sides[1::2]) and sides.sum() == 4
    one_has_ink = [(page, ideal * (number == 0)) for number, (page, ideal) in enumerate(grey_set(8))]
    batches = batches_of(one_has_ink)
    halves = halve(batches, 2, range(8), 6, 0)
    assert halves.block
    assert all(any(batch.examples.targets.any() for batch in halves.half(batches, side)) for side in (0, 1))


@pytest.mark.parametrize("hurried", [False, True])
def test_the_saved_plan_trains_the_same_model(tmp_path, monkeypatch, hurried):
    random = np.random.default_rng(0)
    examples = [
        (page, ideal ^ white((page > 0) & (random.random(page.shape) < 0.1)))
        for page, ideal, _ in binary_set(2)
    ]
    save_set(tmp_path / "training.set", examples)
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        if hurried:  # a clock that moves on each time that it is read
            patch.setattr("time.monotonic", lambda ticks=count(1000): next(ticks))  # noqa: B008
        result = json.loads(run(f"train training.set -o a.wopt --json {'--time-limit 50' * hurried}").stdout)
    plan = wopt.experiments.config.Config.read(result["files"]["plan"])
    assert (plan.operator.classifier["stages"] < 24) == hurried and plan.time_limit is None
    run("train training.set -o b.wopt -c a.plan.yaml --jobs 1")
    first, second = (wopt.load(name).probabilities(white(strokes(9))) for name in ("a.wopt", "b.wopt"))
    assert np.array_equal(first, second)


def test_options_that_do_not_go_together(tmp_path):
    command = f"train {save_set(tmp_path / 'a.set', binary_set(1))} -o {tmp_path}/model --window 3x3"
    assert "--preset" in run(f"{command} --preset fast", 1).stderr
    assert "time limit" in run(f"{command} --time-limit 5", 1).stderr
    assert (
        "replace the model"
        in run(f"nilc {tmp_path}/a.set -o {tmp_path}/a.png --plot {tmp_path}/a.png", 1).stderr
    )


def test_the_estimator_in_a_grid_search():
    images, ideals, _ = zip(*binary_set(), strict=True)
    search = GridSearchCV(wopt.OperatorClassifier(), {"window": ["3x1", "1x3"]}, cv=2).fit(images, ideals)
    assert (search.best_params_, search.best_score_) == ({"window": "1x3"}, 1)
    estimator = clone(wopt.OperatorClassifier(preset="fast")).fit(np.array(images), np.array(ideals))
    page = white(strokes(9))
    assert np.array_equal(estimator.predict([page])[0], white(horizontal(page > 0)))
    assert np.array_equal(
        estimator.classes_[estimator.predict_proba(page[None]).argmax(axis=3)], estimator.predict(page[None])
    )
