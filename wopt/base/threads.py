"""The one way that wopt runs work in parallel: an ordered, lazy map over Python threads."""

import os
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from threading import Event, Lock
from typing import Any, TypeVar

from wopt.base.errors import WoptError

Item = TypeVar("Item")
Result = TypeVar("Result")

# glibc hands freed memory straight back to the system, to be faulted in again by the next tile or
# tree, until it has seen one large block freed. This block is never touched, so it costs nothing.
bytes(31 * 2**20)

_AHEAD = 3  # items for each worker

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_stop_signals: ContextVar[tuple[Event, ...]] = ContextVar("stop_signals", default=())


def job_count() -> int:
    """How many threads the caller may use."""
    if jobs := _jobs.get():
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def use_jobs(count: int | None) -> Iterator[None]:
    """Within the block, use this many threads. None means one for each core."""
    if count is not None and count < 1:
        raise WoptError(f"Expected at least 1 job, found {count}.")
    token = _jobs.set(count)
    try:
        yield
    finally:
        _jobs.reset(token)


def in_worker() -> bool:
    return bool(_stop_signals.get())


@contextmanager
def stopping_on(signal: Event) -> Iterator[None]:
    """Within the block, `checkpoint` raises once the signal is set."""
    token = _stop_signals.set((*_stop_signals.get(), signal))
    try:
        yield
    finally:
        _stop_signals.reset(token)


def checkpoint() -> None:
    """Long loops call this, so that they end soon after Ctrl-C or a failure elsewhere."""
    for signal in _stop_signals.get():
        if signal.is_set():
            raise CancelledError


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, most_workers: int | None = None
) -> Generator[Result, None, None]:
    """`map`, a few items ahead of its reader. Workers share the jobs out, so maps may be nested."""
    jobs = job_count()
    workers = min(jobs, most_workers or jobs, len(items) if isinstance(items, Sized) else jobs)
    if workers <= 1:
        for item in items:
            checkpoint()
            yield function(item)
        return

    stop = Event()

    def work(item: Item) -> Result:
        _jobs.set(jobs // workers)
        with stopping_on(stop):
            checkpoint()
            return function(item)

    def stop_if_failed(future: Future[Result]) -> None:
        if not future.cancelled() and future.exception():
            stop.set()

    def next_result() -> Result:
        # The reader works instead of waiting. One thread more than there are cores would often be
        # left holding the GIL without a core.
        pending[0][0].add_done_callback(stop_if_failed)
        while not pending[0][0].done():
            spare = next((place for place, (future, _) in enumerate(pending) if future.cancel()), None)
            if spare is None:
                break
            pending[spare] = _done_here(pending[spare][1]), pending[spare][1]
        return pending.popleft()[0].result()

    pool = ThreadPoolExecutor(workers - 1)
    pending: deque[tuple[Future[Result], Callable[[], Result]]] = deque()
    try:
        for item in items:
            call = partial(copy_context().run, work, item)
            pending.append((pool.submit(call), call))
            if len(pending) > _AHEAD * workers:
                yield next_result()
        while pending:
            yield next_result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _done_here(call: Callable[[], Result]) -> Future[Result]:
    future = Future[Result]()
    try:
        future.set_result(call())
    except Exception as error:  # raised in its turn, so that the first failure is always the same one
        future.set_exception(error)
    return future


class Memo:
    """Values that are computed once, even when several threads ask at the same time."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._values:
            with self._locks.setdefault(key, Lock()):
                if key not in self._values:
                    self._values[key] = compute()
        return self._values[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()  # a copy starts empty
