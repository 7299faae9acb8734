import json
from pathlib import Path

import numpy as np
import pytest
from pages import (
    binary_set,
    grey_set,
    nilc,
    photograph,
    regions,
    run,
    strokes,
    tree,
    two_level,
    white,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.tree import DecisionTreeClassifier

import wopt
from wopt.base import registry
from wopt.base.references import REFERENCES
from wopt.classifiers.anatomy import importance, intervals_of
from wopt.report import model_plot
from wopt.report.description import describe

ROW = {(0, -1), (0, 0), (0, 1)}


def trained(classifier, extractor=wopt.RAWFeatureExtractor, examples=None):
    return wopt.WOperator("3x3", classifier, extractor).train(examples or binary_set())


def leaders(operator, count):
    return {
        (point["row"], point["column"]) for point in describe(operator)["importance"][-1]["points"][:count]
    }


@pytest.mark.parametrize(
    "train",
    [
        lambda: trained(wopt.Tree),
        lambda: trained(wopt.ISI),
        lambda: trained(wopt.Forest(20)),
        lambda: trained(wopt.Boost(stages=1)),
        lambda: trained(wopt.SKClassifier(LogisticRegression(max_iter=1000))),
        lambda: two_level(binary_set()),
        lambda: nilc(binary_set()),
    ],
)
def test_the_points_of_the_true_rule_matter_most(train):
    operator = train()
    assert leaders(operator, 3) == ROW
    assert sum(point["share"] for point in describe(operator)["importance"][0]["points"]) == pytest.approx(1)


def test_a_regression_leans_on_the_point_that_it_copies():
    page = np.random.default_rng(0).integers(256, size=(64, 80), dtype=np.uint8)
    assert leaders(tree([(page, np.roll(page, (1, -1), (0, 1)))], ideals="grey"), 1) == {(-1, 1)}


def test_gains_are_those_of_scikit_learn():
    estimator = DecisionTreeClassifier(max_depth=7, random_state=0)
    operator = trained(wopt.SKClassifier(estimator), examples=[(photograph(0), regions(0, 3))])
    assert importance(operator.classifier, 9) == pytest.approx(estimator.feature_importances_, abs=1e-6)


def test_interval_sizes_count_the_training_pixels():
    examples = [(white(strokes(0)), regions(0, 3))]
    patterns, _ = wopt.RAWFeatureExtractor("3x3").extract_dataset(examples)
    intervals = intervals_of(tree(examples).classifier, 9, left_out=-1)
    signs = np.where(patterns, 1, -1)
    assert intervals.sizes.tolist() == [
        (signs * points >= 0).all(axis=1).sum() for points in intervals.points
    ]
    assert intervals.sizes.sum() == len(patterns)
    assert (np.diff(intervals.sizes) <= 0).all()


def test_a_grey_tree_counts_the_rows_at_its_nodes():
    grown = tree(grey_set(1)).classifier
    first_child = grown.child[grown.feature >= 0]
    assert grown.sizes[0] == strokes(0).size
    assert np.array_equal(
        grown.sizes[grown.feature >= 0], grown.sizes[first_child] + grown.sizes[first_child + 1]
    )


PLANES = [{"name": "grey", "rings": [0, 1]}, "gaussian(sigma=3)"]


@pytest.mark.parametrize(
    ("train", "titles"),
    [
        (lambda: trained(wopt.ISI), ["points that matter", "most-used intervals"]),
        (lambda: nilc(binary_set()), ["operators combined", "points that matter", "intervals of operator"]),
        (
            lambda: two_level([(white(strokes(k)), regions(k, 3)) for k in range(3)]),
            ["combined", "points", "intervals"],
        ),
        (
            lambda: trained(wopt.Tree, wopt.FilterPlanes(planes=PLANES), grey_set(1)),
            ["and planes", "leading planes"],
        ),
        (lambda: trained(wopt.Tree, wopt.HOGExtractor), ["features that matter"]),
        (lambda: trained(wopt.SKClassifier(BernoulliNB())), ["does not say"]),
    ],
)
def test_each_kind_of_model_gets_its_panels(tmp_path, train, titles):
    figure = model_plot.plot_model(train(), tmp_path / "a.svg")
    for title, panel in zip(titles, figure.subfigs, strict=True):
        assert title in panel.get_suptitle()


def test_the_pictures_put_each_point_in_its_place(tmp_path):
    ink = strokes(0)
    operator = tree(
        [(white(ink), white(np.pad(ink, [(1, 0), (0, 1)])[:-1, 1:]))]
    )  # copies the point up and right
    heat, template = model_plot.plot_model(operator, tmp_path / "a.svg").subfigs
    heat, template = heat.subfigs[0].axes[0], template.axes[0]
    for axes, darkest in ((heat, np.argmax(heat.collections[0].get_array())), (template, 2)):
        cells = axes.collections[0]
        assert cells.get_facecolor().sum(axis=1).argmin() == darkest
        assert cells.get_paths()[darkest].vertices[:4].mean(axis=0).tolist() == [1, -1]
        assert axes.yaxis_inverted()


def test_inspect_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    operator = nilc(binary_set())
    operator.save("m.wopt")
    text, weight = run("inspect m.wopt").stdout, 255 * operator.classifier.weights[0, 0]
    for fact in (
        "Reach: 1 pixel\n",
        f"operator 1, weight {weight:.2f}: window 3x3 (8 points)",
        "Training: 4 pages",
    ):
        assert fact in text
    result = json.loads(run("inspect m.wopt --json --cite --plot m.png").stdout)
    assert (result["operators"], result["classes"]) == (len(operator.extractor.members), [0, 255])
    assert result["bibtex"] + "\n" == run("inspect m.wopt --cite").stdout == operator.cite_me() + "\n"
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")
    assert ".png, .svg or .pdf" in run("inspect m.wopt --plot m.bmp", 1).stderr
    Path("theirs.png").write_text("precious")
    assert "--overwrite" in run("inspect m.wopt --plot theirs.png", 1).stderr


def test_citations_follow_the_parts_and_come_once():
    cited = nilc(binary_set()).cite_me().split("\n\n")
    assert cited == [REFERENCES[name] for name in ("window", "vote", "combination", "tree")]
    assert wopt.ISI().cite_me() == REFERENCES["isi"]
    assert wopt.Concatenation(wopt.RAWFeatureExtractor, wopt.HOGExtractor).cite_me() == REFERENCES["hog"]


def test_a_class_of_the_users_is_described_and_cited():
    class Own(wopt.Tree):
        bibtex_citation = "@misc{own}"

    operator = trained(Own)
    assert describe(operator)["structure"]["parts"][1]["kind"] == "Own"
    assert operator.cite_me().endswith("@misc{own}")


def test_references_name_registered_kinds_and_are_whole():
    assert set(REFERENCES) <= {name for kinds in registry._KINDS.values() for name in kinds}
    for entry in REFERENCES.values():
        assert entry.count("{") == entry.count("}")
        assert all(f"  {field} = {{" in entry for field in ("author", "title", "year"))


def test_an_unknown_operator_shows_the_operators_inside_it(tmp_path):
    class Chain(wopt.Operator):
        reach = 2

        def __init__(self, steps):
            super().__init__()
            self.steps = steps

    chain = Chain([trained(wopt.Forest(2)), trained(wopt.Boost(stages=1))])
    chain.bind(chain.steps[0].task)
    assert len(describe(chain)["importance"]) == len(describe(chain)["structure"]["parts"]) == 2
    figure = model_plot.plot_model(chain, tmp_path / "a.svg")
    assert [panel.get_suptitle()[:7] for panel in figure.subfigs] == ["Level 1", "Level 2"]
    with pytest.raises(wopt.WoptError, match="this Chain operator has none"):
        model_plot.plot_model(Chain([]), tmp_path / "a.svg")
