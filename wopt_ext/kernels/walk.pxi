# Taking rows down a tree.
#
# A tree is flat arrays with the root first. An inner node sends a row to `child[node]` if its feature
# is at most the threshold (for bits: unset), and else to the node after that. A leaf has a negative
# feature, and its `child` is the answer.

cdef enum:
    WALK_BLOCK = 16384


def walk_bits(const uint64_t[:, ::1] words, const int32_t[::1] bit, const int32_t[::1] child):
    """Each row's answer.

    Rows go down together, partitioned at each node with their indices beside them. That has no
    branch to mispredict and no dependent load for each row.
    """
    cdef Py_ssize_t width = words.shape[0], rows = words.shape[1], block = min(rows, WALK_BLOCK)
    result = np.empty(rows, np.int32)
    cdef int32_t[::1] answers = result
    cdef uint64_t[:, :, ::1] buffers = np.empty((2, width + 1, block), np.uint64)
    cdef int32_t[:, ::1] queue = np.empty((min(block, bit.shape[0]) + 1, 4), np.int32)
    cdef Py_ssize_t first = 0, waiting, node, side, start, n, p, i, unset = 0
    cdef const uint64_t* indices
    with nogil:
        while first < rows:
            n = min(block, rows - first)
            for p in range(width):
                memcpy(&buffers[0, p, 0], &words[p, first], 8 * n)
            for i in range(n):
                buffers[0, width, i] = first + i
            first += n
            node = side = start = waiting = 0
            while True:
                while bit[node] >= 0 and n > 1:
                    for p in range(width + 1):
                        unset = partition(&buffers[side, p, start], &buffers[side, bit[node] >> 6, start],
                                          bit[node] & 63, n, &buffers[1 - side, p, start])
                    node, side = child[node], 1 - side
                    queue[waiting, 0], queue[waiting, 1] = node + 1, side
                    queue[waiting, 2], queue[waiting, 3] = start + unset, n - unset
                    waiting += 0 < unset < n
                    node, n = node + (unset == 0), unset if unset else n
                while bit[node] >= 0:
                    node = child[node] + (buffers[side, bit[node] >> 6, start] >> (bit[node] & 63) & 1)
                indices, p = &buffers[side, width, start], child[node]
                for i in range(n):
                    answers[indices[i]] = p
                if not waiting:
                    break
                waiting -= 1
                node, side, start, n = queue[waiting, 0], queue[waiting, 1], queue[waiting, 2], queue[waiting, 3]
    return result


def walk_values(const value_t[:, ::1] values, const int32_t[::1] feature, const float[::1] threshold,
                const int32_t[::1] child):
    """Each row's answer. A block of rows steps down in turns, so that their loads overlap."""
    cdef Py_ssize_t rows = values.shape[1], first = 0, walking, still, i, row, node
    result = np.zeros(rows, np.int32)
    cdef int32_t[::1] at = result
    cdef Py_ssize_t walkers[256]
    with nogil:
        while first < rows:
            walking = min(256, rows - first) if feature[0] >= 0 else 0
            for i in range(walking):
                walkers[i] = first + i
            while walking:
                still = 0
                for i in range(walking):
                    row = walkers[still] = walkers[i]
                    node = at[row]
                    node = at[row] = child[node] + (values[feature[node], row] > threshold[node])
                    still += feature[node] >= 0
                walking = still
            first += 256
        for row in range(rows):
            at[row] = child[at[row]]
    return result
