import csv
import json
from pathlib import Path

import pytest
from pages import binary_set, run, save_set, tree

import wopt
from wopt.experiments.config import CrossValidation
from wopt.experiments.search.folds import make_folds
from wopt.experiments.search.grid import read_variants

DATA = "data: {training: a.set, test: b.set}\n"
WINDOW = "operator: {method: window, window: 3x3}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = binary_set(8)
    save_set("a.set", examples[:6]), save_set("b.set", examples[6:])


def write(text):
    Path("c.yaml").write_text(text)
    return "c.yaml"


def result_of(text):
    return json.loads(run(f"run {write(text)} -o out --json").stdout)


def test_the_best_is_chosen_trained_and_can_be_repeated():
    wopt.write_window(wopt.rectangle(1, 3), "=row.win")
    grid = "grid:\n  operator.window: [3x1, =row.win]\n  operator.classifier.max_depth: [1, 5]\n"
    result = result_of(DATA + WINDOW + grid)
    rows = result["cross_validation"]["rows"]
    assert [row["chosen"] for row in rows] == [False, False, False, True]
    assert rows[3]["mean"] == result["error"] == 0 < rows[2]["mean"]
    with Path("out/grid.csv").open() as file:
        table = list(csv.DictReader(file))
    assert [row["operator.window"] for row in table] == ["3x1", "3x1", "./=row.win", "./=row.win"]
    assert [float(row["fold 5"]) for row in table] == [row["folds"][4] for row in rows]
    assert wopt.read_image("out/grid.png").std() > 0
    model = Path("out/model.wopt").read_bytes()
    Path("out/config.yaml").rename("out/again.yaml")
    run("run out/again.yaml -o out")
    assert Path("out/model.wopt").read_bytes() == model
    assert not list(Path("out").glob("grid.*"))


def test_each_fold_equals_training_without_its_images():
    result = result_of(
        "data: {training: a.set}\noperator: {method: window, window: 3x1}\ncross_validation: {folds: 6}"
    )
    examples = list(wopt.Imageset.read("a.set"))
    expected = [tree([e for e in examples if e is not held], "3x1").eval([held]) for held in examples]
    assert sorted(result["cross_validation"]["rows"][0]["folds"]) == sorted(expected)


def test_a_variant_that_cannot_be_trained_is_left_out():
    nilc = "data: {training: a.set, level2: b.set}\noperator: {method: nilc, domain: 3x3, points: 7}\n"
    tail = "cross_validation: {folds: 2, measure: f1}"
    output = run(f"run {write(nilc + 'grid: {operator.lambda: [1000, 0.5]}' + chr(10) + tail)} -o out")
    assert "Left out operator.lambda: 1000" in output.stderr
    assert "lambda 0.5" in output.stdout
    assert "lambda" in run(f"run {write(nilc + 'grid: {operator.lambda: [1000]}')} -o out", 1).stderr


def test_folds_keep_groups_and_levels():
    first = wopt.Imageset([(f"{book}-{page}.png", "i.png") for book in "abc" for page in range(2)])
    second = wopt.Imageset([("a-0.png", "second observer.png"), ("d-0.png", "i.png")])
    for settings, length in [(CrossValidation(), 3), (CrossValidation(group="^[a-d]", folds=3), 1)]:
        folds = make_folds(first, second, settings, 0)
        assert sorted(e for fold in folds for e in fold.held) == sorted(first + second)
        for one, two, held in folds:
            assert set(one) <= set(first) and set(two or ()) <= set(second)
            assert not {e.input[:length] for e in held} & {e.input[:length] for e in one + (two or ())}


def test_keys_reach_into_defaults_and_lists_and_yield_to_options():
    assert [v.config.operator.preset for v in read_variants(write("grid: {operator.preset: [fast]}"))] == [
        "fast"
    ]
    write("operator: {method: nilc}\ngrid: {operator.candidates.0.classifier.max_depth: [3], seed: [1, 2]}")
    (variant,) = read_variants("c.yaml", seed=7)
    assert variant.config.operator.candidates[0].classifier == {"kind": "tree", "max_depth": 3}
    assert variant.config.seed == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("grid: {operator.windw: [3]}", "Did you mean 'window'"),
        ("grid: {window: [3]}", "as in operator.window"),
        ("grid: {data.test: [a.set]}", "Unknown section 'data'"),
        ("grid: {operator.window: []}", "a list for operator.window"),
        ("grid: {operator.window: 3}", "a list"),
        ("grid: {operator.window: [3, none.win]}", "operator.window: none.win"),
        ("grid: {seed.x.y: [3]}", "seed"),
        ("grid: {operator: {window: [3]}}", "as in 'operator.window: ["),
        ("grid: {reading.ignore: [0, 255]}", "cannot be compared"),
        ("grid: {time_limit: [3]}", "time limit"),
        (f"grid: {{seed: {list(range(40))}, reading.memory: {list(range(100, 140))}}}", "at most 1,000"),
        ("cross_validation: {folds: 7}", "found 6"),
    ],
)
def test_mistakes_are_found_before_training(text, cause, monkeypatch):
    monkeypatch.delattr(wopt.Tree, "_fit_bits")
    assert cause in run(f"run {write(DATA + WINDOW + text)}", 1).stderr


def test_train_does_not_ignore_a_grid():
    assert "wopt run" in run(f"train a.set -o m -c {write('grid: {seed: [1, 2]}')}", 1).stderr
