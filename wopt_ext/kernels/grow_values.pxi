# A least-squares tree on features coded as integers below 4096.
#
# Row i adds targets[i] to output slots[i]. With a slot for each class and targets of one, least
# squares is the Gini criterion; with one slot, it is regression. A node's rows are kept adjacent
# in every column. Its histogram of a column is scanned through a two-level bitmap of the bins in
# use, so that the many small nodes cost what their rows do, not what the bins do.

cdef enum:
    BINS = 4096

cdef struct Cut:
    double score
    Py_ssize_t feature, code


cdef inline void improve_cut(const code_t* column, const uint8_t* slots, const float* targets, Py_ssize_t n,
                             Py_ssize_t outputs, const double* total, Py_ssize_t min_leaf, Py_ssize_t feature,
                             double* histogram, double* left, Cut* best) noexcept nogil:
    """Try every cut of one column. `histogram`, with a count after each bin's sums, is left zero."""
    cdef uint64_t used[64]  # BINS bits
    cdef uint64_t used_words = 0
    cdef Py_ssize_t i, k, word, code, previous = 0
    cdef double* sums
    cdef double count = 0, left_squares, right_squares, score
    memset(used, 0, sizeof(used) if sizeof(code_t) > 1 else 32)
    for i in range(n):
        code = column[i]
        sums = histogram + code * (outputs + 1)
        if n < 256 or sums[outputs] == 0:
            used[code >> 6] |= <uint64_t>1 << (code & 63)
            used_words |= <uint64_t>1 << (code >> 6)
        sums[slots[i]] += targets[i]
        sums[outputs] += 1
    for k in range(outputs):
        left[k] = 0
    while used_words:
        word = lowest_bit(used_words)
        used_words &= used_words - 1
        while used[word]:
            code = 64 * word + lowest_bit(used[word])
            used[word] &= used[word] - 1
            sums = histogram + code * (outputs + 1)
            left_squares = right_squares = 0
            for k in range(outputs):
                left_squares += left[k] * left[k]
                right_squares += (total[k] - left[k]) * (total[k] - left[k])
                left[k] += sums[k]
                sums[k] = 0
            if count >= min_leaf and n - count >= min_leaf:
                score = left_squares / count + right_squares / (n - count)
                if score > best.score:
                    best[0] = Cut(score, feature, (previous + code - 1) // 2)
            count += sums[outputs]
            sums[outputs], previous = 0, code


cdef inline void reorder(value_t* column, const int32_t* places, Py_ssize_t n, void* scratch) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        (<value_t*>scratch)[places[i]] = column[i]
    memcpy(column, scratch, n * sizeof(value_t))


def grow_value_tree(code_t[:, ::1] codes, uint8_t[::1] slots, float[::1] targets, Py_ssize_t outputs,
                    int max_depth, Py_ssize_t min_leaf, checkpoint):
    """Return a tree's (feature, code, child, means), as in walk_values.pxi, and the rows at each node.

    The arguments' rows get reordered. Ties go to the first feature. `checkpoint` is called now and then.
    """
    cdef Py_ssize_t rows = codes.shape[1], leaves = min(rows, <Py_ssize_t>1 << min(max_depth, 30))
    if not rows:
        raise ValueError("A tree needs at least one row.")
    tree = np.zeros((4, 2 * leaves), np.int32)
    means_array = np.empty((outputs + leaves, outputs), np.float32)
    means_array[:outputs] = np.eye(outputs)
    cdef int32_t[::1] feature = tree[0], threshold = tree[1], child = tree[2], sizes = tree[3]
    cdef int32_t[::1] places = np.empty(rows, np.int32)
    cdef float[:, ::1] means = means_array
    cdef float[::1] scratch = np.empty(rows, np.float32)
    cdef double[::1] histogram = np.zeros(BINS * (outputs + 1)), total = np.empty(outputs), left = np.empty(outputs)
    cdef int32_t[:, ::1] queue = np.empty((leaves + 1, 4), np.int32)
    cdef Py_ssize_t waiting = 1, nodes = 1, mixed = outputs, work = 0, node, start, n, depth, i, j, low, high, below
    cdef bint pure, above
    cdef Cut best
    with nogil:
        queue[0, 0], queue[0, 1], queue[0, 2], queue[0, 3] = 0, 0, rows, 0
        while waiting:
            waiting -= 1
            node, start, n, depth = queue[waiting, 0], queue[waiting, 1], queue[waiting, 2], queue[waiting, 3]
            memset(&total[0], 0, 8 * outputs)
            pure, best = True, Cut(-1, -1, 0)
            for i in range(start, start + n):
                total[slots[i]] += targets[i]
                pure &= (slots[i] == slots[start]) & (targets[i] == targets[start])
            if not pure and depth < max_depth:
                for j in range(codes.shape[0]):
                    improve_cut(&codes[j, start], &slots[start], &targets[start], n, outputs, &total[0],
                                min_leaf, j, &histogram[0], &left[0], &best)
                    work += n * outputs + 16
                    if work > 50_000_000:
                        work = 0
                        with gil:
                            checkpoint()
            feature[node], threshold[node], sizes[node] = best.feature, best.code, n
            if best.feature < 0:
                child[node] = slots[start]
                if not (pure and targets[start] == 1):
                    child[node] = mixed
                    for j in range(outputs):
                        means[mixed, j] = total[j] / n
                    mixed += 1
                continue
            below = 0
            for i in range(n):
                below += codes[best.feature, start + i] <= best.code
            low, high = 0, below
            for i in range(n):
                above = codes[best.feature, start + i] > best.code
                places[i] = high if above else low
                low, high = low + (not above), high + above
            for j in range(codes.shape[0]):
                reorder(&codes[j, start], &places[0], n, &scratch[0])
            reorder(&slots[start], &places[0], n, &scratch[0])
            reorder(&targets[start], &places[0], n, &scratch[0])
            child[node] = nodes
            for j in range(2):
                queue[waiting, 0], queue[waiting, 3] = nodes, depth + 1
                queue[waiting, 1], queue[waiting, 2] = start + j * below, n - below if j else below
                waiting, nodes = waiting + 1, nodes + 1
    return *tree[:3, :nodes].copy(), means_array[:mixed].copy(), tree[3, :nodes].copy()
