"""Per-pixel and per-sample loops: arrays in, arrays out.

The kernels release the GIL and do not check indices; their callers in `wopt` do.
`kernels` is the fastest build that the processor runs, or the one named by WOPT_SIMD.
"""

import os
from importlib import import_module

from wopt_ext.cpu import levels

LEVELS = levels()
LEVEL = os.environ.get("WOPT_SIMD") or LEVELS[-1]
if LEVEL not in LEVELS:
    raise ImportError(f"WOPT_SIMD is {LEVEL!r}, but this processor runs only {', '.join(LEVELS)}.")

kernels = import_module(f"wopt_ext.{LEVEL}")
