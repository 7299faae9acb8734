import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from wopt.base.errors import WoptError
from wopt.data.sets.imageset import Imageset
from wopt.data.sets.pairing import pair_files
from wopt.data.sets.splitting import split_set


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*patterns, over=("",)):
    """Create empty files, with each item of `over` in the place of {}."""
    for path in (Path(pattern.format(item)) for pattern in patterns for item in over):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def names(examples):
    return [tuple(Path(path).name for path in example if path) for example in examples]


def refusal(*sources, **options):
    with pytest.raises(WoptError) as caught:
        pair_files(*sources, **options)
    return str(caught.value)


def suggested(*sources, **options):
    return [tuple(shlex.split(line)) for line in refusal(*sources, **options).splitlines()[1:]]


@pytest.mark.parametrize("items", [["7"], ["1", "2", "10", "11"], ["1a", "1b", "2a"], ["cat", "dog é"]])
@pytest.mark.parametrize(
    ("image", "ideal"),
    [
        ("{}.png", "{}.png"),
        ("{}.JPG", "{}.tif"),
        ("{}_training.tif", "{}_manual1.gif"),
        ("jung-{}.pgm", "jung-s-{}.pgm"),
        ("Img {}.png", "img_{}_GT.png"),
        ("veja-{}.sh50.png", "veja-{}.sh50.ide.png"),
        ("case_{}_0000.png", "case_{}.png"),
    ],
)
def test_naming_habits(image, ideal, items):
    make(f"a/{image}", f"b/{ideal}", "a/Thumbs.db", "a/._{}.png", over=items)
    assert names(pair_files("a", "b")) == [(image.format(item), ideal.format(item)) for item in items]


@pytest.mark.parametrize(
    "pairs",
    [
        [("scan1.png", "label.png")],
        [("001.png", "1.png"), ("010.png", "10.png")],
        [("01.png", "01.png"), ("1.png", "1.png")],
        [("01_test.tif", "01_manual1.gif"), ("21_training.tif", "21_manual1.gif")],
        [("1.png", "obs2_1.png"), ("2.png", "obs2_2.png")],
        [("1_img_a.png", "1_gt_a.png"), ("1_img_b.png", "1_gt_b.png")],
        [("caf\u00e9.png", "cafe\u0301.png"), ("tea.png", "tea.png")],
    ],
)
def test_irregular_names(pairs):
    make(*(f"a/{image}" for image, _ in pairs), *(f"b/{ideal}" for _, ideal in pairs))
    assert names(pair_files("a", "b")) == pairs


@pytest.mark.parametrize(
    ("images", "ideals"),
    [
        ("01_test 02_test", "21_manual1 22_manual1"),
        ("01_test", "21_manual1"),
        ("patient1_1 patient1_2", "patient2_1 patient2_2"),
        ("1a 2a 3b", "1a 2a 3a"),
        ("1_10 2_10", "11_0 21_0"),
        ("cat dog", "cow hen"),
    ],
)
def test_different_examples_are_never_paired(images, ideals):
    make("a/{}.png", over=images.split())
    make("b/{}.png", over=ideals.split())
    assert "found no ideal for" in refusal("a", "b")


def test_globs_may_spell_out_a_differing_number():
    make("ch1_{}.png", "ch2_{}.png", over="12")
    assert names(pair_files("ch1_*", "ch2_*")) == [("ch1_1.png", "ch2_1.png"), ("ch1_2.png", "ch2_2.png")]


def test_two_files_named_outright_are_a_pair():
    make("1.png", "2.png")
    assert names(pair_files("1.png", "2.png")) == [("1.png", "2.png")]


def test_an_observers_number_is_not_an_examples():
    make("a/img0{}.png", "b/img01_manual{}.png", over="12")
    assert "cannot tell apart" in refusal("a", "b")


def test_a_folder_for_each_example():
    make("{}/in/scan.png", "{}/out/label.png", over=["ann", "bob"])
    examples = pair_files("*/in/*", "**/label.png")
    assert [[Path(path).parts[-3] for path in example[:2]] for example in examples] == [
        ["ann"] * 2,
        ["bob"] * 2,
    ]


def test_masks():
    make("a [1]/{}_x.tif", "b/{}_manual1.gif", "c/{}_x_mask.gif", over="12")
    assert names(pair_files("a [1]", "b", "c"))[1] == ("2_x.tif", "2_manual1.gif", "2_x_mask.gif")
    for masks in ("input", "a [1]"):
        assert names(pair_files("a [1]", "b", masks))[1] == ("2_x.tif", "2_manual1.gif", "2_x.tif")


def test_a_narrower_glob_takes_its_files_out_of_the_inputs():
    make("{}.png", "{}_gt.png", "{}_fov.png", over=["cat", "dog"])
    assert names(pair_files(".", "*_gt.png", "*_fov.png"))[0] == ("cat.png", "cat_gt.png", "cat_fov.png")


@pytest.mark.parametrize("items", [["01", "02"], ["01", "02", "03", "11", "12"]])
@pytest.mark.parametrize("folder", ["a", "b"], ids=["with the inputs", "apart"])
def test_two_observers_get_globs_that_work(folder, items):
    make("a/{}_scan.tif", f"{folder}/{{}}_manual1.gif", f"{folder}/{{}}_manual2.gif", over=items)
    suggestions = suggested("a", folder, skip_unpaired=True)
    assert [ideals for _, ideals in suggestions] == [f"{folder}/*_manual{n}.gif" for n in (1, 2)]
    for n, sources in enumerate(suggestions, 1):
        assert names(pair_files(*sources)) == [(f"{i}_scan.tif", f"{i}_manual{n}.gif") for i in items]


def test_suggestions_for_one_folder_with_no_telling_word():
    make("a/page-{}.png", "a/page-s-{}.png", over=["1a", "1b", "2a", "2b"])
    assert suggested("a", "a") == [("a", "a/page-s-*")]


def test_one_name_in_two_formats_is_ambiguous():
    make("a/{}.png", "a/{}.jpg", "b/{}.png", over="12")
    assert sorted(suggested("a", "b")) == [("a/*.jpg", "b"), ("a/*.png", "b")]


def test_unpaired_files_are_named_and_may_be_left_out(caplog):
    make("a/{}_x.png", over="123")
    make("b/{}_y.png", over="234")
    assert re.search(
        "no ideal for 1_x.png.*no input for the ideal 4_y.png.*--skip-unpaired", refusal("a", "b")
    )
    assert names(pair_files("a", "b", skip_unpaired=True)) == [("2_x.png", "2_y.png"), ("3_x.png", "3_y.png")]
    assert "1_x.png" in caplog.text


def test_sources_without_images():
    make("a/deep/1.scan", "b/1.png")
    assert "no such folder" in refusal("missing", "b")
    assert "a/**/*" in refusal("a", "b")
    assert names(pair_files("a/**/*", "b")) == [("1.scan", "1.png")]


BOOKS = Imageset(
    (f"/book{book}/page{page}.png", "ideal.png") for book in range(10) for page in range(book + 1)
)


@pytest.mark.parametrize("group", [r"book\d+", r"k(\d+)/page\d+"])
def test_a_split_keeps_groups_together(group):
    splits = [split_set(BOOKS, 0.3, group, seed) for seed in range(10)]
    for training, test in splits:
        assert sorted(training + test) == sorted(BOOKS)
        assert not {Path(e.input).parent for e in training} & {Path(e.input).parent for e in test}
        assert abs(len(test) - 0.3 * len(BOOKS)) <= 5
    assert len({tuple(test) for _, test in splits}) > 5
    assert split_set(BOOKS, 0.3, group, 3) == splits[3]


@pytest.mark.parametrize(("share", "tested"), [(0.001, 1), (0.2, 11), (0.999, 54)])
def test_a_split_is_near_its_share_and_never_empty(share, tested):
    assert len(split_set(BOOKS, share)[1]) == tested


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((BOOKS, 20), "between 0 and 1"),
        ((BOOKS[:1],), "two or more examples"),
        ((BOOKS, 0.2, "book"), "two or more groups"),
        ((BOOKS, 0.2, "book[1-9]"), "book0/page0.png"),
        ((BOOKS, 0.2, "("), "regular expression"),
        ((Imageset([(np.eye(2), np.eye(2))] * 2), 0.2, "."), "must be a file"),
    ],
)
def test_impossible_splits(arguments, cause):
    with pytest.raises(WoptError, match=cause):
        split_set(*arguments)
