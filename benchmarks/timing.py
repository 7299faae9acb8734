"""Measuring calls and whole processes, and printing the figures."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Process(NamedTuple):
    seconds: float
    peak_mib: float
    result: dict[str, Any]


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_time(call: Callable[[], Any], repeats: int = 5) -> float:
    return min(timed(call)[0] for _ in range(repeats))


def run_seconds(*arguments: str) -> float:
    return timed(lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True))[0]


def run_python(*arguments: object, environment: dict[str, str] | None = None) -> Process:
    """Run a program that prints one JSON object, in a process of its own."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | (environment or {})) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, arguments))} failed.")
    mebibyte = 2**20 if sys.platform == "darwin" else 2**10
    return Process(time.perf_counter() - start, usage.ru_maxrss / mebibyte, json.loads(output))


def run_wopt(*arguments: object) -> Process:
    return run_python("-m", "wopt", *arguments, "--json", "--quiet")


def print_row(*cells: object, width: tuple[int, int] = (15, 15)) -> None:
    """`width` is that of the first column, and of the others."""
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("".join(text.ljust(width[place > 0]) for place, text in enumerate(texts)).rstrip(), flush=True)
