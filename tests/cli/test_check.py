import json
from pathlib import Path

import pytest
from pages import binary_set, black, grey_set, horizontal, run, save, save_set, strokes, tree


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_says_what_a_set_is():
    save_set("a.set", binary_set(2, black, masked=True))
    facts = json.loads(run("check a.set --json").stdout)
    ink, kept = (sum(int(part(strokes(seed)).sum()) for seed in range(2)) for part in (abs, horizontal))
    assert (facts["sizes"], facts["kinds"]) == ({"64x80": 2}, {"binary": 2})
    assert (facts["input"], facts["labelled_pixels"]) == ("binary, black ink", ink)
    assert facts["classes"] == pytest.approx({"0": kept / ink, "255": 1 - kept / ink})
    assert "No problems." in run("check a.set").stdout


def test_lists_every_problem_at_once():
    save_set("a.set", binary_set(7, masked=True))
    Path("a/inputs/0.png").unlink()
    Path("a/ideals/0.png").write_text("no image")
    save("a/ideals/1.png", strokes(0, (5, 6))), save("a/masks/1.png", strokes(0, (7, 8)))
    save("a/inputs/2.png", black(strokes(2))), save("a/masks/2.png", black(strokes(2)))
    save("a/masks/3.png", strokes(3) & False)
    save("a/inputs/5.png", strokes(4))
    facts = json.loads(run("check a.set --json", 1).stdout)

    def named(messages):
        return sorted(
            Path(message.split(": ")[0]).relative_to(Path("a").resolve()).as_posix() for message in messages
        )

    assert named(facts["problems"]) == [
        "ideals/0.png",
        "ideals/1.png",
        "inputs/0.png",
        "inputs/2.png",
        "masks/1.png",
    ]
    assert named(facts["warnings"]) == ["inputs/3.png", "inputs/5.png"]


def test_bad_ideals_hide_no_problem_of_the_inputs():
    save_set("a.set", [(page, page * 0) for page, _, _ in binary_set(2) + binary_set(1, black)])
    one_class, inverted = json.loads(run("check a.set --json", 1).stdout)["problems"]
    assert "two classes" in one_class
    assert "--ink" in inverted


def test_an_inverted_ideal_is_named():
    *examples, (page, ideal) = grey_set(5)
    save_set("a.set", [*examples, (page, 255 - ideal)])
    assert "4.png: is 8" in run("check a.set").stdout


def test_warnings_of_training_are_among_the_findings():
    save_set("a.set", grey_set(1))
    result = run("check a.set --ignore 7 --json")
    assert "no ideal holds" in json.loads(result.stdout)["warnings"][0]
    assert not result.stderr


def test_warnings_about_the_inputs_are_among_the_findings():
    save_set("a.set", binary_set(3, black) + grey_set(1))
    result = run("check a.set --json")
    assert "give --binarize" in json.loads(result.stdout)["warnings"][0]
    assert not result.stderr


def test_eval_names_its_region_and_training_images():
    tree(binary_set(2, masked=True)).save("m.wopt")
    result = run(f"eval m.wopt {save_set('a.set', binary_set(3, masked=True))}")
    assert "2 of the 3 test images" in result.stderr
    assert all(
        words in result.stdout for words in ("the ink (mask = input)", "Positive class 255", "baseline IoU")
    )
