"""Where PyTorch computes, in what precision and with how many threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

import numpy as np
import torch

from wopt.base.threads import job_count

_generator_lock = RLock()


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def own_threads() -> Iterator[None]:
    """PyTorch takes the caller's share of the jobs, which is one in a worker."""
    before = torch.get_num_threads()
    if before != job_count():
        torch.set_num_threads(job_count())
    try:
        yield
    finally:
        if before != job_count():
            torch.set_num_threads(before)


@contextmanager
def own_generator() -> Iterator[None]:
    """PyTorch's random generator is global: one thread uses it at a time, and leaves it as it was."""
    with _generator_lock, torch.random.fork_rng():
        yield


def as_batch(pictures: np.ndarray) -> torch.Tensor:
    """From (pictures, rows, columns, channels). Channels stay last in memory, which is fastest."""
    return torch.from_numpy(pictures).permute(0, 3, 1, 2).to(device())


def placed(module: torch.nn.Module) -> torch.nn.Module:
    return module.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
