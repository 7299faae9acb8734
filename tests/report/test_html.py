"""The HTML report and its CSV file, read back without a browser."""

import base64
import csv
import io
from html.parser import HTMLParser

import numpy as np
import pytest
from pages import regions, save
from PIL import Image
from scenes import example, saved, scene, scored_pixels
from sklearn import metrics

import wopt
from wopt.operators.scoring.result_folder import ResultFolder
from wopt.report.charts import training_charts
from wopt.report.digits import number
from wopt.report.findings import WORST_PAGES, Findings

ORANGE, BLUE = (0xD5, 0x5E, 0), (0, 0x72, 0xB2)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def pictures(self, title):
        sources = [attributes["src"] for _, attributes in self.elements if attributes.get("alt") == title]
        return [np.asarray(Image.open(io.BytesIO(base64.b64decode(s.split(",")[1])))) for s in sources]


def folder_report(folder, examples, results, names=None, **options):
    test = saved(folder, examples, names)
    for (source, *_), result in zip(test, results, strict=True):
        save(folder / "results" / source.rsplit("in/", 1)[1], result)
    wopt.evaluate(folder / "results", test, report=folder / "report.html", **options)
    return Page(folder / "report.html")


@pytest.mark.parametrize(
    ("kind", "shown"),
    [("ink", "ROC AUC"), ("twelve", "mean of 12"), ("colours", "#c81e1e"), ("shades", "PSNR")],
)
def test_each_kind_of_task(kind, shown, tmp_path):
    operator, test, _ = scene(kind, tmp_path, pages=2)
    evaluation = wopt.evaluate(operator, test, report=tmp_path / "report.html")
    assert evaluation == operator.measure(test)
    page = Page(tmp_path / "report.html")
    assert shown in page.text and number(evaluation.error) in page.text
    assert [len(page.pictures(title)) for title in ("input", "ideal", "result", "errors")] == [2] * 4
    links = [value for _, each in page.elements for key, value in each.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)


@pytest.mark.parametrize("kind", ["two", "twelve", "ink"])
def test_areas_match_scikit_learn(kind, tmp_path):
    operator, test, _ = scene(kind, tmp_path)
    for _, _, mask in test if kind == "ink" else ():  # so that paper, which has no scores, is scored too
        Image.new("L", (48, 40), 255).save(mask)
    ideals, scores = scored_pixels(test, operator.probabilities)
    curves = Findings(operator, wopt.Dataset(test), False).curves()
    assert len(curves) == (12 if kind == "twelve" else 1)
    for value, curve in curves.items():
        members, chances = ideals == value, scores[:, list(operator.classes).index(value)]
        assert curve.roc_auc == pytest.approx(metrics.roc_auc_score(members, chances), abs=1e-3)
        precision = metrics.average_precision_score(members, chances)
        assert curve.average_precision == pytest.approx(precision, abs=5e-3)


@pytest.mark.parametrize("positive", [0, 255])
def test_a_folder_of_score_maps_has_curves(positive, tmp_path):
    source, ideal, _ = example("two", np.random.default_rng(0))
    dataset = wopt.Dataset(saved(tmp_path, [(source, ideal)]), wopt.Reading(positive=positive))
    findings = Findings(ResultFolder(tmp_path / "in", dataset), dataset, False)
    assert findings.evaluation.error == ((source > 127) != (ideal > 0)).mean()
    area = metrics.roc_auc_score(ideal.ravel(), source.ravel())
    assert findings.curves()[positive].roc_auc == pytest.approx(area)


def test_one_wrong_pixel_of_a_large_page_shows(tmp_path):
    ideal = np.zeros((1501, 2403), np.uint8)
    ideal[::50] = 255
    result = ideal.copy()
    result[1207, 333], result[100, 2000:2002] = 255, 0
    page = folder_report(tmp_path, [(ideal, ideal)], [result])
    whole, close_up = page.pictures("errors")
    assert max(whole.shape) <= 480
    for colour, place in ((ORANGE, (1207, 333)), (BLUE, (100, 2000))):
        centre = np.argwhere((whole == colour).all(axis=2)).mean(axis=0)
        assert centre / whole.shape[:2] == pytest.approx(np.divide(place, ideal.shape), abs=0.01)
    assert (close_up == BLUE).all(axis=2).sum() == 2
    assert "only labels" in page.text


def test_the_worst_come_first_and_size_is_bounded(tmp_path):
    source, ideal, _ = example("two", np.random.default_rng(0))
    errors = np.random.default_rng(0).permutation(70)
    results = [ideal ^ (np.arange(ideal.size) < n).reshape(ideal.shape) * np.uint8(255) for n in errors]
    page = folder_report(tmp_path, [(source, ideal)] * len(errors), results)
    coloured = [(np.ptp(overlay, axis=2) > 0).sum() for overlay in page.pictures("errors")]
    assert coloured == list(range(69, 69 - WORST_PAGES, -1))
    assert f"1. page{errors.argmax()}.png" in page.text and f"page{errors.argmin()}.png" not in page.text
    rows = csv.DictReader((tmp_path / "report.csv").read_text().splitlines())
    assert [int(row["wrong"]) for row in rows] == errors.tolist()


def test_255_classes(tmp_path):
    labels = regions(0, 255, (128, 128))
    page = folder_report(tmp_path, [(labels, labels)], [np.roll(labels, 1)], ideals="classes", positive=7)
    assert "commonest mistakes" in page.text and "other error" in page.text
    assert (tmp_path / "report.html").stat().st_size < 400_000


def test_an_absent_class_and_no_errors(tmp_path):
    source, ideal, _ = example("two", np.random.default_rng(0))
    page = folder_report(tmp_path, [(source, ideal * 0)], [ideal * 0])
    assert "absent" in page.text and "n/a" in page.text and "No image has an error" in page.text


def test_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, ideal, _ = example("two", np.random.default_rng(0))
    names = ["<b id=x>&amp; {{ 1 }} é.png", '=1+1;"a",b.png', "-2.png", "@x.png"]
    for name in names:
        save(tmp_path / name, source)
        save(tmp_path / "results" / name, ~ideal)
    wopt.evaluate("results", [(name, ideal) for name in names], report="report.html")
    page = Page(tmp_path / "report.html")
    assert all(page.text.count(name) == 2 for name in names)
    assert not any(attributes.get("id") == "x" for _, attributes in page.elements)
    rows = csv.DictReader((tmp_path / "report.csv").read_text("utf-8").splitlines())
    assert [row["image"] for row in rows] == [names[0], *(f"./{name}" for name in names[1:])]


def test_training_is_charted_as_far_as_its_record_makes_sense():
    nilc = {"val_error": [0.2, 0.1], "num_operators": [1, 2], "best_iteration": [0, 1]}
    curve = {"stage": [1, 2], r"held-out $\error$": [0.3, None]}
    titles = [chart.title for chart in training_charts({"nilc": nilc, "curve": curve})]
    assert titles == ["NILC: error on set 2", "NILC: operators", r"Held-out $\error$"]
    assert not list(training_charts({"nilc": 3, "curve": {"stage": [1], "error": [1, 2]}}))
