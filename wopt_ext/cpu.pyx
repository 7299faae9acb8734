"""Which builds of the kernels this processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt"))
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
    """
    bint HAS_AVX2, HAS_AVX512


def levels():
    """The names of the usable builds, slowest first."""
    return ["baseline", "avx2", "avx512"][: 1 + HAS_AVX2 + (HAS_AVX2 and HAS_AVX512)]
