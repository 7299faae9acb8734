"""Long loops report here, and whoever runs wopt decides whether anything is shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from wopt.base.threads import in_worker

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    display = _display.get()
    return items if display is None or in_worker() else display(items, label, total)


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    """Within the block, pass each long loop through `display(items, label, total)`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
