import re

import numpy as np
import pytest
from pages import binary_set, grey_set, white

import wopt


@pytest.mark.parametrize(
    ("unit", "wide", "shape"), [(1, False, (9, 65)), (2, True, (30, 7)), (4, False, (1, 1))]
)
def test_each_feature_is_what_its_name_says(unit, wide, shape):
    ink = np.random.default_rng(unit).random(shape) < 0.1
    extractor = wopt.BitPlanes(unit, wide)
    X, _ = extractor.extract_dataset([(white(ink), white(ink)), binary_set(1)[0]], ink="white")
    margin = extractor.reach
    padded = np.pad(ink, margin)
    for feature, name in list(zip(X[: ink.size].T, extractor.feature_names(), strict=True))[::7]:
        *box, row, column = map(int, re.findall(r"[-+]?\d+", name))
        height, width = box or (1, 1)
        boxes = np.lib.stride_tricks.sliding_window_view(padded, (height, width)).any(axis=(2, 3))
        expected = boxes[margin + row - height // 2 :, margin + column - width // 2 :][: shape[0], : shape[1]]
        assert np.array_equal(feature > 0, expected.ravel()), name


def test_tiles_change_nothing():
    operator = wopt.WOperator(1, wopt.Tree, wopt.BitPlanes(2)).train(
        [(p, np.roll(i, 9, 1)) for p, i, _ in binary_set(2)]
    )
    page = binary_set(3)[2][0]
    assert np.array_equal(operator.apply(page), operator.apply(page, tile_size=8))


def test_grey_is_refused():
    with pytest.raises(wopt.WoptError, match="binary"):
        wopt.WOperator(1, wopt.Tree, wopt.BitPlanes).train(grey_set(1))
