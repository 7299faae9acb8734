"""What the ideals mean: classes, colours, fringes, values to ignore, and shades."""

import cv2
import numpy as np
import pages
import pytest
from pages import METHODS, grey_set, noisy, photograph, regions, scan, strokes, through_jpeg, tree, white
from PIL import Image

from wopt import WoptError
from wopt.data.dataset import as_dataset

INK = strokes(9)
COLOURS = np.uint8([[0, 0, 0], [200, 0, 0], [0, 160, 30], [255, 255, 255]])


def target_of(ideals, inputs=None, /, **reading):
    inputs = inputs or [photograph(99, ideal.shape[:2]) for ideal in ideals]
    return as_dataset(list(zip(inputs, ideals, strict=True)), **reading).task.target


def shown(labels):
    """An input from which these labels can be read."""
    return 254 - labels


def palette_file(path, labels):
    image = Image.fromarray(labels)
    image.putpalette(COLOURS[:3].tobytes() + bytes([255] * 3) + bytes(3 * 252))
    image.save(path)
    return path


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "values",
    [
        np.uint8([0, 1]),
        np.uint8([3, 253]),
        np.uint8([2, 1]),
        np.uint16([0, 300, 65535]),
        np.float32([-1, 0.3, 1]),
        COLOURS,
    ],
    ids=str,
)
def test_results_come_in_the_ideals_own_values(method, values):
    labels = [regions(seed, len(values)) for seed in range(5)]
    operator = method([(shown(page * 50), values[page]) for page in labels[:4]])
    np.testing.assert_array_equal(operator.apply(shown(labels[4] * 50)), values[labels[4]], strict=True)


@pytest.mark.parametrize("method", METHODS)
def test_255_classes(method):
    labels = regions(0, 255, (16, 32), 1)
    operator = method([(shown(labels), labels)] * 4)
    assert len(operator.classes) == 255
    assert (operator.apply(shown(labels)) == labels).all()


def test_labels_that_recur_are_classes_though_they_look_like_the_inputs():
    labels = [regions(seed, 20) * 12 for seed in range(3)]
    assert target_of(labels, [noisy(page, 0) for page in labels]).outputs == 20


def test_256_classes_are_refused():
    with pytest.raises(WoptError, match="at most 255 classes"):
        target_of([regions(0, 256, (64, 64), 4)] * 2)


@pytest.mark.parametrize(
    "labels",
    [INK * (1 + regions(0, 40)), regions(0, 200, side=2), regions(0, 12, side=1)],
    ids=["strokes", "dots", "pixels"],
)
def test_thin_labels_are_not_taken_for_fringes(labels):
    assert target_of([labels]).values == tuple(np.unique(labels))


def test_black_and_white_means_the_same_however_it_is_coded():
    examples = grey_set()
    codings = [np.uint8(pair) for pair in ([0, 255], [0, 255], [0, 1], [3, 253])]
    mixed = [(page, tones[ideal // 255]) for (page, ideal), tones in zip(examples, codings, strict=True)]
    assert tree(mixed).classes.tolist() == [0, 255]
    assert tree(examples).eval(mixed) == 0


BLURS = {
    "jpeg": through_jpeg,
    "poor jpeg": lambda ideal: through_jpeg(ideal, 30),
    "halved": lambda ideal: cv2.resize(ideal, None, fx=0.5, fy=0.5),
    "enlarged": lambda ideal: cv2.resize(ideal, None, fx=1.7, fy=1.7),
    "cubic": lambda ideal: cv2.resize(ideal, None, fx=1.3, fy=1.3, interpolation=cv2.INTER_CUBIC),
}


@pytest.mark.parametrize("blur", BLURS)
def test_fringed_black_and_white_is_two_classes(blur, caplog):
    ideals = [BLURS[blur](white(strokes(seed).repeat(3, 0).repeat(3, 1))) for seed in range(2)]
    assert target_of(ideals, [scan(ideal > 127) for ideal in ideals]).values == (0, 255)
    assert "read as black" in caplog.text


def test_jpeg_labels_train_and_score_as_clean_ones():
    blurred = [(page, through_jpeg(ideal)) for page, ideal in grey_set()]
    assert (tree(blurred).apply(scan(INK)) == white(INK)).all()
    assert tree(grey_set()).eval(blurred) == 0


@pytest.mark.parametrize("blur", ["jpeg", "poor jpeg", "enlarged", "cubic"])
@pytest.mark.parametrize("values", [np.uint8([0, 85, 170, 255]), COLOURS], ids=["grey", "colour"])
def test_other_fringed_labels_need_their_classes_named(blur, values):
    ideal = BLURS[blur](values[regions(0, 4, (130, 130), 26)])
    with pytest.raises(WoptError, match="--classes"):
        target_of([ideal])
    names = values.tolist() if values.ndim == 1 else [f"#{colour.tobytes().hex()}" for colour in values]
    assert target_of([ideal], classes=names).outputs == 4


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_second_level_may_bring_a_class_but_no_fringes(method):
    first, second = (
        [(shown(page), page)] * 2 for page in (regions(0, 3, side=5) * 60, regions(1, 4, side=5) * 60)
    )
    assert method(first + second).classes.tolist() == [0, 60, 120, 180]
    with pytest.raises(WoptError, match="--classes"):
        method(first + [(page, through_jpeg(ideal)) for page, ideal in second])


def test_jpeg_of_class_numbers_is_refused():
    with pytest.raises(WoptError, match="--classes"):
        target_of([through_jpeg(regions(0, 12, side=5))])


def test_jpeg_of_thin_grey_classes_is_neither_shades_nor_black_and_white():
    ideal = np.zeros((200, 200), np.uint8)
    ideal[10:100:9], ideal[:100, 20:190:30], ideal[:100, 21:190:30], ideal[:100, 5:190:45] = 85, 255, 255, 170
    with pytest.raises(WoptError, match="--classes"):
        target_of([through_jpeg(ideal)])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("ignore", "value"), [(128, 128), ("white", 255)])
def test_scribbles(method, ignore, value):
    examples = [(page, ideal // 255) for page, ideal in grey_set()]
    for _, ideal in examples[1:]:  # the first page has no pixel to ignore
        ideal[np.arange(len(ideal)) % 4 > 0] = value
    operator = method(examples, ignore=ignore)
    assert (operator.apply(scan(INK)) == INK).mean() > 0.999
    totals = [total for _, total in operator.eval(examples, per_image=True, ignore=ignore)[1]]
    assert totals == [INK.size, *[INK.size // 4] * 3]


def test_a_palette_index_can_be_ignored_or_positive(tmp_path):
    labels = [regions(seed, 4) for seed in range(2)] + [regions(2, 3)]
    examples = [(shown(page), palette_file(tmp_path / f"{n}.png", page)) for n, page in enumerate(labels)]
    for ignore in (3, 255, "#ffffff"):
        operator = tree(examples, ignore=ignore, positive=1)
        assert operator.classes.tolist() == sorted(COLOURS[:3].tolist())
        assert operator.eval(examples[2:], binary=True, ignore=ignore)[0] == (labels[2] == 1).sum()
        assert sum(operator.eval(examples[2:], binary=True, ignore=ignore)) == labels[2].size


def test_an_absent_value_to_ignore_is_warned_of(caplog):
    tree(grey_set(), ignore=7)
    assert "no ideal holds" in caplog.text


def test_the_positive_class_is_the_rarer_unless_named():
    examples = [(page, 255 - ideal) for page, ideal in grey_set(1)]
    ink = int(strokes(0).sum())
    assert tree(examples).eval(examples, binary=True)[0] == ink
    assert tree(examples, positive="white").eval(examples, binary=True)[1] == ink
    with pytest.raises(WoptError, match="one of 0, 255"):
        tree(examples, positive=7)


def test_one_class_is_refused():
    with pytest.raises(WoptError, match="at least two classes"):
        tree([(white(INK), np.zeros_like(INK))])


def smooth_text(seed):
    page = np.full((96, 160), 255, np.uint8)
    for line in range(5):
        cv2.putText(page, f"wopt {seed}{line} learns", (seed, 16 + 18 * line), 0, 0.55, 0, 1, cv2.LINE_AA)
    return page


def flat_shapes(seed):
    return np.random.default_rng(seed).integers(20, 235, 6, np.uint8)[regions(seed, 6, side=16)]


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize("clean", [photograph, smooth_text, flat_shapes])
def test_denoising_is_regression(method, clean):
    examples = [(noisy(clean(seed), seed, 20), clean(seed)) for seed in range(7)]
    operator = method([*examples[4:6], *examples[:4]])
    measures = operator.measure(examples[6:]).as_dict()
    differences = operator.apply(examples[6][0]) - examples[6][1].astype(float)
    assert measures["mae"] == pytest.approx(np.abs(differences).mean())
    assert measures["psnr"] == pytest.approx(10 * np.log10(255**2 / np.square(differences).mean()))
    assert measures["mae"] < measures["baseline_error"]


@pytest.mark.parametrize(
    "convert", [lambda page: page * np.uint16(16), lambda page: np.float32(page / 99 - 1)]
)
def test_shades_keep_their_depth(convert):
    examples = [(convert(photograph(seed)), convert(255 - photograph(seed))) for seed in range(3)]
    result, ideal = tree(examples, "1x1").apply(examples[0][0]), examples[0][1]
    assert result.dtype == ideal.dtype
    assert np.abs(result.astype(float) - ideal).mean() < np.ptp(ideal) / 500


def test_shades_of_another_scale_are_refused():
    page = photograph(0)
    with pytest.raises(WoptError, match="one scale"):
        tree([(page, page), (page, page * np.uint16(257))])


def test_the_user_can_say_what_the_ideals_are():
    assert not target_of([white(INK)], ideals="grey").values
    assert target_of([photograph(0)], ideals="classes").outputs == len(np.unique(photograph(0)))
    with pytest.raises(WoptError, match="--ideals classes"):
        pages.nilc([(photograph(seed), photograph(seed)) for seed in range(4)])
