# A lossy cache from 64-bit patterns to a byte, of CACHE_SLOTS words that start as zeros.
#
# An odd multiplier maps patterns one to one. The product's top bits choose the slot, which holds the
# rest of it, a bit that says "filled", and the byte. So a hit is exact, and as an entry is one word,
# threads need no lock.

cdef enum:
    SLOT_BITS = 18
    FILLED = 256

CACHE_SLOTS = 1 << SLOT_BITS


cdef inline uint64_t scrambled(uint64_t pattern) noexcept nogil:
    return (pattern ^ pattern >> 32) * 0x9E3779B97F4A7C15ULL


def recall(const uint64_t[::1] cache, const uint64_t[::1] patterns):
    """Each pattern's byte, and the indices of those that have none."""
    cdef Py_ssize_t n = patterns.shape[0], i, missed = 0
    arrays = np.empty(n, np.uint8), np.empty(n, np.int64)
    cdef uint8_t[::1] answers = arrays[0]
    cdef int64_t[::1] missing = arrays[1]
    cdef uint64_t key, entry
    with nogil:
        for i in range(n):
            key = scrambled(patterns[i])
            entry = cache[key >> (64 - SLOT_BITS)] ^ (key << SLOT_BITS | FILLED)
            answers[i], missing[missed] = <uint8_t>entry, i
            missed += entry >= FILLED
    return arrays[0], arrays[1][:missed]


def memorise(uint64_t[::1] cache, const uint64_t[::1] patterns, const uint8_t[::1] answers):
    cdef Py_ssize_t i
    cdef uint64_t key
    with nogil:
        for i in range(patterns.shape[0]):
            key = scrambled(patterns[i])
            cache[key >> (64 - SLOT_BITS)] = key << SLOT_BITS | FILLED | answers[i]
