import numpy as np
import pytest
from pages import METHODS, binary_set, black, grey_set, horizontal, scan, strokes, through_jpeg, tree, white

from wopt import WoptError

INK = strokes(9)
LEFT = np.arange(INK.shape[1]) < np.full((len(INK), 1), 37)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("paint", [white, black])
def test_mask_equal_to_input_means_the_ink(method, paint):
    examples = [(page, ideal, page.copy()) for page, ideal, _ in binary_set(paint=paint)]
    operator = method(examples)
    assert operator.eval(examples[:1], per_image=True)[1] == [(0, strokes(0).sum())]
    for mask in (None, paint(INK), np.ones_like(INK)):
        assert (operator.apply(paint(INK), mask) == paint(horizontal(INK))).all()


def test_a_model_that_saw_only_ink_leaves_the_paper_alone():
    def labels(ink):
        return np.uint8(7 + ink + horizontal(ink))

    operator = tree([(black(ink), labels(ink), white(ink)) for ink in map(strokes, range(4))])
    assert operator.classes.tolist() == [8, 9]
    assert (operator.apply(black(INK)) == labels(INK)).all()


@pytest.mark.parametrize(
    "mask",
    [LEFT, LEFT * 1, LEFT * 0.5, through_jpeg(white(LEFT)), LEFT * (1 + INK)],
    ids=["bool", "0 and 1", "float", "jpeg", "numbered"],
)
def test_white_is_inside(mask):
    assert (tree(grey_set()).apply(scan(INK), mask) == white(INK & LEFT)).all()


def test_outside_holds_what_the_ideals_hold_there():
    operator = tree([(page, np.where(LEFT, ideal, 99), LEFT) for page, ideal in grey_set()])
    assert (operator.apply(scan(INK), ~LEFT) == np.where(LEFT, 99, white(INK))).all()


@pytest.mark.parametrize("method", METHODS)
def test_empty_masks(method):
    empty = np.zeros_like(INK)
    examples = [(page, ideal, empty) for page, ideal in grey_set()]
    with pytest.raises(WoptError, match="masks are empty"):
        method(examples)
    operator = method([examples[0], *grey_set()])
    assert not operator.apply(scan(INK), empty).any()
    with pytest.raises(WoptError, match="nothing to score"):
        operator.eval(examples)


def test_grey_inputs_have_no_ink_to_be_the_mask():
    with pytest.raises(WoptError, match="Leave the mask out"):
        tree([(page, ideal, page) for page, ideal in grey_set()])


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(WoptError, match="expected 64 rows and 80 columns"):
        tree(grey_set()).apply(scan(INK), LEFT.T)
