"""Measures against scikit-learn's and plain NumPy's, and folders of results against models."""

import numpy as np
import pytest
from pages import regions, save
from PIL import Image
from scenes import COLOURS, KINDS, example, saved, scene, scored_pixels
from sklearn import metrics

import wopt
from wopt.data.image_writing import write_image
from wopt.operators.scoring.curves import ScoreHistogram


def write_results(operator, test, folder, change=np.asarray, suffix=".png"):
    for number, (source, _, mask) in enumerate(test):
        save(folder / f"page{number}{suffix}", change(operator.apply(source, mask)))
    return folder


@pytest.mark.parametrize("kind", ["ink", "two"])
def test_two_classes_match_scikit_learn(kind, tmp_path):
    operator, test, _ = scene(kind, tmp_path)
    ideals, results = (pixels == 255 for pixels in scored_pixels(test, operator.apply))
    found = operator.measure(test).as_dict()
    assert 0 < found["error"] == (ideals != results).mean()
    assert found["precision"] == pytest.approx(metrics.precision_score(ideals, results))
    assert found["recall"] == pytest.approx(metrics.recall_score(ideals, results))
    assert found["specificity"] == pytest.approx(metrics.recall_score(~ideals, ~results))
    assert found["f1"] == pytest.approx(metrics.f1_score(ideals, results))


@pytest.mark.parametrize("positive", [0, 5])
def test_many_classes_match_scikit_learn(positive, tmp_path):
    operator, test, _ = scene("twelve", tmp_path)
    ideals, results = scored_pixels(test, operator.apply)
    evaluation = operator.measure(test, positive=positive)
    found, matrix = evaluation.as_dict(per_image=True), metrics.confusion_matrix(ideals, results)
    assert [[evaluation.pooled.counts[i, j] for j in range(12)] for i in range(12)] == matrix.tolist()
    assert found["mean_iou"] == pytest.approx(metrics.jaccard_score(ideals, results, average="macro"))
    assert [row["recall"] for row in found["classes"]] == pytest.approx(matrix.diagonal() / matrix.sum(1))
    for number, page in enumerate(found["per_image"]):
        ideals, results = scored_pixels(test[number : number + 1], operator.apply)
        assert (page["wrong"], page["pixels"]) == ((ideals != results).sum(), len(ideals))
        assert page["f1"] == pytest.approx(metrics.f1_score(ideals == positive, results == positive))


def test_shades_match_numpy(tmp_path):
    operator, test, _ = scene("shades", tmp_path)
    ideals, results = scored_pixels(test, operator.apply)
    found, differences = operator.measure(test).as_dict(), ideals - results.astype(float)
    assert found["mae"] == pytest.approx(abs(differences).mean())
    assert found["psnr"] == pytest.approx(10 * np.log10(255**2 / (differences**2).mean()))


@pytest.mark.parametrize("spread", [0.2, 1, 4])
def test_areas_match_scikit_learn(spread):
    rng, histogram = np.random.default_rng(1), ScoreHistogram()
    members = rng.random(20_000) < 0.1
    scores = (1 / (1 + np.exp(-spread * rng.normal(2 * members - 1.0)))).astype(np.float32)
    for part in np.array_split(np.arange(len(scores)), 3):
        histogram.add(scores[part], members[part])
    curve = histogram.curve()
    assert curve.roc_auc == pytest.approx(metrics.roc_auc_score(members, scores), abs=1e-4)
    assert curve.average_precision == pytest.approx(
        metrics.average_precision_score(members, scores), abs=5e-3
    )


def test_a_curve_needs_both_sides():
    histogram = ScoreHistogram()
    assert histogram.curve() is None
    histogram.add(np.float32([0, 1, np.nan]), np.zeros(3, bool))
    assert histogram.curve() is None


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_scores_as_its_model(kind, tmp_path):
    operator, test, _ = scene(kind, tmp_path)
    folder = write_results(operator, test, tmp_path / "results")
    whole, inner = (wopt.evaluate(operator, test, skip_border=skip).as_dict(True) for skip in (False, True))
    assert wopt.evaluate(folder, test).as_dict(True) == whole
    assert wopt.evaluate(folder, test, window="3x5").as_dict(True) == inner
    assert inner["pixels"] == sum((wopt.read_image(mask)[1:-1, 2:-2] > 0).sum() for _, _, mask in test)


@pytest.mark.parametrize(
    ("change", "suffix"),
    [
        (lambda result: result // 255, ".pgm"),
        (lambda result: result > 0, ".pbm"),
        (lambda result: np.dstack([result] * 3), ".bmp"),
        (lambda result: result.astype(np.uint16) * 257, ".PNG"),
        (lambda result: result / np.float32(255), ".tif"),
        (np.asarray, ".gif"),
        (np.asarray, ".jpg"),
    ],
)
def test_black_and_white_results_in_any_coding(change, suffix, tmp_path):
    operator, test, _ = scene("two", tmp_path)
    folder = write_results(operator, test, tmp_path / "results", change, suffix)
    assert wopt.evaluate(folder, test).pooled == operator.measure(test).pooled


def test_results_may_be_indices_of_the_ideals_palette(tmp_path):
    labels = regions(0, 3)
    test = saved(tmp_path, [(labels * 80, labels)])
    ideal = Image.fromarray(labels)
    ideal.putpalette(COLOURS.tobytes())
    ideal.save(test[0].ideal)
    labels[0, :5] = (labels[0, :5] + 1) % 3
    save(tmp_path / "results/page0.png", labels)
    assert wopt.evaluate(tmp_path / "results", test).pooled.wrong == 5


def test_a_class_that_only_the_results_have_is_an_error(tmp_path, caplog):
    source, ideal, _ = example("two", np.random.default_rng(0))
    test = saved(tmp_path, [(source, ideal)])
    ideal[0, :7] = 128
    save(tmp_path / "results/page0.png", ideal)
    for classes in (None, [0, 128, 255]):
        found = wopt.evaluate(tmp_path / "results", test, classes=classes).as_dict()
        assert (found["wrong"], [row["class"] for row in found["classes"]]) == (7, ["0", "128", "255"])
    assert caplog.text.count("count as errors") == 1


def test_a_test_set_of_one_class(tmp_path):
    operator, test, _ = scene("two", tmp_path)
    for _, ideal, _ in test:
        Image.new("L", (48, 40)).save(ideal)
    found = operator.measure(test).as_dict(True)
    assert (found["recall"], found["precision"], found["f1"]) == (None, 0, 0)
    assert wopt.evaluate(write_results(operator, test, tmp_path / "results"), test).as_dict(True) == found


def test_stacks_are_scored_page_by_page(tmp_path):
    operator, rng = scene("two", tmp_path).operator, np.random.default_rng(1)
    sources, ideals, _ = zip(*(example("two", rng) for _ in range(3)), strict=True)
    test, result = [(tmp_path / "stack.tif", tmp_path / "labels.tif")], tmp_path / "results/stack.tif"
    for path, pages in zip([*test[0], result], (sources, ideals, map(operator.apply, sources)), strict=True):
        write_image(path, pages)
    assert wopt.evaluate(result.parent, test).as_dict(True) == operator.measure(test).as_dict(True)
    write_image(result, ideals[:2])
    with pytest.raises(wopt.WoptError, match=r"expected 3 pages of .* found 2 pages"):
        wopt.evaluate(result.parent, test)
    write_image(result, [*ideals[:2], ideals[2][1:]])
    with pytest.raises(wopt.WoptError, match="page 3: expected 40 rows"):
        wopt.evaluate(result.parent, test)


def test_every_bad_result_is_named_at_once(tmp_path):
    operator, test, _ = scene("two", tmp_path, pages=5)
    folder = write_results(operator, test, tmp_path / "results")
    (folder / "page0.png").unlink()
    save(folder / "page1.png", np.zeros((41, 48), np.uint8))
    save(folder / "page2.tif", np.zeros((40, 48), np.uint8))
    (folder / "page3.png").write_bytes(b"")
    with pytest.raises(wopt.WoptError, match="4 of 5") as caught:
        wopt.evaluate(folder, test)
    lines = str(caught.value).splitlines()[1:]
    for number, cause in enumerate(["missing", "found 41 rows", "Keep one", "empty file"]):
        assert f"page{number}.png" in lines[number] and cause in lines[number]


def test_inputs_of_one_stem_need_subfolders(tmp_path):
    rng = np.random.default_rng(0)
    examples = [example("two", rng) for _ in range(2)]
    test = saved(tmp_path, examples, ["a/page", "b/page"])
    save(tmp_path / "results/page.png", examples[0][1])
    with pytest.raises(wopt.WoptError, match="result of both"):
        wopt.evaluate(tmp_path / "results", test)
    save(tmp_path / "results/b/page.png", examples[1][1])
    assert wopt.evaluate(tmp_path / "results", test).error == 0
