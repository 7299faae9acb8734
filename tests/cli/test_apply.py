import json
from pathlib import Path

import numpy as np
import pytest
from pages import (
    binary_set,
    black,
    grey_set,
    horizontal,
    photograph,
    regions,
    run,
    save,
    save_set,
    scan,
    strokes,
    tree,
    white,
)
from PIL import Image, PngImagePlugin

from wopt import read_image
from wopt.data.images import read_header, read_pages

INK = strokes(9)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree(binary_set(masked=True)).save("m.wopt")
    save("in/a.tif", INK, dpi=(300, 200))


def files(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_a_folder_tree_keeps_its_shape_and_dpi():
    save("in/bóok 2/a.v1.PNG", INK)
    Path("in/notes.txt").write_text("no image")
    for _ in range(2):  # the second run must not take the results for inputs
        assert "notes.txt" in run("apply m.wopt in -o in/out").stderr
        assert files("in/out") == ["a.png", "bóok 2/a.v1.png"]
    assert (read_image("in/out/a.png") == white(horizontal(INK))).all()
    assert read_header("in/out/a.png").dpi == pytest.approx((300, 200), abs=0.1)


def test_include():
    save("in/b.png", INK)
    run("apply m.wopt in -o out --include '*.png'")
    assert files() == ["b.png"]
    assert '--include "*.png"' in run("apply m.wopt 'in/**/*.png' -o out", 1).stderr
    assert "found none" in run("apply m.wopt in -o out --include '*.gif'", 1).stderr


def test_a_set_brings_its_masks():
    tree(grey_set()).save("grey.wopt")
    mask = photograph(0) > 128
    run(f"apply grey.wopt {save_set('x.set', [(scan(INK), INK, mask)])} -o out")
    assert (read_image("out/0.png") == white(INK & mask)).all()


def test_stacks_train_score_and_come_back_as_stacks():
    inks = [strokes(seed, (40 + seed, 50)) for seed in range(3)]
    save("s.tif", inks), save("t.tif", [horizontal(ink) for ink in inks])
    Path("s.set").write_text("IMGSET\n\n.n 1\n.f 2\n.d\n./\n./\ns.tif\nt.tif\n")
    summary = json.loads(
        run("train s.set -o s.wopt --window 3x3 --classifier tree --test s.set --json").stdout
    )
    assert (summary["images"], summary["error"]) == (3, 0)
    run("apply s.wopt s.tif -o out --probabilities")
    assert files() == ["probabilities/s_0.tif", "probabilities/s_255.tif", "s.tif"]
    for name in ("s.tif", "probabilities/s_255.tif"):
        for page, ink in zip(read_pages(f"out/{name}"), inks, strict=True):
            assert (page == white(horizontal(ink))).all()


def test_palette_labels_come_back_with_their_indices():
    labels = regions(0, 3)
    image = Image.fromarray(labels)
    image.putpalette([9, 200, 0, 0, 0, 0, 200, 0, 9])
    image.save("labels.png")
    tree([(save("page.png", labels * 50), "labels.png")]).save("palette.wopt")
    run("apply palette.wopt page.png -o out")
    with Image.open("out/page.png") as result:
        assert result.getpalette() == image.getpalette()
        assert (np.asarray(result) == labels).all()


def test_float_results_are_tiff():
    operator = tree([(photograph(0), photograph(0) / 255)], "1x1")
    operator.save("float.wopt")
    run(f"apply float.wopt {save('page.png', photograph(1))} -o out")
    np.testing.assert_array_equal(read_image("out/page.tif"), operator.apply(photograph(1)), strict=True)
    assert "leave out --probabilities" in run("apply float.wopt page.png -o out --probabilities", 1).stderr


def test_bad_images_are_reported_and_the_rest_are_done():
    save("in/grey.png", scan(INK)), save("in/negative.png", black(INK)), save("in/z.png", INK)
    save("in/stack.tif", [white(INK), scan(INK)])
    Path("in/cut.png").write_bytes(Path("in/z.png").read_bytes()[:99])
    result = run("apply m.wopt in missing.png -o out --json", 1)
    failed = {Path(job["input"]).stem: job["problem"] for job in json.loads(result.stdout)["failed"]}
    causes = {
        "cut": "truncated",
        "grey": "--binarize",
        "negative": "--ink",
        "stack": "page 2",
        "missing": "No such",
    }
    assert failed.keys() == causes.keys()
    assert all(causes[name] in problem and problem in result.stderr for name, problem in failed.items())
    assert files() == ["a.png", "wopt-failed.json", "z.png"]


def test_failures_can_be_run_again(monkeypatch):
    for name in ("in/book/b.png", "in/c.png", "more/d.png"):
        save(name, scan(INK))
    assert "out/wopt-failed.json" in run("apply m.wopt in -o out", 1).stdout
    run("apply m.wopt more -o out", 1)
    save("in/book/b.png", INK)
    monkeypatch.chdir("out")
    assert json.loads(run("apply ../m.wopt wopt-failed.json -o . --json", 1).stdout)["written"] == 1
    assert files(".") == ["a.png", "book/b.png", "wopt-failed.json"]
    run("apply ../m.wopt wopt-failed.json -o . --binarize otsu --ink black")
    assert files(".") == ["a.png", "book/b.png", "c.png", "d.png"]


@pytest.mark.parametrize("place", ["../x", "/x", ""])
def test_a_list_of_failures_writes_only_within_the_folder(place):
    Path("x.json").write_text(json.dumps({"format": "", "failed": [{"input": "in/a.tif", "place": place}]}))
    assert "within the output folder" in run("apply m.wopt x.json -o out", 1).stderr


def test_earlier_results_are_inputs_only_when_named():
    run("apply m.wopt in -o in/first")
    assert "own results" in run("apply m.wopt in in/a.tif -o in/second").stderr
    assert files("in/second") == ["a.png"]
    run("apply m.wopt in/first -o out")
    assert files() == ["a.png"]


@pytest.mark.parametrize("other", ["in/a.png", "in/A.gif", "more/a.tif"])
def test_two_results_never_share_a_name(other):
    assert "result of both" in run(f"apply m.wopt in/a.tif {save(other, INK)} -o out --overwrite", 1).stderr
    assert not files()


def test_an_input_is_never_replaced():
    save("in/b.png", INK)
    save_set("x.set", binary_set(1))
    Path("link").symlink_to("in")
    for line in ("in/b.png -o in", "in/b.png -o link", "in -o in", "x.set -o x/ideals"):
        assert "another folder" in run(f"apply m.wopt {line} --overwrite", 1).stderr


def test_someone_elses_file_is_replaced_only_on_request():
    save("in/0.png", INK), save("out/a.png", INK)
    assert "--overwrite" in run("apply m.wopt in -o out", 1).stderr
    assert files() == ["a.png"]
    run("apply m.wopt in -o out --overwrite")
    run("apply m.wopt in -o out")


def test_a_result_that_someone_corrected_is_theirs():
    run("apply m.wopt in -o out")
    notes = PngImagePlugin.PngInfo()
    with Image.open("out/a.png") as result:
        notes.add_itxt("wopt", result.text["wopt"])
    save("out/a.png", INK, pnginfo=notes)
    assert "--overwrite" in run("apply m.wopt in -o out", 1).stderr


def test_skip_existing_skips_only_what_is_up_to_date():
    def written(options=""):
        return json.loads(run(f"apply m.wopt in -o out --skip-existing --json {options}").stdout)["written"]

    assert (written(), written(), written("--probabilities")) == (1, 0, 1)
    save("in/a.tif", strokes(1))
    assert (written(), written()) == (1, 0)
    tree(binary_set(), "1x3").save("m.wopt")
    assert written() == 1
