"""A real Dask scheduler and two worker processes, on the loopback interface."""

import json
import logging
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from pages import binary_set, grey_set, run, save, save_set, scan, strokes, tree

import wopt
from wopt.base.spread import spread_map
from wopt.base.threads import checkpoint

distributed = pytest.importorskip("distributed")

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
SAVED = sorted(Path(__file__).parents[1].glob("saved_models/*.wopt"))


@contextmanager
def dask(*arguments, folder):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def scheduler(folder):
    """Gives its process and a client."""
    file = folder / "scheduler.json"
    with (
        dask("scheduler", "--port", 0, "--scheduler-file", file, folder=folder) as process,
        distributed.Client(scheduler_file=file, set_as_default=False, timeout=60) as client,
    ):
        yield process, client


def worker(client, folder, *options):
    options += "--nthreads", 1, "--no-nanny", "--local-directory", folder
    return dask("worker", client.scheduler.address, *options, folder=folder)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with scheduler(folder) as (_, client), ExitStack() as workers:
        for _ in range(2):
            workers.enter_context(worker(client, folder))
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture
def address(client):
    return client.scheduler.address


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """It is not the workers' current folder."""
    monkeypatch.chdir(tmp_path)
    tree(binary_set(masked=True), "1x1").save("m.wopt")
    save_set("a.set", binary_set(12, masked=True))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_apply(address):
    save("a/inputs/deeper/grey.png", scan(strokes(0)))
    local = run("apply m.wopt a/inputs -o here --probabilities", 1)
    remote = run(f"apply m.wopt a/inputs -o there --probabilities --scheduler {address}", 1)
    assert remote.stderr == local.stderr
    assert len(contents("here")) == 3 * 12 + 1
    assert contents("there") == contents("here")


def test_a_worker_that_is_killed_while_writing_changes_nothing(client, address, tmp_path):
    for number in range(100):
        save(f"in/{number}.png", strokes(number))
    Path("doom.py").write_text("import os\nos.fsync = lambda _: os.kill(os.getpid(), 9)")
    with worker(client, tmp_path, "--preload", "doom.py") as doomed:
        client.wait_for_workers(3, timeout=60)
        run(f"apply m.wopt in -o there --scheduler {address}")
        assert doomed.wait(10) == -9
    run("apply m.wopt in -o here")
    assert contents("there") == contents("here")


@pytest.mark.parametrize("subject", ["m.wopt", "results"])
def test_eval_and_its_report(subject, address):
    run("apply m.wopt a.set -o results")
    line = f"eval {subject} a.set --per-image --json --report out/report.html"
    local, files = run(line), contents("out")
    assert json.loads(local.stdout)["error"] > 0
    assert run(f"{line} --scheduler {address}").output == local.output
    assert contents("out") == files


@pytest.mark.parametrize("options", ["", "--precomputed --classifier boost --probabilities"])
def test_nilc(options, address):
    line = f"nilc a.set --domain 3x3 --points 5 --lambda 0.5 --max-iter 6 {options}"
    run(f"{line} -o here.wopt"), run(f"{line} -o there.wopt --scheduler {address}")
    assert Path("there.wopt").read_bytes() == Path("here.wopt").read_bytes()


def test_a_grid(address):
    Path("c.yaml").write_text(
        "data: {training: a.set}\noperator: {method: window}\ngrid: {operator.window: [1x1, 3x3]}"
    )
    runs = [run("run c.yaml -o here --json"), run(f"run c.yaml -o there --json --scheduler {address}")]
    local, remote = ([row["folds"] for row in json.loads(r.stdout)["cross_validation"]["rows"]] for r in runs)
    assert local == remote
    assert Path("there/model.wopt").read_bytes() == Path("here/model.wopt").read_bytes()


def test_every_kind_of_model_travels(address):
    pytest.importorskip("torch")
    work = [(wopt.load(path), path.with_name(f"{path.stem.partition('-')[0]}.png")) for path in SAVED]
    local = [operator.apply(page) for operator, page in work]
    with wopt.use_scheduler(address):
        remote = list(spread_map(lambda job: job[0].apply(job[1]), work))
    for here, there in zip(local, remote, strict=True):
        assert np.mean(here != there) < 0.001  # a network's rounding depends on the threads


def test_the_function_travels_once_to_each_worker_and_leaves_again(client, address):
    class Function:
        def __setstate__(self, state):
            self.copy = os.getpid(), os.urandom(8)

        def __getstate__(self):
            return True

        def __call__(self, item):
            return item, self.copy

    with wopt.use_scheduler(address):
        items, copies = zip(*spread_map(Function(), range(60)), strict=True)
    assert items == tuple(range(60))
    assert len(set(copies)) == len({process for process, _ in copies} - {os.getpid()}) == 2
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not [name for names in plugins.values() for name in names if "wopt" in name]


def test_relative_names_warnings_and_refusals_reach_across(address, caplog):
    examples = [
        (save(f"{n}.png", page), save(f"{n}-ideal.png", ideal)) for n, (page, ideal) in enumerate(grey_set(2))
    ]
    operator = tree(examples)
    local = operator.eval(examples)
    with wopt.use_scheduler(address):
        assert operator.eval(examples) == local
        list(spread_map(lambda text: logging.getLogger("wopt.data").warning(text), ["from afar"]))
        Path("1-ideal.png").unlink()
        with pytest.raises(wopt.WoptError, match=r"1-ideal\.png: cannot be read"):
            operator.eval(examples)
    assert "from afar" in caplog.messages


def test_a_folder_that_workers_do_not_share_is_refused(address, monkeypatch):
    @contextmanager
    def unseen_file(dir, prefix):
        yield type("File", (), {"name": str(dir / "only here")})

    monkeypatch.setattr("wopt.base.cluster.NamedTemporaryFile", unseen_file)
    assert "does not see this folder" in run(f"apply m.wopt a.set -o out --scheduler {address}", 1).stderr


@pytest.mark.parametrize("typed", ["tcp://127.0.0.1:{}", "127.0.0.1:port", "''"])
def test_no_scheduler(typed, monkeypatch):
    monkeypatch.setattr("wopt.base.cluster._SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = run(f"eval m.wopt a.set --scheduler {typed.format(closed.getsockname()[1])}", 1).stderr
    assert "expected a Dask scheduler" in message


def test_no_workers_and_then_no_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr("wopt.base.cluster._SECONDS_WITHOUT_WORKERS", 1)
    with scheduler(tmp_path) as (process, client), wopt.use_scheduler(client.scheduler.address):
        with pytest.raises(wopt.WoptError, match="has no workers"):
            wopt.evaluate("m.wopt", "a.set")
        client.close(), process.kill(), process.wait()
        with pytest.raises(wopt.WoptError, match="was lost"):
            wopt.evaluate("m.wopt", "a.set")


def test_an_interruption_stops_the_running_tasks(client, address, tmp_path):
    def work(number):
        (tmp_path / f"{number}.started").touch()
        try:
            while number:
                checkpoint(), time.sleep(0.01)
        finally:
            (tmp_path / f"{number}.ended").touch()

    with pytest.raises(KeyboardInterrupt), wopt.use_scheduler(address):
        results = spread_map(work, range(2))
        next(results)
        wait_for(tmp_path / "1.started")
        raise KeyboardInterrupt
    wait_for(tmp_path / "1.ended")


def wait_for(path):
    assert any(path.exists() or time.sleep(0.01) for _ in range(3000))
