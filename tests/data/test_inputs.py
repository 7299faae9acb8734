"""What a model accepts, converts and refuses as its input."""

import numpy as np
import pytest
from pages import (
    METHODS,
    binary_set,
    black,
    grey_set,
    horizontal,
    photograph,
    save,
    scan,
    strokes,
    tree,
    white,
)

from wopt import WoptError

INK = strokes(9)

KINDS = {
    "8-bit grey": lambda page: page,
    "16-bit grey": lambda page: page * np.uint16(257),
    "float grey": lambda page: page / 255,
    "8-bit colour": lambda page: np.dstack([page, page // 2, np.full_like(page, 7)]),
    "16-bit colour": lambda page: np.dstack([page, page // 2, page // 3]) * np.uint16(16),
}


def model_of(convert):
    return tree([(convert(page), ideal) for page, ideal in grey_set()])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_method_learns_every_kind(method, kind):
    operator = method([(KINDS[kind](page), ideal) for page, ideal in grey_set()])
    assert str(operator.task.input) == kind
    assert (operator.apply(KINDS[kind](scan(INK))) == white(INK)).all()


@pytest.mark.parametrize("offset", [0, 2048, 40_000])
def test_sixteen_bits_keep_their_lowest_bit(offset):
    def page(ink):
        pixels = np.uint16(offset + ink)
        pixels[0, 0] = offset + 2000  # a third tone, or it would be a binary page
        return pixels

    examples = [(page(strokes(seed)), white(strokes(seed))) for seed in range(3)]
    assert (tree(examples, "1x1").apply(page(INK)) == white(INK))[1:].all()


@pytest.mark.parametrize("model", ["8-bit grey", "16-bit grey", "float grey"])
@pytest.mark.parametrize("given", ["8-bit grey", "16-bit grey", "float grey"])
def test_depths_of_a_known_scale_are_converted(model, given):
    assert (model_of(KINDS[model]).apply(KINDS[given](scan(INK))) == white(INK)).all()


@pytest.mark.parametrize(
    ("trained_on", "given"),
    [
        (lambda page: page, lambda page: page * np.uint16(16)),
        (lambda page: page * np.uint16(16), lambda page: page),
        (lambda page: page * np.uint16(16), lambda page: page * np.uint16(257)),
        (lambda page: page / 255, lambda page: page * 1.0),
        (lambda page: page, lambda page: page / 190),
        (lambda page: page / 190, lambda page: page),
    ],
)
def test_depths_of_a_doubtful_scale_are_refused(trained_on, given):
    with pytest.raises(WoptError, match="rescale it"):
        model_of(trained_on).apply(given(scan(INK)))


def test_a_far_darker_page_is_warned_of(caplog):
    model_of(lambda page: page * 1.0).apply(scan(INK) / 255)
    assert "rescale it" in caplog.text


def test_grey_and_colour_mix(caplog):
    tinted = [(np.dstack([page, page, page - 5]), ideal) for page, ideal in grey_set()]
    assert (tree(grey_set()).apply(tinted[0][0]) == tinted[0][1]).all()
    assert (tree(tinted[:2] + grey_set()[2:]).apply(scan(INK)) == white(INK)).all()
    assert not caplog.text
    tree(tinted).apply(scan(INK))
    assert "only colour" in caplog.text


def test_one_grey_page_among_binary_ones_is_named(caplog):
    examples = [*binary_set(paint=black), (scan(INK), black(horizontal(INK)))]
    assert tree(examples).task.input.kind == "grey"
    assert "input 5" in caplog.text
    assert tree(examples, binarize="otsu").task.input.kind == "binary"


@pytest.mark.parametrize("level", ["otsu", 125])
def test_a_binary_model_takes_grey_only_when_told_how(level):
    operator = tree(binary_set(paint=black))
    with pytest.raises(WoptError, match=r"8-bit grey.*--binarize"):
        operator.apply(scan(INK))
    assert (operator.apply(scan(INK), binarize=level) == black(horizontal(INK))).all()


def test_a_level_that_misses_the_page_is_warned_of(caplog):
    tree(binary_set(paint=black)).apply(scan(INK) / 255, binarize=125)
    assert "blank" in caplog.text


def test_any_form_of_a_binary_page_gives_one_result(tmp_path):
    operator, frozen = tree(binary_set()), white(INK)
    frozen.flags.writeable = False
    forms = [INK, INK * 1, INK * 1.0, INK * np.uint16(4095), frozen, np.asfortranarray(INK)]
    forms += [
        INK.repeat(2, 1)[:, ::2],
        INK[::-1].copy()[::-1],
        np.uint8([[0, 0, 90], [255, 250, 0]])[INK * 1],
    ]
    forms += [save(tmp_path / f"page.{suffix}", INK) for suffix in ("png", "pbm", "gif", "bmp")]
    forms += [save(tmp_path / "page.tif", INK, compression="group4")]
    for form in forms:
        np.testing.assert_array_equal(operator.apply(form), white(horizontal(INK)), strict=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("paint", "other", "ink"), [(white, black, "black"), (black, white, "white")])
def test_an_inverted_page_is_refused_until_its_ink_is_named(method, paint, other, ink):
    operator = method(binary_set(paint=paint, masked=True))
    with pytest.raises(WoptError, match=f"give --ink {ink}"):
        operator.apply(other(INK))
    assert (operator.apply(other(INK), ink=ink) == paint(horizontal(INK))).all()
    assert operator.eval(binary_set(paint=other, masked=True), ink=ink) == 0


@pytest.mark.parametrize("dark", [True, np.random.default_rng(0).random((64, 56)) < 0.66])
def test_a_merely_dark_page_goes_through(dark):
    ink = INK.copy()
    ink[:, :56] = dark
    assert ink.mean() > 0.5
    assert tree(binary_set(paint=black)).apply(black(ink)).shape == ink.shape


def test_an_inverted_test_set_without_masks():
    operator = tree(binary_set())
    assert operator.eval(binary_set(paint=black), ink="black") == 0
    assert operator.eval([(255 - page, ideal) for page, ideal, _ in binary_set()], ink="black") == 0


def test_a_set_cannot_mix_polarities(caplog):
    tree(binary_set() + binary_set(1, black), ink="white")
    assert "input 5 array: is read with white ink" in caplog.text
    with pytest.raises(WoptError, match=r"input 5.*mix polarities"):
        tree(binary_set() + binary_set(1, black))


@pytest.mark.parametrize("kind", ["8-bit grey", "16-bit grey", "float grey"])
def test_the_negative_of_a_scan_is_refused_until_its_ink_is_named(kind):
    convert = KINDS[kind]
    operator = model_of(convert)
    with pytest.raises(WoptError, match="give --ink white"):
        operator.apply(convert(255 - scan(INK)))
    assert (operator.apply(convert(255 - scan(INK)), ink="white") == white(INK)).all()
    operator.apply(convert(scan(INK) // 3))


def test_photographs_and_sets_of_both_polarities_have_no_ink():
    assert tree([(photograph(seed), photograph(seed) > 128) for seed in range(4)]).task.input.ink is None
    both = [*grey_set(), (255 - scan(INK), white(INK))]
    assert tree(both).task.input.ink is None
