"""Signals, full disks and outputs that cannot be written."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pages import binary_set, run, save, save_set, strokes, tree

import wopt

TRAIN = "train a.set --window 3x3 --classifier tree"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_set("a.set", binary_set())
    tree(binary_set(), "1x3").save("m.wopt")


def start(line, prelude):
    # A shell's background jobs ignore Ctrl-C, and pass that on.
    heed = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)"
    script = f"{heed}\n{prelude}\nfrom wopt.cli.main import main\nmain()"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script, *line.split()], text=True, **pipes)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_while_saving_leaves_the_old_model(name):
    before = Path("m.wopt").read_bytes()
    stall = "import os, time\nos.fsync = lambda _: (print(flush=True), [*map(time.sleep, [0.01] * 6000)])"
    with start(f"{TRAIN} -o m.wopt", stall) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, name))
        errors = process.communicate(timeout=30)[1]
    assert Path("m.wopt").read_bytes() == before
    if name != "SIGKILL":
        assert (process.returncode, errors.strip()) == (130, "Interrupted.")
        assert not list(Path().glob(".*"))


@posix
@pytest.mark.parametrize("line", [f"{TRAIN} -o out/m.wopt", "apply m.wopt page.png -o out"])
def test_a_full_disk_leaves_nothing(line):
    save("page.png", strokes(0, (200, 200)))
    with start(line, "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))") as process:
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == 1
    assert "cannot be written" in errors
    assert "Traceback" not in errors
    assert {path.name for path in Path("out").iterdir()} <= {"wopt-failed.json"}


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("a", "found a folder"),
        ("a.set/m.wopt", "cannot be written"),
        ("a.set", "--overwrite"),
        ("x" * 300, "cannot be"),
    ],
)
def test_a_bad_output_is_found_before_training(output, cause, monkeypatch):
    monkeypatch.delattr(wopt.Tree, "_fit_bits")
    assert cause in run(f"{TRAIN} -o {output}", 1).stderr
