"""Compile the one kernel source once for each instruction set; `wopt_ext` picks one at import."""

import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]

if sys.platform == "win32":
    common, levels = ["/O2"], {"baseline": []}
else:
    # Without fused multiply-adds, every level rounds alike and so trains the same model.
    common = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
    levels = {"baseline": []}
    if platform.machine() == "x86_64":
        levels |= {"avx2": AVX2, "avx512": AVX512}

kernels = [path.as_posix() for path in Path("wopt_ext/kernels").iterdir()]
extensions = [
    Extension(
        f"wopt_ext.{name}",
        [f"wopt_ext/{name}.pyx"],
        include_dirs=["wopt_ext/kernels"],
        depends=kernels,
        extra_compile_args=common + flags,
    )
    for name, flags in {"cpu": [], **levels}.items()
]
directives = {"boundscheck": False, "wraparound": False, "cdivision": True, "initializedcheck": False}
setup(
    ext_modules=cythonize(extensions, compiler_directives=directives),
    options={"build_ext": {"parallel": True}},
)
