cimport cython
from libc.math cimport INFINITY, exp, fabs, log1p, sqrt
from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

ctypedef fused value_t:
    uint8_t
    uint16_t
    float

ctypedef fused code_t:
    uint8_t
    uint16_t

cdef extern from "simd.h" nogil:
    int lowest_bit(uint64_t word)
    uint64_t load_word(const uint8_t* bytes)
    void count_bits(const uint64_t* rows, Py_ssize_t n, int32_t* counts)
    void weigh_bits(const uint64_t* rows, const uint64_t* weights, Py_ssize_t n, int32_t* counts)
    Py_ssize_t partition(const uint64_t* rows, const uint64_t* keys, int bit, Py_ssize_t n, uint64_t* out)

include "bitmaps.pxi"
include "patterns.pxi"
include "groups.pxi"
include "answer_cache.pxi"
include "grow_bits.pxi"
include "grow_values.pxi"
include "walk_values.pxi"
include "walk_bits.pxi"
include "boost_apply.pxi"
include "boost_grow.pxi"
include "descriptors.pxi"
include "isi.pxi"
include "linear.pxi"
include "logistic.pxi"
include "planes.pxi"
