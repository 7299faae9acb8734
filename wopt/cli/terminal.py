"""Where things are printed: results on standard output; messages and progress on standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import click

from wopt.base.progress import showing_progress
from wopt.base.threads import use_jobs

_log = logging.getLogger("wopt")


class _Messages(logging.Handler):
    """Training reads a page several times, but warns of it once."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            click.echo(message, err=True)
        elif message not in self._warned:
            self._warned.add(message)
            click.echo(f"Warning: {message}", err=True)


@contextmanager
def showing_messages() -> Iterator[None]:
    handler, level = _Messages(), _log.level
    _log.addHandler(handler)
    try:
        yield
    finally:
        _log.removeHandler(handler)
        _log.setLevel(level)


@dataclass(frozen=True)
class Terminal:
    as_json: bool
    quiet: bool

    @property
    def started(self) -> float | None:
        """When the command began, before its imports, on the clock of `time.monotonic`."""
        return click.get_current_context().meta.get("wopt.started")

    @contextmanager
    def working(self, jobs: int | None) -> Iterator[None]:
        _log.setLevel(logging.WARNING if self.quiet else logging.INFO)
        with use_jobs(jobs), showing_progress(_bar if sys.stderr.isatty() and not self.quiet else None):
            yield

    def show(self, result: dict[str, Any], as_lines: Callable[[dict[str, Any]], Iterable[str]]) -> None:
        """`--quiet` silences progress and notes, not what was asked for."""
        click.echo(json.dumps(result, default=str) if self.as_json else "\n".join(as_lines(result)))


def _bar(items: Iterable[Any], label: str, total: int | None) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, delay=0.3)
