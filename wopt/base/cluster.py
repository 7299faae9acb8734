"""An ordered, lazy map over the workers of a Dask cluster."""

import logging
import os
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Event
from typing import Any, NamedTuple

import cloudpickle
from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker

from wopt.base.errors import WoptError
from wopt.base.threads import Memo, checkpoint, stopping_on, use_jobs

log = logging.getLogger(__name__)

_SECONDS_TO_CONNECT, _SECONDS_WITHOUT_WORKERS = 3, 20
_AHEAD = 4  # tasks for each of the cluster's threads
_WITHDRAWN = "The work was withdrawn from the cluster."

Message = tuple[str, int, str]  # a logger's name, a level and a text


class _Done(NamedTuple):
    results: list[bytes]
    messages: list[Message]
    refusal: str | None  # of the item after the last result


class Cluster:
    def __init__(self, address: str) -> None:
        self.address, self._parcels = address, set[str]()
        try:
            if not address.strip():  # Dask might start a cluster of its own
                raise ValueError("the address is empty")
            self._client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WoptError(
                f"{address}: expected a Dask scheduler, such as tcp://HOST:8786, but none answers ({error}). "
                "Start one with `dask scheduler`, or leave out --scheduler."
            ) from None

    def close(self) -> None:
        for name in list(self._parcels):  # of maps whose readers were interrupted
            self._withdraw(name)
        self._client.close(_SECONDS_TO_CONNECT)

    def map(self, function: Callable, items: Iterable, most_per_task: int) -> Generator[Any, None, None]:
        threads, waiting, pending = self._threads(), iter(items), deque[Future]()
        size = min(most_per_task, len(items) // (_AHEAD * threads) + 1) if isinstance(items, Sized) else 1
        with self._delivered(function) as name:
            counted = time.monotonic()
            while task := list(islice(waiting, size)):
                with self._explaining():
                    pending.append(self._client.submit(_work, name, cloudpickle.dumps(task), pure=False))
                while len(pending) > _AHEAD * threads:
                    yield from self._results(pending.popleft())
                if time.monotonic() > counted + 1:  # workers come and go
                    threads, counted = self._threads(), time.monotonic()
            while pending:
                yield from self._results(pending.popleft())

    def check_shared(self, folder: Path) -> None:
        self._threads()
        with NamedTemporaryFile(dir=folder.absolute(), prefix=".wopt-") as probe, self._explaining():
            sees = self._client.run(os.path.exists, probe.name)
        if blind := [worker for worker, found in sees.items() if not found]:
            raise WoptError(
                f"{folder.absolute()}: the worker at {blind[0]} does not see this folder. "
                "Put the files on storage that every machine mounts at the same path."
            )

    @contextmanager
    def _delivered(self, function: Callable) -> Iterator[str]:
        """Gives the name by which tasks find it."""
        name, parcel = f"wopt-{uuid.uuid4().hex}", _Parcel(cloudpickle.dumps(function))
        self._parcels.add(name)
        try:
            with self._explaining():
                self._client.register_plugin(parcel, name)
            yield name
        finally:
            self._withdraw(name)

    def _withdraw(self, name: str) -> None:
        """This also stops the parcel's running tasks."""
        if name in self._parcels:
            self._parcels.remove(name)
            with suppress(Exception):  # the scheduler may be gone
                self._client.unregister_worker_plugin(name)

    def _results(self, future: Future) -> Iterator[Any]:
        done = None
        while done is None:
            with self._explaining(), suppress(TimeoutError):
                done = future.result(timeout=1)
            if done is None:
                self._threads()
        for logger, level, text in done.messages:
            logging.getLogger(logger).log(level, "%s", text)
        yield from map(cloudpickle.loads, done.results)
        if done.refusal:
            raise WoptError(done.refusal)

    def _threads(self) -> int:
        """Of all the workers. If there are none, it waits a while for one."""
        for second in range(_SECONDS_WITHOUT_WORKERS):
            with self._explaining():
                if threads := sum(self._client.nthreads().values()):
                    return threads
            if second == 0:
                log.warning(
                    "%s has no workers. Waiting %d s for one.", self.address, _SECONDS_WITHOUT_WORKERS
                )
            time.sleep(1)
        raise WoptError(f"{self.address}: has no workers. Start one with `dask worker {self.address}`.")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise WoptError(
                f"{self.address}: every worker that took one of the tasks died, most likely for lack of "
                "memory. Give the workers more memory or fewer threads."
            ) from None
        except ImportError as error:
            raise WoptError(
                f"{self.address}: {error}. Install the same wopt, with the same extras, on every machine."
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise WoptError(f"{self.address}: the connection to the scheduler was lost.") from None


class _Parcel(WorkerPlugin):
    """The scheduler hands a plugin once to each worker, also to one that joins or restarts later."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._memo = pickled, Memo()

    @property
    def function(self) -> Callable:
        return self._memo.get("function", lambda: cloudpickle.loads(self._pickled))

    def setup(self, worker: Any) -> None:
        logging.getLogger("wopt").addHandler(_RELAY)
        self.withdrawn = Event()

    def teardown(self, worker: Any) -> None:
        if worker.status.name in ("running", "paused"):  # a closing worker's tasks go to the others
            self.withdrawn.set()


class _Relay(logging.Handler):
    """On a worker, keeps each task's warnings for whoever asked for it."""

    messages: ContextVar[list[Message]] = ContextVar("messages")

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.get([]).append((record.name, record.levelno, record.getMessage()))


_RELAY = _Relay(logging.WARNING)


def _work(name: str, task: bytes) -> _Done:
    """Items and results travel pickled, or Dask would search them for tasks of its own."""
    parcel, results, messages = get_worker().plugins.get(name), list[bytes](), list[Message]()
    if not isinstance(parcel, _Parcel):
        return _Done(results, messages, _WITHDRAWN)
    token = _Relay.messages.set(messages)
    try:
        with use_jobs(1), stopping_on(parcel.withdrawn):  # Dask gives each thread a task
            for item in cloudpickle.loads(task):
                checkpoint()
                results.append(cloudpickle.dumps(parcel.function(item)))
    except (WoptError, CancelledError) as error:
        return _Done(results, messages, str(error) or _WITHDRAWN)
    finally:
        _Relay.messages.reset(token)
    return _Done(results, messages, None)
