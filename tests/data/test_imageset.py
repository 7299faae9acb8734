from pathlib import Path

import numpy as np
import pytest

from wopt.base.errors import WoptError
from wopt.data.sets.imageset import Imageset, as_imageset

HEADER = "IMGSET  ####\n.n 2\n.f 3\n.d\n"
TEXT = HEADER + "in/\nout/\nin/\n\na.png\nb.png\na.png\n\nc é.pgm\nd.x\ne.png\n"
EXAMPLES = [("in/a.png", "out/b.png", "in/a.png"), ("in/c é.pgm", "out/d.x", "in/e.png")]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text):
    Path("x.set").write_bytes(text.encode() if isinstance(text, str) else text)
    return Imageset.read("x.set")


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT + "\n\n",
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " \t\n"),
        TEXT.replace("\n\n", "\n"),
        TEXT.replace("\n", "\n\n"),
        TEXT.replace(".d\n", ".d\n\n"),
        TEXT.replace("/", "\\"),
        TEXT.replace("/", ""),
        TEXT.replace("d.x", '"d.x"'),
        TEXT.replace(".n 2\n.f 3", "# mine\n.f 3\n.N\t2 # pages"),
    ],
)
def test_files_as_typed(text):
    assert read(text) == Imageset(EXAMPLES)


@pytest.mark.parametrize(
    "text",
    [
        HEADER.replace(".f 3", ".f 2") + "./\n./\n\na\nb\n\nc\nd\n",
        HEADER.replace(".f 3", ".f 2") + "./\n./\n./\na\nb\nc\nd\n",
        HEADER + "./\n./\n./\n\na\nb\n\n\nc\nd\n\n",
        HEADER + "./\n./\n\n\na\nb\n\nc\nd",
    ],
)
def test_files_without_masks(text):
    assert read(text) == Imageset([("a", "b"), ("c", "d")])


def test_names_are_relative_to_the_file_unless_absolute(tmp_path, monkeypatch):
    read(TEXT.replace("out/", f"{tmp_path.parent}/"))
    monkeypatch.chdir(tmp_path.parent)
    first = Imageset.read(tmp_path / "x.set")[0]
    assert (Path(first.input), Path(first.ideal)) == (tmp_path / "in/a.png", tmp_path.parent / "b.png")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty file"),
        (TEXT.replace(".n 2", ".n 3"), "line 2: '.n 3' disagrees with the list, which has 2"),
        (TEXT.replace(".n 2", ".n two"), "line 2: expected '.n'"),
        (TEXT.replace(".f 3", ".f 4"), "line 3: expected '.f 2'"),
        (TEXT.replace(".d\n", ""), "line 4: expected '.d'"),
        (TEXT.replace("b.png\n", "").replace("out/", "in/"), "line 10: expected an ideal"),
        (TEXT.replace("d.x\ne.png\n", ""), "line 13: '.f 3' asks for 3 names"),
        (TEXT.replace("IMGSET", "WINSPEC"), "found a window file"),
        (TEXT[:18], "cut short"),
        (HEADER, "folder lines"),
        (HEADER + "./\n./\n./\n", "found none"),
        (b"\x89PNG\r\n\x1a\n", "UTF-8"),
    ],
)
def test_bad_files(text, cause):
    with pytest.raises(WoptError, match=rf"^x\.set.*{cause}"):
        read(text)


@pytest.mark.parametrize("examples", [EXAMPLES, [("a", "b")], [("a", "b"), ("c", "d", "e"), ("f", "g")]])
def test_a_written_set_moves_with_its_images(tmp_path, monkeypatch, examples):
    Path("old").mkdir()
    monkeypatch.chdir("old")
    Imageset(examples).write("sets/x.set")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(Path("old").rename("new"))
    assert Imageset.read("sets/x.set") == Imageset(examples)


@pytest.mark.parametrize(
    ("examples", "cause"),
    [([], "no examples"), ([(np.eye(2), "b")], "an array"), ([("a\nb", "c")], "cannot hold the name")],
)
def test_what_a_file_cannot_hold(examples, cause):
    with pytest.raises(WoptError, match=cause):
        Imageset(examples).write("x.set")
    assert not list(Path().iterdir())


def test_it_is_a_sequence():
    array = np.eye(2)
    examples = Imageset([(Path("a"), "b", ""), [array, array, array]])
    assert examples[0] == ("a", "b", None)
    assert examples[-1].mask is array
    assert isinstance(examples[1:], Imageset)
    assert examples[:1] + examples[1:] == examples != examples[::-1]
    assert as_imageset(examples) is examples
    assert as_imageset(EXAMPLES) == read(TEXT) == as_imageset("x.set")


@pytest.mark.parametrize(
    ("examples", "cause"),
    [("x.set", "Imageset.read"), (3, "found int"), (["a", "b"], "found str"), ([("a", None)], "the ideal")],
)
def test_bad_examples(examples, cause):
    with pytest.raises(WoptError, match=cause):
        Imageset(examples)
