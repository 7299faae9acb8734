import json
import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import damage
import numpy as np
import pytest
from pages import binary_set, strokes, tree

import wopt
from wopt.base import registry
from wopt.operators import model_file

TESTS = Path(__file__).parents[1]
EVERY = sorted(TESTS.glob("saved_models/*.wopt"))
SAVED = [path for path in EVERY if "network" not in path.stem or find_spec("torch")]


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))


def page_for(path):
    return path.with_name(f"{path.stem.partition('-')[0]}.png")


def rewrite(path, entries):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()} | entries
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


@pytest.fixture
def model(tmp_path):
    tree(binary_set(1)).save(tmp_path / "m.wopt")
    return tmp_path / "m.wopt"


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_model_gives_what_it_gave(path, tmp_path):
    page, expected = page_for(path), wopt.read_image(path.with_suffix(".png"))
    assert expected.min() < expected.max()
    wopt.load(path).save(tmp_path / "again.wopt")
    for operator in map(wopt.load, (path, tmp_path / "again.wopt")):
        differences = np.abs(operator.apply(page).astype(int) - expected)
        # Filters may round otherwise on another processor, which can move a pixel that lies on a threshold.
        assert np.count_nonzero(differences) <= (0 if path.stem.startswith("binary") else 2)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_no_kind_shows_tile_seams(path):
    operator, page = wopt.load(path), page_for(path)
    seams = np.count_nonzero(operator.apply(page, tile_size=16) != operator.apply(page))
    assert seams <= (2 if "network" in path.stem else 0)  # PyTorch's sums depend on the shape


def test_every_kind_has_a_saved_model():
    saved = {
        (node["role"], node["kind"])
        for path in EVERY
        for node, key in damage.places(manifest_of(path))
        if key == "role"
    }
    own = {
        (role, name)
        for role, kinds in registry._KINDS.items()
        for name in kinds
        if isinstance(kinds[name], str)
    }
    assert not own - saved, "Give each a recipe in tests/saved_models/add.py, and run it."


def test_damaged_models_are_used_or_refused(tmp_path):
    for name in ("svm", "boosting"):
        classifier = wopt.SKClassifier(damage.estimators()[name], most_rows=200)
        wopt.WOperator("3x3", classifier).train(binary_set(1)).save(tmp_path / f"{name}.wopt")
    command = [sys.executable, damage.__file__, "0", "10", *SAVED, *tmp_path.iterdir()]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout.splitlines()[-1:] + run.stderr.splitlines()
    assert json.loads(run.stdout.splitlines()[-1]).keys() == {"used", "refused"}


def test_equal_training_gives_an_equal_file(model, tmp_path):
    tree(binary_set(1)).save(tmp_path / "again.wopt")
    assert model.read_bytes() == (tmp_path / "again.wopt").read_bytes()


def test_a_pickle_is_not_run(model, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (tmp_path / "sprung",)

    np.save(tmp_path / "trap.npy", np.array([Trap()]))
    rewrite(model, {"0.npy": (tmp_path / "trap.npy").read_bytes()})
    with pytest.raises(wopt.WoptError, match="damaged"):
        wopt.load(model)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "newer wopt"),
        ('"kind": "tree"', '"kind": "os:system"', "wopt.register"),
    ],
)
def test_what_this_program_does_not_know_is_named(model, old, new, message):
    rewrite(model, {"manifest.json": json.dumps(manifest_of(model)).replace(old, new)})
    with pytest.raises(wopt.WoptError, match=message):
        wopt.load(model)


def test_the_size_limit(model, monkeypatch):
    operator = wopt.load(model)
    assert operator.apply(strokes(0)).any()
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 10)
    monkeypatch.setattr(model_file, "MAX_TEXT_BYTES", 10)
    with pytest.raises(wopt.WoptError, match="past the limit"):
        wopt.load(model)
    with pytest.raises(wopt.WoptError, match="at most"):
        operator.save(model)
