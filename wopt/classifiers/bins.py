"""Coding features as small integers, so that a tree can count them in histograms."""

import numpy as np

from wopt.base.threads import thread_map

_BINS = 4096  # 12-bit data keeps every level
_PROBE_ROWS = 2**16


def binned(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes for (features, rows), and edges: a code is at most c where the value is at most `edges[j, c]`."""
    if values.dtype.kind == "u" and values.max() < _BINS:
        return values, np.broadcast_to(np.arange(_BINS, dtype=np.float32) + 0.5, (len(values), _BINS))
    codes, edges = np.empty(values.shape, np.uint16), np.zeros((len(values), _BINS), np.float32)

    def code(feature: int) -> None:
        probe = np.sort(values[feature, :: values.shape[1] // _PROBE_ROWS + 1])
        levels = np.unique(probe)
        if len(levels) > _BINS:
            levels = np.unique(probe[np.linspace(0, len(probe) - 1, _BINS).astype(int)])
        between = (levels[:-1] / 2 + levels[1:] / 2).astype(np.float32)
        edges[feature, : len(between)] = between
        codes[feature] = between.searchsorted(values[feature])

    for _ in thread_map(code, range(len(values))):
        pass
    return codes, edges
