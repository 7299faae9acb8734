# Taking rows down a tree.
#
# A tree is flat arrays with the root first. An inner node sends a row to `child[node]` if its feature
# is at most the threshold (for bits: unset), and else to the node after that. A leaf has a negative
# feature, and the row gets `answers[child[node]]`. Feature j is stored feature `columns[j]`.
#
# A block of rows steps down in turns, without branches, so that their loads overlap. A leaf leads
# to itself, so a turn can take several steps. A bitmap marks the rows still walking: compacting a
# list instead would make each load wait for the last row's store.

ctypedef fused answer_t:
    uint8_t
    int32_t

cdef enum:
    GROUPS = 8  # of 64 rows
    WALKERS = 512
    STEPS_A_TURN = 2

cdef struct WalkNode:
    Py_ssize_t start  # of the feature's values
    float threshold  # infinite at a leaf
    uint32_t child


def walk_values(const value_t[:, ::1] values, const int32_t[::1] columns, const int32_t[::1] feature,
                const float[::1] threshold, const int32_t[::1] child, const answer_t[::1] answers):
    cdef Py_ssize_t rows = values.shape[1], first = 0, n, i, group, _
    result = np.empty(rows, np.uint8 if answer_t is uint8_t else np.int32)
    cdef answer_t[::1] out = result
    cdef uint64_t[::1] memory = np.empty(2 * feature.shape[0], np.uint64)
    cdef WalkNode* nodes = <WalkNode*>&memory[0]
    cdef uint32_t at[WALKERS]
    cdef uint64_t walking[GROUPS]
    cdef uint64_t waiting, still, anyone
    cdef size_t node, row
    cdef const value_t* block
    with nogil:
        for i in range(feature.shape[0]):
            if feature[i] >= 0:
                nodes[i] = WalkNode(columns[feature[i]] * rows, threshold[i], child[i])
            else:
                nodes[i] = WalkNode(0, INFINITY, i)
        while first < rows:
            n = min(WALKERS, rows - first)
            block = &values[0, first]
            memset(at, 0, 4 * n)
            for group in range(GROUPS):
                i = max(n - 64 * group, 0)
                walking[group] = ~<uint64_t>0 if i >= 64 else (<uint64_t>1 << i) - 1
            anyone = True
            while anyone:
                anyone = 0
                for group in range(GROUPS):
                    waiting, still = walking[group], 0
                    while waiting:
                        row = 64 * group + lowest_bit(waiting)
                        waiting &= waiting - 1
                        node = at[row]
                        for _ in range(STEPS_A_TURN):
                            node = nodes[node].child + <size_t>(block[nodes[node].start + row] > nodes[node].threshold)
                        at[row] = node
                        still |= <uint64_t>(nodes[node].child != node) << (row & 63)
                    walking[group] = still
                    anyone |= still
            for i in range(n):
                out[first + i] = answers[child[at[i]]]
            first += n
    return result
