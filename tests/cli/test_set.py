import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from wopt.base.errors import WoptError
from wopt.cli.set import command
from wopt.data.sets.imageset import Imageset


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, ending in (("images", "training.tif"), ("labels", "manual1.gif")):
        Path(folder).mkdir()
        for name in (f"book{book}_{page}_{ending}" for book in range(5) for page in range(2)):
            Path(folder, name).touch()


def run(line):
    result = CliRunner().invoke(command, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_writes_a_set_that_reads_back():
    assert "10 examples" in run("images labels --masks input -o sets/all.set")
    image, ideal = "images/book0_0_training.tif", "labels/book0_0_manual1.gif"
    assert Imageset.read("sets/all.set")[:1] == Imageset([(image, ideal, image)])


def test_split_by_groups_as_json():
    summary = run("images 'labels/*.gif' -o a.set --test b.set --test-share 0.4 --group 'book.' --json")
    assert json.loads(summary) == {"set": "a.set", "examples": 6, "test_set": "b.set", "test_examples": 4}
    books = [{Path(example.input).name[:5] for example in Imageset.read(name)} for name in ("a.set", "b.set")]
    assert books[0].isdisjoint(books[1])


def test_the_seed_sets_the_split():
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run(f"images labels -o {name}.set --test {name}-test.set --seed {seed}")
    assert Imageset.read("a.set") == Imageset.read("b.set") != Imageset.read("c.set")


def test_nothing_is_written_over_without_leave():
    Path("b.set").write_text("mine")
    with pytest.raises(WoptError, match="--overwrite"):
        run("images labels -o a.set --test b.set")
    assert Path("b.set").read_text() == "mine"
    assert not Path("a.set").exists()
    assert run("images labels -o a.set --test b.set --overwrite --quiet") == ""
    assert len(Imageset.read("b.set")) == 2


def test_skip_unpaired():
    Path("labels/book0_0_manual1.gif").unlink()
    assert "9 examples" in run("images labels -o a.set --skip-unpaired")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("images/1.tif images/2.tif labels", "in quotes"),
        ("images labels --group book", "Add --test"),
        ("images labels --test-share 0.5", "Add --test"),
        ("images labels --test ./a.set", "two files"),
        ("images labels --test labels", "found a folder"),
        ("images 'labels/book0*'", "no ideal for book1_0"),
    ],
)
def test_mistakes(line, cause):
    with pytest.raises(WoptError, match=cause):
        run(f"{line} -o a.set")
    assert not Path("a.set").exists()
