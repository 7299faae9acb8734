import threading
from itertools import count

import pytest

from wopt.base.threads import Memo, checkpoint, job_count, thread_map, use_jobs


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_map_is_ordered_and_lazy(jobs):
    numbers = count()
    with use_jobs(jobs):
        squares = thread_map(lambda number: number**2, numbers)
        assert [next(squares) for _ in range(5)] == [0, 1, 4, 9, 16]
        squares.close()
    assert next(numbers) <= 5 + 3 * jobs


def test_nested_maps_share_the_jobs():
    with use_jobs(6):
        assert list(thread_map(lambda _: job_count(), range(2))) == [3, 3]
        assert list(thread_map(lambda _: job_count(), range(1))) == [6]


def test_a_failure_stops_the_other_workers():
    started = threading.Event()

    def work(number):
        if number == 0:
            started.wait()
            raise KeyError
        started.set()
        while True:
            checkpoint()

    with use_jobs(2), pytest.raises(KeyError):
        list(thread_map(work, range(2)))


def test_a_memo_computes_once():
    memo, calls = Memo(), count()
    with use_jobs(4):
        assert set(thread_map(lambda _: memo.get("key", lambda: next(calls)), range(50))) == {0}
