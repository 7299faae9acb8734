import numpy as np
import pytest
from pages import binary_set, black, grey_set, horizontal, regions, strokes, tree, white

import wopt
from wopt.classifiers.isi import HIT


def isi(examples, window="3x3", extractor=wopt.RAWBitFeatureExtractor):
    return wopt.WOperator(window, wopt.ISI, extractor).train(examples)


@pytest.mark.parametrize("paint", [white, black])
def test_an_erosion_is_one_interval(paint):
    operator = isi(binary_set(paint=paint))
    assert operator.classifier.intervals.tolist() == [[0, 0, 0, HIT, HIT, HIT, 0, 0, 0]]
    assert operator.classifier.sizes.tolist() == [sum(horizontal(strokes(seed)).sum() for seed in range(4))]
    assert np.array_equal(operator.apply(paint(strokes(9))), paint(horizontal(strokes(9))))


@pytest.mark.parametrize("window", ["3x3", "9x9"])
def test_each_training_pattern_gets_its_commoner_class(window):
    ink = strokes(0)
    examples = [(white(ink), white(horizontal(ink) ^ (np.random.default_rng(0).random(ink.shape) < 0.05)))]
    operator = isi(examples, window)
    assert len(operator.classifier.intervals) > 1
    assert (np.diff(operator.classifier.sizes) <= 0).all()
    assert operator.eval(examples) == tree(examples, window).eval(examples) > 0


def test_with_no_positive_pattern_it_saves_and_gives_nothing(tmp_path):
    ideal = np.zeros((64, 80), np.uint8)
    ideal[5, 5] = 255
    isi([(white(strokes(0)), ideal)], "1x1").save(tmp_path / "m.wopt")
    loaded = wopt.load(tmp_path / "m.wopt")
    assert loaded.classifier.intervals.shape == (0, 1)
    assert not loaded.apply(white(strokes(1))).any()


def test_a_nilc_candidate_equals_one_trained_alone(tmp_path):
    examples, page = binary_set(), white(strokes(9))
    candidates = wopt.RandomOperators(50, (wopt.ISI, wopt.RAWBitFeatureExtractor), include_center=True)
    operator, _ = wopt.nilc(examples[:2], examples[2:], candidates, "9x9", 0.5, 4, 4)
    operator.save(tmp_path / "m.wopt")
    assert wopt.load(tmp_path / "m.wopt").eval(binary_set(6)[4:]) < 0.005
    for member in operator.extractor.members:
        assert np.array_equal(member.apply(page), isi(examples[:2], member.window).apply(page))


def test_it_combines_votes():
    left, right = (tree(binary_set(), np.array([row])) for row in ([1, 1, 0], [0, 1, 1]))
    operator = isi(binary_set(), "1x3", wopt.CombinationPattern(left, right))
    assert operator.classifier.intervals.tolist() == [[HIT, HIT]]
    assert left.eval(binary_set()) > operator.eval(binary_set()) == 0


@pytest.mark.parametrize(
    ("examples", "extractor", "message"),
    [
        (grey_set(1), wopt.RAWFeatureExtractor, "not binary.*--binarize"),
        (grey_set(1), wopt.RAWBitFeatureExtractor, "takes binary images, but these are 8-bit grey"),
        (
            [(white(strokes(0)), regions(0, 3))],
            wopt.RAWFeatureExtractor,
            "two classes apart, but the ideals have 3",
        ),
    ],
)
def test_other_tasks_are_refused(examples, extractor, message):
    with pytest.raises(wopt.WoptError, match=message):
        isi(examples, extractor=extractor)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("intervals", np.ones((1, 10), np.int8)),
        ("intervals", np.full((1, 9), 2, np.int8)),
        ("intervals", np.ones((1, 9))),
        ("sizes", np.ones(2, np.int64)),
        ("sizes", np.array([-1])),
        ("sizes", None),
    ],
)
def test_damaged_state_is_refused(tmp_path, name, value):
    operator = isi(binary_set(1))
    setattr(operator.classifier, name, value)
    operator.save(tmp_path / "m.wopt")
    with pytest.raises(wopt.WoptError, match="invalid interval"):
        wopt.load(tmp_path / "m.wopt")


@pytest.mark.parametrize("paint", [white, black])
def test_raw_bits_are_the_white_pixels_in_32_bit_words(paint):
    examples, extractor = binary_set(1, paint), wopt.RAWBitFeatureExtractor("9x9")
    words, _ = extractor.extract_dataset(examples, True)
    pixels, _ = wopt.RAWFeatureExtractor("9x9").extract_dataset(examples, True)
    assert (words.dtype, words.shape[1], len(extractor)) == (np.uint32, 3, 3)
    assert np.array_equal(np.column_stack([words[:, k // 32] >> k % 32 & 1 for k in range(81)]), pixels > 0)
