import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from pages import (
    binary_set,
    black,
    grey_set,
    horizontal,
    regions,
    run,
    save_set,
    strokes,
    tree,
    two_level,
    white,
)
from sklearn.tree import DecisionTreeClassifier

import wopt

# The ink that has ink to its left and paper to its right, or that has paper at both sides.
TEXT = "ITVSPEC " + "#" * 56 + "\n.t 0\n.n 2\n.l 0\n.W\n.h 1\n.w 3\n.d\n1 1 1 \n.d\n3 3 1\n2 2 1\n"
CLASSIFIERS = [
    wopt.ISI,
    wopt.Tree,
    lambda: wopt.SKClassifier(DecisionTreeClassifier(max_depth=9, random_state=0)),
]


def read(tmp_path, text):
    (tmp_path / "a.bas").write_bytes(text.encode())
    return wopt.read_intervals(tmp_path / "a.bas")


def noisy_set(paint=white, paint_ideal=white, masked=False):
    ink = strokes(0)
    ideal = horizontal(ink) ^ (ink & (np.random.default_rng(0).random(ink.shape) < 0.1))
    return [(paint(ink), paint_ideal(ideal), paint(ink) if masked else None)]


def naive_apply(text, page, paper):
    """What the format says, for a file that wopt wrote."""
    head, window, rules = text.split(".d\n")
    window = np.array([row.split() for row in window.splitlines()], int)
    padded = np.pad(page > 0, [(side // 2,) * 2 for side in window.shape], constant_values=paper)
    views = np.lib.stride_tricks.sliding_window_view(padded, window.shape)[..., window > 0]
    result = np.full(page.shape, ".l 1" in head)
    for *words, label in map(str.split, rules.splitlines()):
        least, greatest = (
            [int(half[k // 32], 16) >> k % 32 & 1 for k in range(window.sum())]
            for half in np.split(np.array(words), 2)
        )
        result[((views >= least) & (views <= greatest)).all(axis=2)] = label == "1"
    return white(result)


@pytest.mark.parametrize(
    "text",
    [TEXT, TEXT.replace("\n", "\r\n\r\n"), "\ufeff" + TEXT.rstrip(), TEXT.replace("3 3 1", "0x03\t3  1")],
)
def test_a_file_is_a_union_of_hit_or_miss_transforms(tmp_path, text):
    ink = strokes(0)
    assert np.array_equal(
        read(tmp_path, text).apply(white(ink)), white(ink & ~np.pad(ink, [(0, 0), (0, 1)])[:, 1:])
    )


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(
    ("paint", "paint_ideal", "masked"),
    [(white, white, True), (black, black, True), (black, white, False), (white, black, False)],
)
def test_an_export_gives_the_same_output(tmp_path, classifier, paint, paint_ideal, masked):
    window, path, page = wopt.random_win("9x9", 70, True, 0), tmp_path / "a.bas", paint(strokes(1))
    operator = wopt.WOperator(window, classifier()).train(noisy_set(paint, paint_ideal, masked))
    assert wopt.write_intervals(operator, path) > 5
    expected = operator.apply(page)
    assert np.array_equal(wopt.read_intervals(path).apply(page), expected)
    where = strokes(1) if masked else ...
    assert np.array_equal(naive_apply(path.read_text(), page, paint is black)[where], expected[where])
    assert "." not in path.read_text().split("\n.t ")[0]  # TRIOS takes the first full stop for a field
    wopt.write_intervals(wopt.read_intervals(path), tmp_path / "b.bas")
    assert (tmp_path / "b.bas").read_text() == path.read_text()


def test_a_selected_window_is_exported(tmp_path):
    operator = wopt.WOperator("7x7", wopt.Tree, wopt.MutualInformation(points=9)).train(noisy_set())
    wopt.write_intervals(operator, tmp_path / "a.bas")
    loaded, page = wopt.read_intervals(tmp_path / "a.bas"), white(strokes(1))
    assert loaded.window.sum() == 9
    assert np.array_equal(loaded.apply(page), operator.apply(page))


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda: tree(grey_set(1)), "maps 8-bit grey"),
        (lambda: tree([(white(strokes(0)), regions(0, 3))]), "3 classes"),
        (lambda: two_level(binary_set()), "combines operators"),
        (lambda: wopt.WOperator("3x3", wopt.Forest(2)).train(binary_set(1)), "classifier Forest"),
    ],
)
def test_other_models_are_not_exported(tmp_path, train, message):
    with pytest.raises(wopt.WoptError, match=message):
        wopt.write_intervals(train(), tmp_path / "a.bas")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ITVSPEC", "WINSPEC", "found a window file"),
        (".t 0", ".t 3", "line 2: expected '.t 0'"),
        (".n 2", ".n 3", "line 3: '.n 3' disagrees"),
        (".l 0\n", "", "the default label"),
        ("1 1 1 \n.d", "1 1 1", "second '.d'"),
        ("1 1 1 ", "1 1", "line 9: expected 3 values"),
        ("3 3 1", "3 1", "line 11: expected 2 hexadecimal words"),
        ("3 3 1", "3 1ffffffff 1", "line 11: expected 2 hexadecimal words"),
        ("2 2 1", "2 2 0", "line 12: expected the label 1"),
        ("2 2 1", "3 2 1", "line 12: expected a least pattern"),
        ("2 2 1", "a a 1", "line 12: expected a least pattern"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(wopt.WoptError, match=rf"a\.bas.*{message}"):
        read(tmp_path, TEXT.replace(old, new))


def test_damage_gives_an_operator_or_a_message(tmp_path):
    chance, page, usable = random.Random(0), white(strokes(0, (8, 8))), 0
    for _ in range(400):
        start = chance.randrange(60, len(TEXT))
        junk = chance.choice(["", "0", "f", "-1", " ", "\n", ".d\n", "#", "9" * 12, "\0", "\u0663", "\x1c"])
        with suppress(wopt.WoptError):
            read(tmp_path, TEXT[:start] + junk + TEXT[start + chance.choice([0, 1, 2, 99]) :]).apply(page)
            usable += 1
    assert 0 < usable < 200


def test_export_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree(noisy_set()).save("m.wopt")
    save_set("test.set", binary_set(1))
    for _ in range(2):  # its own file may be replaced
        run("export m.wopt -o m.bas")
    run("export m.bas -o back.wopt")
    assert len({run(f"eval {model} test.set").stdout for model in ("m.wopt", "m.bas", "back.wopt")}) == 1
    assert ".bas (a TRIOS interval file)" in run("export m.wopt -o m.txt", 1).stderr
    Path("theirs.bas").write_text(TEXT)
    assert "--overwrite" in run("export m.wopt -o theirs.bas", 1).stderr
    assert Path("theirs.bas").read_text() == TEXT


@pytest.mark.skipif("WOPT_DATA" not in os.environ, reason="needs the real data")
def test_a_real_file_finds_the_letter_s():
    data = Path(os.environ["WOPT_DATA"])
    operator = wopt.read_intervals(data / "formats/text/bas1.1.bas")
    assert operator.classifier.intervals.shape == (287, 63)
    assert operator.eval(data / "jung/test.set") < 0.03
