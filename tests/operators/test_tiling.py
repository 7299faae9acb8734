"""Applying gives what a plain loop over the pixels gives, however the page is cut up."""

import naive
import numpy as np
import pytest
from pages import METHODS, binary_set, noisy, photograph, strokes, tree, white

import wopt

PAINTS = {
    "binary": lambda seed, shape: white(strokes(seed, shape)),
    "grey": lambda seed, shape: noisy(photograph(seed, shape), seed),
    "colour": lambda seed, shape: np.dstack([noisy(photograph(seed + k, shape), k) for k in range(3)]),
}


def random_examples(kind, classes=3):
    """Labels that are noise make a deep tree, which reads every point of its window."""
    random = np.random.default_rng(0)
    return [(PAINTS[kind](seed, (24, 40)), random.integers(classes, size=(24, 40))) for seed in range(4)]


def pixel_by_pixel(operator, page, kind):
    window, model = operator.window, operator.classifier
    above, before = np.array(window.shape) // 2
    padding = [(above, above), (before, before), (0, 0)]
    padded = np.pad(np.atleast_3d(page), padding, "constant" if kind == "binary" else "reflect")
    result = np.empty(page.shape[:2], np.uint8)
    for row, column in np.ndindex(result.shape):
        seen = padded[row : row + window.shape[0], column : column + window.shape[1]][window > 0]
        leaf = naive.leaf_of(seen.T.ravel(), model.feature, model.threshold, model.child)
        result[row, column] = operator.task.target.values[model.leaves[leaf].argmax()]
    return result


@pytest.mark.parametrize("kind", PAINTS)
@pytest.mark.parametrize("window", ["5x3", "2x4", "3x23"])
def test_every_width_matches_a_plain_loop(kind, window):
    operator = tree(random_examples(kind), window)
    for shape in [(1, 1), (2, 2), (1, 30), *((9, width) for width in naive.SIZES[1:])]:
        page = np.ascontiguousarray(PAINTS[kind](7, (16, 72))[: shape[0], : shape[1]])
        for tile_size in (None, 8):
            result = operator.apply(page, tile_size=tile_size)
            np.testing.assert_array_equal(result, pixel_by_pixel(operator, page, kind))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", PAINTS)
def test_tiles_and_threads_change_nothing(method, kind):
    examples = [
        (page, np.atleast_3d(np.roll(page, 1, 1))[..., 0] // 100) for page, _ in random_examples(kind)
    ]
    page, mask = PAINTS[kind](7, (41, 67)), photograph(1, (41, 67)) > 90
    outcomes = []
    for tile_size, jobs in [(None, 1), (1, 1), (13, 2), (40, 5)]:
        with wopt.use_jobs(jobs):
            operator = method(examples)
            maps = operator.probabilities(page, mask, tile_size=tile_size)
            outcomes.append((operator.apply(page, mask, tile_size=tile_size).tobytes(), maps.tobytes()))
    assert len(set(outcomes)) == 1
    assert np.allclose(maps.sum(axis=2), 1)
    assert (operator.classes[maps.argmax(axis=2)] == operator.apply(page, mask)).mean() > 0.99


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("width", naive.SIZES[1:])
def test_training_on_every_width(method, width):
    inks = [np.random.default_rng(seed).random((90, width)) < 0.3 for seed in range(5)]
    examples = [(ink, np.vstack([ink[1:], ink[:1] & False])) for ink in inks]
    assert (method(examples[:4]).apply(inks[4]) == white(examples[4][1])).all()


@pytest.mark.parametrize("kind", PAINTS)
def test_eval_counts_the_pixels_that_apply_gets_wrong(kind):
    examples = random_examples(kind)
    operator, (page, ideal), mask = tree(examples[:3], "5x3"), examples[3], photograph(0, (24, 40)) > 99
    wrong = (operator.apply(page, mask) != ideal) & mask
    assert operator.eval([(page, ideal, mask)], per_image=True)[1] == [(wrong.sum(), mask.sum())]
    inner = operator.eval([(page, ideal, mask)], skip_border=True)
    assert inner == wrong[2:-2, 1:-1].sum() / mask[2:-2, 1:-1].sum()


def test_operators_that_were_given_one_classifier_stay_apart():
    shared, examples = wopt.Tree(), random_examples("binary")
    first = wopt.WOperator("3x3", shared).train(examples)
    before = first.apply(examples[0][0])
    wopt.WOperator("3x3", shared).train([(page, 2 - ideal) for page, ideal in examples])
    assert (first.apply(examples[0][0]) == before).all()


@pytest.mark.parametrize("method", METHODS)
def test_remembered_patterns_give_what_the_operator_gives(method):
    operator = method(binary_set())
    for ink in (strokes(5, (700, 700)), np.random.default_rng(0).random((700, 700)) < 0.3):
        likeliest = operator.classes[operator.probabilities(ink).argmax(axis=2)]
        assert np.array_equal(operator.apply(ink, tile_size=128), likeliest)
