import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pages import binary_set, noisy, white
from sklearn.metrics import mutual_info_score

import wopt

NOISE = np.random.default_rng(0).random((40, 50)) < 0.5


def shifted(ink, row, column):
    return np.pad(ink, 2)[2 + row : 2 + row + len(ink), 2 + column : 2 + column + ink.shape[1]]


def chosen(extractor, image, ideal):
    operator = wopt.WOperator(3, wopt.Tree, extractor).train([(image, ideal)])
    return (np.argwhere(operator.extractor.chosen_window) - 1).tolist()


@pytest.mark.parametrize("kind", [wopt.Relief, wopt.MutualInformation])
def test_the_points_that_decide_are_chosen(kind):
    ideal, grey = white(shifted(NOISE, -1, 1) & shifted(NOISE, 1, 0)), noisy(np.where(NOISE, 190, 60), 0)
    colour = np.dstack([noisy(np.full(grey.shape, 90), 1), grey, np.zeros_like(grey)])
    for image in (white(NOISE), grey, colour):
        assert chosen(kind(points=2), image, ideal) == [[-1, 1], [1, 0]]


@pytest.mark.parametrize("kind", [wopt.Relief, wopt.MutualInformation])
def test_grey_ideals(kind):
    image = np.random.default_rng(0).integers(256, size=NOISE.shape, dtype=np.uint8)
    operator = wopt.WOperator(3, wopt.Tree, kind(points=1)).train(
        [(image, shifted(image, 0, 1))], ideals="grey"
    )
    assert np.argwhere(operator.extractor.chosen_window).tolist() == [[1, 2]]


def test_relief_finds_points_that_matter_only_together():
    ideal = white(shifted(NOISE, -1, -1) ^ shifted(NOISE, 0, 1))
    assert chosen(wopt.Relief(points=2), white(NOISE), ideal) == [[-1, -1], [0, 1]]


def test_relief_matches_the_definition():
    random = np.random.default_rng(0)
    rows, labels = random.random((300, 5)), random.integers(3, size=300)
    rows[0, :2] = 0, 1
    expected = np.zeros(5)
    for number, row in enumerate(rows):
        order = np.linalg.norm(rows - row, axis=1).argsort()[1:]
        same = labels[order] == labels[number]
        expected += abs(rows[order[~same][:2]] - row).mean(0) - abs(rows[order[same][:2]] - row).mean(0)
    assert_allclose(wopt.Relief(neighbours=2).rate(rows.T, labels), expected / 300, atol=1e-5)


def test_mutual_information_matches_scikit_learn():
    examples, extractor = binary_set(1), wopt.MutualInformation(3)
    extractor.extract_dataset(examples)
    rows, labels = wopt.RAWFeatureExtractor(3).extract_dataset(examples)
    assert_allclose(extractor.scores, [mutual_info_score(labels, point) / np.log(2) for point in rows.T])


def test_the_chosen_window_gives_the_same_operator(tmp_path):
    examples, relief = binary_set(2), wopt.Relief(5, points=6, probes=200)
    with pytest.raises(wopt.WoptError, match="chosen no window yet"):
        _ = relief.chosen_window
    selecting = wopt.WOperator(5, wopt.Tree, relief).train(examples[:1])
    wopt.write_window(relief.chosen_window, tmp_path / "best.win")
    plain = wopt.WOperator(tmp_path / "best.win").train(examples[:1])
    assert len(relief) == plain.window.sum() == 6
    assert_array_equal(selecting.apply(examples[1][0]), plain.apply(examples[1][0]))


def test_a_small_window_keeps_all_its_points():
    assert len(chosen(wopt.MutualInformation(points=40), white(NOISE), white(~NOISE))) == 9
