import numpy as np
import pytest
from pages import noisy, regions

import wopt


def example(seed, classes):
    labels = regions(seed, classes, side=16)
    return noisy(60 + 40 * labels, seed, 25), labels


def test_the_features_are_probabilities_and_their_means_inside_the_mask():
    first = wopt.WOperator(1, wopt.Tree(max_depth=4)).train([example(0, 2)], positive=1)
    page, ideal = example(1, 2)
    mask = np.random.default_rng(0).random(page.shape) < 0.8
    X, _ = wopt.ContextFeatures(first, window="1x3", unit=2).extract_dataset([(page, ideal, mask)])
    plane = np.maximum(np.floor(255 * first.probabilities(page)[..., 1] + 0.5), 1) * mask
    padded, inside = np.pad(plane, 16), np.pad(mask, 16)
    for features, (row, column) in list(zip(X, np.argwhere(inside), strict=True))[::37]:
        around = (np.s_[row - r : row + r + 1, column - r : column + r + 1] for r in (2, 4, 8, 16))
        means = [padded[box].sum() // inside[box].sum() for box in around]
        assert features.tolist() == [*padded[row, column - 1 : column + 2], *means]


@pytest.mark.parametrize("classes", [2, 3])
def test_context_mends_noise_whatever_the_tiles(classes, tmp_path):
    first = wopt.WOperator(1, wopt.Tree(max_depth=4)).train([example(0, classes)])
    operator = wopt.WOperator(3, wopt.Boost(stages=2), wopt.ContextFeatures(first)).train(
        [example(1, classes)]
    )
    page, ideal = example(2, classes)
    assert operator.eval([(page, ideal)]) < 0.4 * first.eval([(page, ideal)])
    operator.save(tmp_path / "model")
    assert np.array_equal(
        operator.probabilities(page), wopt.load(tmp_path / "model").probabilities(page, tile_size=24)
    )
