import numpy as np
import pytest

from wopt.base.errors import WoptError
from wopt.data import windows
from wopt.data.windows import as_window, random_win, read_window, rectangle, square, write_window

TEXT = "WINSPEC ####\n.h 2\n.w 3\n.d\n1 0 1\n0 1 1\n"
WINDOW = [[1, 0, 1], [0, 1, 1]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "window"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("9x7", np.ones((9, 7))),
        (" 2 X 4", np.ones((2, 4))),
        ("3", np.ones((3, 3))),
        (1, [[1]]),
        (np.array(WINDOW) * 255.0, WINDOW),
        (WINDOW, WINDOW),
    ],
)
def test_as_window(given, expected):
    np.testing.assert_array_equal(as_window(given), np.uint8(expected), strict=True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("9x", "no such file"),
        ("0x3", "whole sides"),
        ("1x2000", "whole sides"),
        ("129", "limit is 16,384"),
        ([[0]], "no points"),
        ([1, 1], "2-D"),
        ([[1], [1, 1]], "ragged"),
        ([[np.nan]], "NaN"),
        (None, "NoneType"),
    ],
)
def test_bad_windows(given, cause):
    with pytest.raises(WoptError, match=cause):
        as_window(given)


def test_random_windows_follow_the_permutation():
    domain, mine, theirs = rectangle(9, 7), np.random.RandomState(12), np.random.RandomState(12)
    domain[0, :3] = 0
    for _ in range(3):
        expected = np.flatnonzero(domain)[theirs.permutation(60)[:40]]
        assert np.flatnonzero(random_win(domain, 40, rndstate=mine)).tolist() == sorted(expected)


@pytest.mark.parametrize("n", [1, 5, 24])
def test_include_center(n):
    for seed in range(10):
        window = random_win("4x6", n, True, seed)
        assert (window.sum(), window[2, 3]) == (n, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((3, 10), "1 to 9"), ((3, 0), "1 to 9"), ((3, 1, False, -1), "seed"), (([[1, 0]], 1, True), "origin")],
)
def test_impossible_random_windows(arguments, cause):
    with pytest.raises(WoptError, match=cause):
        random_win(*arguments)


def test_the_origin_of_an_even_window_is_below_and_right_of_its_middle():
    assert windows.offsets(square(2)).tolist() == [[-1, -1], [-1, 0], [0, -1], [0, 0]]
    assert windows.from_offsets(windows.offsets(square(2))).tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 0]]
    assert windows.reach(rectangle(4, 3)) == 2


def test_union_aligns_origins():
    assert windows.union([rectangle(1, 3), rectangle(2, 1)]).tolist() == [[0, 1, 0], [1, 1, 1], [0, 0, 0]]


def test_a_written_window_reads_back(path):
    write_window(WINDOW, path)
    assert as_window(path).tolist() == WINDOW


@pytest.mark.parametrize(
    "text",
    [
        TEXT.rstrip(),
        "\ufeff" + TEXT.replace("\n", " \r\n\r\n"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", ""),
    ],
)
def test_files_as_typed(path, text):
    path.write_bytes(text.encode())
    assert read_window(path).tolist() == WINDOW


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (".h 2", ".h 3", "line 2: '.h 3' disagrees"),
        (".w 3", ".w 2", "line 5: expected 2 values"),
        ("0 1 1", "0 2 1", "line 6: expected 3 values"),
        (".w 3", ".w 999999999999", "whole sides"),
        ("1", "0", "no points"),
        ("WINSPEC", "ITVSPEC", "found an interval file"),
    ],
)
def test_bad_files(path, old, new, cause):
    path.write_text(TEXT.replace(old, new))
    with pytest.raises(WoptError, match=cause):
        read_window(path)
