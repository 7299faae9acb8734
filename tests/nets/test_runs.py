"""Networks from the command line: logs, resuming, deadlines and the preset `best`."""

import json
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pages
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import wopt
from wopt.experiments.plan import best
from wopt.nets import loop

ROOT = Path(__file__).parents[2]
CONFIG = """\
operator:
  method: network
  design: {kind: encoder-decoder, maps: [16, 16], dropout: 0.2}
  training: {steps: 12, epochs: 3, batch: 2, crop: 16, augment: [mirror, warps, tones, wear]}
"""
TRAIN = "train a.set -c c.yaml --json -o"
KILLED = f"""
import os, signal, sys
from wopt.cli.main import main
from wopt.nets.loop import Loop
step = Loop._step
Loop._step = lambda self, n, rate: os.kill(os.getpid(), signal.SIGKILL) if n == 7 else step(self, n, rate)
sys.argv = "wopt {TRAIN} m.wopt --jobs 1".split()
main()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages.save_set("a.set", pages.grey_set(4))
    Path("c.yaml").write_text(CONFIG)


def run(line, status=0):
    return pages.run(f"{line} --jobs 1", status)


def test_a_killed_run_resumes_to_the_same_model():
    run(f"{TRAIN} whole.wopt")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -9
    assert not Path("m.wopt").exists()
    time.sleep(1)  # TensorBoard orders event files by the second in their names
    assert "after epoch 1 of 3" in run(f"{TRAIN} m.wopt --resume").stderr
    assert Path("m.wopt").read_bytes() == Path("whole.wopt").read_bytes()
    events = EventAccumulator("m.logs").Reload()
    assert [event.step for event in events.Scalars("validation/error")] == [4, 8, 12]
    assert sorted(events.Tags()["images"]) == ["training/grid", "validation/grid"]
    assert len(list(Path("m.logs").glob("epoch-*.png"))) == 6
    with Image.open("m.logs/training.gif") as animation:
        assert animation.n_frames == 3


def test_ctrl_c_says_how_to_go_on_and_only_the_same_run_resumes(monkeypatch):
    def step(self, number, rate, step=loop.Loop._step):
        if number == 6:
            raise KeyboardInterrupt
        return step(self, number, rate)

    monkeypatch.setattr(loop.Loop, "_step", step)
    assert "--resume" in run(f"{TRAIN} m.wopt", 130).stderr
    assert "differs in its seed" in run(f"{TRAIN} m.wopt --resume --seed 1", 1).stderr
    Path("m.logs/snapshot.npz").write_bytes(b"PK")
    assert "damaged" in run(f"{TRAIN} m.wopt --resume", 1).stderr
    assert "Only a network" in run("train a.set -o m.wopt --resume", 1).stderr


def test_the_plan_of_a_timed_run_repeats_it(monkeypatch):
    start, ticks = loop.time.monotonic(), count()
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: start + 100 * next(ticks)))
    Path("c.yaml").write_text(CONFIG.replace("steps: 12, ", ""))
    assert 3 <= json.loads(run(f"{TRAIN} m.wopt --time-limit 2500").stdout)["network"]["steps"] < 25
    run("train a.set -c m.plan.yaml -o again.wopt")
    first, again = wopt.load("m.wopt"), wopt.load("again.wopt")
    np.testing.assert_equal(first.weights, again.weights)


@pytest.mark.parametrize("name", ["morph-net", "patch-net", "encoder-decoder"])
def test_the_configs_train(name):
    text = (ROOT / "configs" / f"{name}.yaml").read_text()
    Path("c.yaml").write_text(text.replace("training: {", "training: {steps: 1, epochs: 1, held_out: 0, "))
    assert json.loads(run(f"{TRAIN} m.wopt --test a.set").stdout)["error"] < 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: encoder-decoder", "kind: unte", "Did you mean 'unet'"),
        ("dropout", "dropuot", "Did you mean 'dropout'"),
        ("steps: 12", "steps: [1, 2]", "each of 3 epochs"),
        (
            "encoder-decoder, maps: [16, 16], dropout: 0.2",
            "morph, layers: [{kind: opening, initializer: one}]",
            "'ones'",
        ),
        ("encoder-decoder, maps: [16, 16], dropout: 0.2", "morph, layers: [{kind: openning}]", "'opening'"),
    ],
)
def test_a_mistake_in_a_config_is_named(old, new, message):
    Path("c.yaml").write_text(CONFIG.replace(old, new))
    assert message in run(f"{TRAIN} m.wopt", 1).stderr


def test_best_keeps_the_trees_when_the_network_is_poor(monkeypatch):
    monkeypatch.setattr(best, "UNTIMED_STEPS", 1)
    pages.save_set("a.set", pages.grey_set(10))  # enough to hold out a whole page
    result = json.loads(run("train a.set --preset best -o m.wopt --json").stdout)
    errors = {entry["name"]: entry["error"] for entry in result["contest"]}
    assert errors["boosted"] < errors["network"] and not isinstance(wopt.load("m.wopt"), wopt.Network)
    run("train a.set -c m.plan.yaml -o again.wopt")
    page = pages.grey_set(5)[4][0]
    np.testing.assert_array_equal(*(wopt.load(name).probabilities(page) for name in ("m.wopt", "again.wopt")))


def test_a_contest_combines_members_that_each_see_half():
    random = np.random.default_rng(0)
    inks = random.random((4, 48, 48)) < 0.5
    pages.save_set(
        "b.set", [(pages.white(ink), pages.white(np.roll(ink, 1, 0) & np.roll(ink, 1, 1))) for ink in inks]
    )
    members_text = "[{method: window, window: 3x1}, {method: window, window: 1x3}]"
    Path("c.yaml").write_text(f"operator: {{method: contest, held_out: 0.25, members: {members_text}}}")
    *members, combination = json.loads(run("train b.set -c c.yaml -o m.wopt --json").stdout)["contest"]
    assert combination["won"] and combination["error"] < 0.05 < min(entry["error"] for entry in members[:2])
    Path("c.yaml").write_text(f"operator: {{method: contest, favour_average: 1, members: {members_text}}}")
    assert json.loads(run("train b.set -c c.yaml -o m.wopt --json").stdout)["contest"][2]["won"]
    average, page = wopt.load("m.wopt"), pages.white(inks[0])
    mean = np.mean([each.probabilities(page)[..., 1] for each in average.extractor.operators], axis=0)
    is_clear = np.abs(mean - 0.5) > 0.01
    assert np.array_equal((average.apply(page) > 0)[is_clear], (mean > 0.5)[is_clear])


def test_without_pytorch_trees_work_and_networks_say_what_to_install():
    script = f"""
import sys, pages, wopt
for line in ["train a.set -o t.wopt", "eval t.wopt a.set", "inspect t.wopt --plot t.png"]:
    pages.run(line)
wopt.SKClassifier("RandomForestClassifier")
pages.run("export t.wopt -o t.onnx", 1)
assert "torch" not in sys.modules
sys.modules["torch"] = None
saved = "{(ROOT / "tests/saved_models/grey-patch-network.wopt").as_posix()}"
for line in ["{TRAIN} m.wopt", "train a.set --preset best -o m.wopt", f"eval {{saved}} a.set"]:
    assert '".[nets]"' in pages.run(line, 1).output
"""
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT / 'tests')!r})\n{script}"], check=True
    )
