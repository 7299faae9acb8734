# Applying one stage of boosted trees, straight from image planes.
#
# Pixels are taken in runs of up to 8 neighbours, which one load reads whole, and 64 runs make a block.
# Each of the stage's tests is answered once for the block, as a slice of 512 bits. The trees then
# see only slices, whatever the planes hold.

from libc.math cimport fabsf
from libc.stdint cimport int8_t

cdef extern from "boost.h" nogil:
    void find_leaves(
        const uint8_t* answers, Py_ssize_t stride, const uint16_t* nodes, int depth, uint8_t* leaves
    )
    void add_leaves(const uint8_t* leaves, const int8_t* values, int depth, int16_t* sums)
    void slice_above(const uint8_t* values, uint8_t threshold, uint8_t* slice)
    void count_slices(
        const uint8_t* slices, Py_ssize_t stride, const int32_t* chosen, Py_ssize_t n, uint16_t* counts
    )
    void transpose_slices(uint64_t* slices)
    int32_t float_bits(float value)
    float bits_float(int32_t bits)
    float decay(float x)
    void prefetch(const void* address)


cdef aligned_bytes(Py_ssize_t size):
    """Uninitialised bytes that start on a cache line, so that no slice straddles two."""
    spare = np.empty(size + 64, np.uint8)
    return spare[-spare.ctypes.data % 64:][:size]


cdef void answer_bits(
    const uint8_t* bitmap, const int64_t* starts, const int64_t* offsets, const int64_t* order,
    Py_ssize_t tests, uint8_t* answers,
) noexcept nogil:
    """32 bits are read for each run, and serve every test within them. `order` sorts the offsets."""
    cdef uint32_t nearby[64]
    cdef uint8_t answer[64]
    cdef int64_t first = 0, at
    cdef Py_ssize_t i, test, run
    cdef uint32_t shift
    for i in range(tests):
        test = order[i]
        if i == 0 or offsets[test] - first > 24:
            first = offsets[test]
            for run in range(64):
                at = starts[run] + first
                nearby[run] = <uint32_t>(load_word(bitmap + (at >> 3)) >> (at & 7))
        shift = offsets[test] - first
        for run in range(64):
            answer[run] = <uint8_t>(nearby[run] >> shift)
        memcpy(answers + 64 * test, answer, 64)


cdef inline void answer_slice(const value_t* values, float threshold, uint8_t* answer) noexcept nogil:
    cdef uint8_t flags[512]
    cdef Py_ssize_t i
    if value_t is uint8_t:
        slice_above(values, <uint8_t>max(0, min(255, threshold)), answer)
    else:
        for i in range(512):
            flags[i] = values[i] > threshold
        slice_above(flags, 0, answer)


cdef void answer_values(
    const value_t* source, Py_ssize_t size, const int64_t* starts, const int64_t* offsets,
    const float* thresholds, Py_ssize_t tests, uint8_t* answers,
) noexcept nogil:
    """A feature is read once for all its thresholds."""
    cdef uint64_t space[256 + 8]
    cdef value_t* gathered = <value_t*>(<size_t>space + 63 & ~<size_t>63)
    cdef const value_t* shifted
    cdef Py_ssize_t test, group, run, i
    cdef bint whole[8]  # whether a group of 8 runs is unbroken
    for i in range(8):
        whole[i] = True
        for run in range(8 * i, 8 * i + 7):
            whole[i] &= starts[run + 1] == starts[run] + 8
    for test in range(tests):
        if test == 0 or offsets[test] != offsets[test - 1]:
            shifted = source + offsets[test]
            if starts[63] + offsets[test] + 8 > size:
                for i in range(512):
                    gathered[i] = source[min(starts[i >> 3] + offsets[test] + (i & 7), size - 1)]
            else:
                for group in range(0, 64, 8):
                    if whole[group >> 3]:
                        memcpy(gathered + 8 * group, shifted + starts[group], 64 * sizeof(value_t))
                    else:
                        for run in range(group, group + 8):
                            memcpy(gathered + 8 * run, shifted + starts[run], 8 * sizeof(value_t))
        answer_slice(<const value_t*>gathered, thresholds[test], answers + 64 * test)


def add_stage(
    const value_t[::1] source, bint packed, const int64_t[::1] positions, const int64_t[::1] offsets,
    const float[::1] thresholds, const uint16_t[:, ::1] nodes, const int8_t[:, :, ::1] leaves,
    float unit, float margin, const int32_t[::1] rows, float[:, ::1] scores,
):
    """Add the trees' leaves, times `unit`, to scores[:, rows]. Return the rows still within `margin`.

    Test t asks whether source[position + offsets[t]] > thresholds[t], or, if `packed`, whether that bit
    is set. Positions and rows increase. There are at most 256 trees, so that their sums fit 16 bits.
    """
    cdef Py_ssize_t n = rows.shape[0], outputs = scores.shape[0], tests = offsets.shape[0]
    cdef Py_ssize_t first = 0, count, kept = 0, here, run, tree, k, i
    result = np.empty(n, np.int32)
    cdef int32_t[::1] undecided = result
    cdef uint8_t[::1] scratch = aligned_bytes(64 * tests + 512 + 1024 * outputs)
    cdef const int64_t[::1] order = np.argsort(offsets)
    cdef uint8_t* answers = &scratch[0]
    cdef uint8_t* reached = answers + 64 * tests
    cdef int16_t* sums = <int16_t*>(reached + 512)
    cdef int depth = lowest_bit(nodes.shape[1])
    cdef int64_t starts[64]
    cdef int64_t start
    cdef uint16_t slots[512]
    cdef int pixel_step = 64 if packed else 1, run_step = 1 if packed else 8  # through a spread slice
    cdef int32_t row
    cdef float score, best, second
    with nogil:
        while first < n:
            count = 0
            for run in range(64):
                here = first + count
                start = starts[run] = positions[rows[min(here, n - 1)]]
                row = rows[min(here + 64, n - 1)]
                prefetch(&positions[row])
                prefetch(&scores[0, row])
                if here + 8 <= n and positions[rows[here + 7]] == start + 7:
                    for i in range(8):
                        slots[count + i] = pixel_step * i + run_step * run
                    count += 8
                    continue
                for i in range(here, min(here + 8, n)):
                    if positions[rows[i]] >= start + 8:
                        break
                    slots[count] = pixel_step * (positions[rows[i]] - start) + run_step * run
                    count += 1

            if packed:
                answer_bits(<const uint8_t*>&source[0], starts, &offsets[0], &order[0], tests, answers)
            else:
                answer_values(
                    &source[0], source.shape[0], starts, &offsets[0], &thresholds[0], tests, answers
                )
            memset(sums, 0, 1024 * outputs)
            for tree in range(nodes.shape[0]):
                find_leaves(answers, 64, &nodes[tree, 0], depth, reached)
                for k in range(outputs):
                    add_leaves(reached, &leaves[tree, k, 0], depth, sums + 512 * k)

            for i in range(count):
                row = rows[first + i]
                if outputs == 1:
                    score = scores[0, row] + unit * sums[slots[i]]
                    scores[0, row], best, second = score, fabsf(score), 0
                else:
                    best = second = -INFINITY
                    for k in range(outputs):
                        score = scores[k, row] + unit * sums[512 * k + slots[i]]
                        scores[k, row], second = score, max(second, min(best, score))
                        best = max(best, score)
                undecided[kept] = row
                kept += best - second < margin
            first += count
    return result[:kept]


cdef void normalise(
    const float* scores, Py_ssize_t outputs, Py_ssize_t stride, Py_ssize_t n, float* chances
) noexcept nogil:
    """The softmax of n <= 512 rows. Outputs lie `stride` apart."""
    cdef float top[512]
    cdef float total[512]
    cdef Py_ssize_t i, k
    for i in range(n):
        top[i], total[i] = scores[i], 0
    for k in range(1, outputs):
        for i in range(n):
            top[i] = max(top[i], scores[k * stride + i])
    for k in range(outputs):
        for i in range(n):
            chances[k * stride + i] = decay(scores[k * stride + i] - top[i])
            total[i] += chances[k * stride + i]
    for k in range(outputs):
        for i in range(n):
            chances[k * stride + i] /= total[i]


def softmax(scores):
    """Probabilities [class, row] from logits, or from one row of log-odds."""
    if len(scores) == 1:
        scores = np.vstack([np.zeros_like(scores), scores])
    cdef const float[:, ::1] logits = scores
    cdef Py_ssize_t n = logits.shape[1], first
    result = np.empty((logits.shape[0], n), np.float32)
    cdef float[:, ::1] chances = result
    with nogil:
        for first in range(0, n, 512):
            normalise(&logits[0, first], logits.shape[0], n, min(512, n - first), &chances[0, first])
    return result
