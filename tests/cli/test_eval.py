"""wopt eval, and the report that wopt run leaves."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pages import run
from scenes import scene

from wopt.data import dataset


@pytest.fixture(autouse=True)
def in_a_scene(tmp_path, monkeypatch):
    scene("ink", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_applied_results_score_as_the_model():
    run("apply model.wopt test.set -o results --probabilities")
    for folder, model in (("--per-image", "--per-image"), ("--skip-border --window 3x5", "--skip-border")):
        assert (
            run(f"eval results test.set {folder}").stdout == run(f"eval model.wopt test.set {model}").stdout
        )
    assert "--window" in run("eval results test.set --skip-border", 1).stderr


def test_the_csv_goes_beside_the_report_unless_named():
    files = json.loads(run("eval model.wopt test.set --report out/a.html --json").stdout)["files"]
    assert {role: Path(name) for role, name in files.items()} == {
        "report": Path("out/a.html"),
        "csv": Path("out/a.csv"),
    }
    first = Path("out/a.html").read_bytes()
    run("eval model.wopt test.set --report out/b.html --csv out/a.csv --jobs 1")
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.csv", "a.html", "b.html"]
    assert Path("out/b.html").read_bytes() == first


@pytest.mark.parametrize("name", ["mine.html", "mine.csv"])
def test_other_files_are_kept_and_found_before_the_work(name):
    Path(name).write_text("my notes")
    assert f"{name}: exists" in run("eval model.wopt missing.set --report mine.html", 1).stderr
    assert [path.read_text() for path in Path().glob("mine.*")] == ["my notes"]


def test_overwrite_replaces_a_file_but_never_a_model():
    Path("mine.csv").write_text("my notes")
    run("eval model.wopt test.set --csv mine.csv --overwrite")
    assert len(Path("mine.csv").read_text().splitlines()) == 4
    assert "ends in .html" in run("eval model.wopt test.set --report model.wopt --overwrite", 1).stderr


def test_a_plain_eval_imports_nothing_heavy():
    script = (
        "import sys; from wopt.cli.main import wopt;"
        "wopt(['eval', 'model.wopt', 'test.set'], standalone_mode=False);"
        "assert not {'matplotlib', 'jinja2', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_run_reads_its_set_once_and_leaves_a_report(monkeypatch):
    surveyed, facts_of = [], dataset.facts_of
    monkeypatch.setattr(dataset, "facts_of", lambda *given: surveyed.append(1) or facts_of(*given))
    operator = "operator: {method: window, window: 3x3}\n"
    Path("one.yaml").write_text(operator + "data: {training: test.set, test: test.set}")
    run("run one.yaml -o out")
    assert len(surveyed) == 3
    assert "3 of the 3 test images were in the training set" in Path("out/report.html").read_text("utf-8")
    assert len(Path("out/report.csv").read_text().splitlines()) == 4

    Path("one.yaml").write_text(operator + "data: {training: test.set}")
    run("run one.yaml -o out")
    assert not list(Path("out").glob("report.*"))
