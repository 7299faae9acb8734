# Taking bit-packed rows down a tree (see walk_values.pxi for its arrays), 512 rows at a step.
#
# A block of rows is transposed, so that one lane of 512 bits holds one feature of 512 rows. The rows
# at a node are a list of lanes, which its feature divides with two ANDs each; empty lanes drop out.
# A leaf ORs its lanes into the bit planes of the answers, which are transposed back at the end.

cdef extern from "simd.h" nogil:
    enum: LANE_WORDS
    int split_lane(const uint64_t* lane, const uint64_t* column, uint64_t* unset, uint64_t* set)

cdef enum:
    LANE_ROWS = 512
    BLOCK_LANES = 64


cdef inline void swap_quarters(uint64_t* square, int size, uint64_t low) noexcept nogil:
    cdef Py_ssize_t _, i, span = size * LANE_WORDS
    cdef uint64_t moved
    for _ in range(32 // size):
        for i in range(span):
            moved = (square[i] >> size ^ square[i + span]) & low
            square[i] ^= moved << size
            square[i + span] ^= moved
        square += 2 * span


cdef void transpose_lane(uint64_t* square) noexcept nogil:
    """Exchange bit b of word LANE_WORDS * r + w with bit r of word LANE_WORDS * b + w."""
    swap_quarters(square, 32, 0x00000000FFFFFFFFULL)
    swap_quarters(square, 16, 0x0000FFFF0000FFFFULL)
    swap_quarters(square, 8, 0x00FF00FF00FF00FFULL)
    swap_quarters(square, 4, 0x0F0F0F0F0F0F0F0FULL)
    swap_quarters(square, 2, 0x3333333333333333ULL)
    swap_quarters(square, 1, 0x5555555555555555ULL)


def walk_bits(const uint64_t[:, ::1] words, const int32_t[::1] columns, const int32_t[::1] feature,
              const int32_t[::1] child, const answer_t[::1] answers):
    cdef Py_ssize_t width = words.shape[0], rows = words.shape[1], first = 0
    cdef Py_ssize_t most = min(BLOCK_LANES, rows // LANE_ROWS + 1), stride = width * LANE_ROWS + LANE_WORDS
    result = np.empty(rows, np.uint8 if answer_t is uint8_t else np.int32)
    cdef answer_t[::1] out = result
    # Each waiting lane holds a row of its own, which bounds the stack.
    cdef Py_ssize_t room = most * (LANE_ROWS + 2)
    cdef Py_ssize_t size = most * (stride + LANE_ROWS + LANE_WORDS) + LANE_WORDS * (most + room + 1)
    cdef uint64_t[::1] memory = np.empty(size, np.uint64)
    cdef uint64_t* sliced = <uint64_t*>(<size_t>&memory[0] + 63 & ~<size_t>63)
    cdef uint64_t* planes = sliced + most * stride
    cdef uint64_t* aside = planes + most * (LANE_ROWS + LANE_WORDS)
    cdef uint64_t* stack = aside + most * LANE_WORDS
    cdef int32_t[::1] lane_of = np.empty(room, np.int32)
    cdef int32_t lane_aside[BLOCK_LANES]
    cdef Py_ssize_t[:, ::1] visits = np.empty((min(room, feature.shape[0]) + 1, 3), np.intp)
    cdef Py_ssize_t lanes, lane, n, w, i, waiting, node, start, count, unset, set, sides
    cdef const uint64_t* column
    cdef uint64_t* plane
    cdef uint64_t answer
    with nogil:
        while first < rows:
            lanes = min(most, (rows - first + LANE_ROWS - 1) // LANE_ROWS)
            for lane in range(lanes):
                n = min(LANE_ROWS, rows - first - lane * LANE_ROWS)
                for w in range(width):
                    plane = sliced + lane * stride + w * LANE_ROWS
                    memcpy(plane, &words[w, first + lane * LANE_ROWS], 8 * n)
                    memset(plane + n, 0, 8 * (LANE_ROWS - n))
                    transpose_lane(plane)
                lane_of[lane] = lane
            memset(planes, 0, 8 * lanes * (LANE_ROWS + LANE_WORDS))
            memset(stack, 255, 8 * lanes * LANE_WORDS)
            node, start, count, waiting = 0, 0, lanes, 0
            while True:
                while feature[node] >= 0:
                    column, unset, set = sliced + LANE_WORDS * columns[feature[node]], start, 0
                    for i in range(start, start + count):
                        lane = lane_of[i]
                        sides = split_lane(stack + LANE_WORDS * i, column + lane * stride,
                                           stack + LANE_WORDS * unset, aside + LANE_WORDS * set)
                        lane_of[unset] = lane_aside[set] = lane
                        unset, set = unset + (sides & 1), set + (sides >> 1)
                    visits[waiting, 0], visits[waiting, 1], visits[waiting, 2] = child[node], start, unset - start
                    if not set:
                        node = child[node]
                        continue
                    waiting += unset > start
                    memcpy(stack + LANE_WORDS * unset, aside, 8 * LANE_WORDS * set)
                    memcpy(&lane_of[unset], lane_aside, 4 * set)
                    node, start, count = child[node] + 1, unset, set
                answer = answers[child[node]]
                while answer:
                    for i in range(start, start + count):
                        plane = planes + lane_of[i] * (LANE_ROWS + LANE_WORDS) + LANE_WORDS * lowest_bit(answer)
                        for w in range(LANE_WORDS):
                            plane[w] |= stack[LANE_WORDS * i + w]
                    answer &= answer - 1
                if not waiting:
                    break
                waiting -= 1
                node, start, count = visits[waiting, 0], visits[waiting, 1], visits[waiting, 2]
            for lane in range(lanes):
                plane, n = planes + lane * (LANE_ROWS + LANE_WORDS), min(LANE_ROWS, rows - first)
                transpose_lane(plane)
                for i in range(n):
                    out[first + i] = plane[i]
                first += n
    return result
