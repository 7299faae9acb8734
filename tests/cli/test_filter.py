import json

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from wopt.base.errors import WoptError
from wopt.cli.filter import command
from wopt.data.image_writing import write_image
from wopt.data.images import read_header, read_image, read_pages
from wopt.filters import INITIALIZERS, filter_image
from wopt.filters.catalogue import FILTERS


def run(*arguments):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pixels = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    write_image("in.png", [pixels], dpi=(300, 300))
    return pixels


def test_writes_the_plane(page):
    assert json.loads(run("gaussian(red, sigma=2)", "in.png", "-o", "out.png", "--json"))["reach"] == 6
    assert_array_equal(read_image("out.png"), filter_image("gaussian(red, sigma=2)", page))
    assert read_header("out.png").dpi == pytest.approx((300, 300), abs=0.1)


def test_floats_of_a_stack(page):
    write_image("stack.tif", [page, ~page])
    assert run("laplacian", "stack.tif", "-o", "out.tif", "--floats", "--quiet") == ""
    expected = [filter_image("laplacian", pixels, floats=True) for pixels in (page, ~page)]
    assert_array_equal(list(read_pages("out.tif")), expected)


def test_replaces_only_its_own_files_unasked(page):
    write_image("labels.png", [page])
    with pytest.raises(WoptError, match="--overwrite"):
        run("red", "in.png", "-o", "labels.png")
    assert_array_equal(read_image("labels.png"), page)
    run("red", "in.png", "-o", "labels.png", "--overwrite")
    run("blue", "in.png", "-o", "labels.png")
    assert_array_equal(read_image("labels.png"), page[..., 2])


def test_never_replaces_its_input(page):
    with pytest.raises(WoptError, match="never replaced"):
        run("red", "in.png", "-o", "./in.png", "--overwrite")
    assert_array_equal(read_image("in.png"), page)


def test_help_lists_every_name():
    text = run("--help")
    assert all(name in text for name in [*FILTERS, *INITIALIZERS, "Examples"])
