"""Work that may leave this machine: it runs in local threads or, on request, on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from wopt.base.extras import require_package
from wopt.base.threads import thread_map

if TYPE_CHECKING:
    from wopt.base.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def use_scheduler(address: str | None) -> Iterator[None]:
    """Within the block, pages, candidates and grids go to this Dask scheduler. None changes nothing."""
    if address is None:
        yield
        return
    require_package("distributed", "Clusters")
    from wopt.base.cluster import Cluster

    with closing(Cluster(address)) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def spread_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    most_workers: int | None = None,
    most_per_task: int = 1,
) -> Generator[Result, None, None]:
    """As `thread_map`, for a function that can be pickled and whose only effects are files and logs.

    On a cluster, the function travels once to each worker, and small items go `most_per_task` at a time.
    `most_workers` limits local threads only.
    """
    if cluster := _cluster.get():
        return cluster.map(function, items, most_per_task)
    return thread_map(function, items, most_workers=most_workers)


def check_shared(folder: Path) -> None:
    """Fail now if any worker would write to a folder of its own in place of this one."""
    if cluster := _cluster.get():
        cluster.check_shared(folder)
