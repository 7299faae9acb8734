# A Gini tree on bit-packed rows.
#
# Rows stay sorted by class, so a node is one span of rows for each class and no label ever moves.
# A split is chosen from the number of rows of each class that have each bit set. The spans are then
# partitioned into a second buffer; the shorter part is counted and the longer got by subtraction.
# Taking the smaller child first keeps the stack of open nodes within log2(rows).

cdef enum:
    STACK = 34

cdef struct Span:
    const uint64_t* buffer
    Py_ssize_t start, length
    int32_t weight


@cython.final
cdef class BitGrower:
    cdef Py_ssize_t n, width, planes, classes, bits, nodes, mixed
    cdef int32_t max_depth, min_leaf
    cdef const int32_t[::1] ranks
    cdef uint64_t[:, :, ::1] buffers
    cdef Span* spans[STACK]  # by stack level and class
    cdef int32_t[:, :, ::1] counts  # by stack level, class and bit
    cdef int32_t[::1] feature, child, sizes, impurity
    cdef float[:, ::1] shares
    cdef int32_t node_at[STACK]
    cdef int32_t depth_at[STACK]

    cdef inline void count(self, const Span* span, int32_t* counts) noexcept nogil:
        cdef const uint64_t* rows = span.buffer + span.start
        cdef Py_ssize_t w
        for w in range(self.width):
            if self.planes > self.width:
                weigh_bits(rows + w * self.n, rows + self.width * self.n, span.length, counts + 64 * w)
            else:
                count_bits(rows + w * self.n, span.length, counts + 64 * w)

    cdef inline bint is_open(self, Py_ssize_t level) noexcept nogil:
        cdef Py_ssize_t k, present = 0
        for k in range(self.classes):
            present += self.spans[level][k].weight > 0
        return present > 1 and self.depth_at[level] < self.max_depth

    cdef inline Py_ssize_t best_bit(self, Py_ssize_t level) noexcept nogil:
        """The bit that leaves the least impurity, or -1. Ties go to the lowest rank."""
        cdef int32_t ones[64]
        cdef float mix_set[64]
        cdef float mix_unset[64]
        cdef int32_t* impurity = &self.impurity[0]
        cdef const int32_t* ranks = &self.ranks[0]
        cdef const int32_t* counts
        cdef int32_t total, weight, least = INT32_MAX, rank = INT32_MAX, score, min_leaf = self.min_leaf
        cdef float gini
        cdef Py_ssize_t w, k, b
        for w in range(self.width):
            total = 0
            for b in range(64):
                ones[b], mix_set[b], mix_unset[b] = 0, 0, 0
            for k in range(self.classes):
                weight, counts = self.spans[level][k].weight, &self.counts[level, k, 64 * w]
                if weight:
                    # Gini impurity counts the pairs of rows of different classes.
                    for b in range(64):
                        mix_set[b] += <float>counts[b] * <float>ones[b]
                        mix_unset[b] += <float>(weight - counts[b]) * <float>(total - ones[b])
                        ones[b] += counts[b]
                    total += weight
            for b in range(64):
                gini = mix_set[b] / <float>ones[b] + mix_unset[b] / <float>(total - ones[b])
                memcpy(&score, &gini, 4)  # floats that are not negative sort as integers, which vectorises
                if (ones[b] < min_leaf) | (total - ones[b] < min_leaf) | (ranks[64 * w + b] < 0):
                    score = INT32_MAX
                impurity[64 * w + b] = score
                least = min(least, score)
        if least == INT32_MAX:
            return -1
        for b in range(self.bits):
            rank = min(rank, (ranks[b] & INT32_MAX) | (INT32_MAX if impurity[b] != least else 0))
        return rank & 0xFFFF

    cdef inline void close(self, Py_ssize_t level) noexcept nogil:
        """Make a leaf. Pure leaves share the first rows of `shares`."""
        cdef Py_ssize_t k, node = self.node_at[level], largest = 0
        cdef int32_t total = 0
        for k in range(self.classes):
            total += self.spans[level][k].weight
            if self.spans[level][k].weight > self.spans[level][largest].weight:
                largest = k
        self.feature[node], self.child[node], self.sizes[node] = -1, largest, total
        if self.spans[level][largest].weight < total:
            self.child[node] = self.mixed
            for k in range(self.classes):
                self.shares[self.mixed, k] = <float>self.spans[level][k].weight / total
            self.mixed += 1

    cdef inline void split(self, Py_ssize_t level, Py_ssize_t bit) noexcept nogil:
        """Leave the larger child at `level`, and put the smaller above it."""
        cdef Py_ssize_t k, node = self.node_at[level], set_weight = 0, total = 0
        cdef int32_t weight
        cdef bint small_is_set
        for k in range(self.classes):
            if self.spans[level][k].weight:
                set_weight += self.counts[level, k, bit]
                total += self.spans[level][k].weight
        small_is_set = 2 * set_weight < total
        self.feature[node], self.child[node], self.sizes[node] = bit, self.nodes, total
        self.node_at[level], self.node_at[level + 1] = self.nodes + (not small_is_set), self.nodes + small_is_set
        self.depth_at[level] = self.depth_at[level + 1] = self.depth_at[level] + 1
        self.nodes += 2
        for k in range(self.classes):
            weight = self.counts[level, k, bit] if self.spans[level][k].weight else 0
            self.spans[level + 1][k].weight = weight if small_is_set else self.spans[level][k].weight - weight
            self.spans[level][k].weight -= self.spans[level + 1][k].weight
        if self.is_open(level) or self.is_open(level + 1):
            for k in range(self.classes):
                if self.spans[level + 1][k].weight:
                    self.split_span(level, k, bit, small_is_set)

    cdef inline void split_span(self, Py_ssize_t level, Py_ssize_t k, Py_ssize_t bit, bint small_is_set) noexcept nogil:
        cdef Span* large = &self.spans[level][k]
        cdef Span* small = &self.spans[level + 1][k]
        cdef int32_t* large_counts = &self.counts[level, k, 0]
        cdef int32_t* small_counts = &self.counts[level + 1, k, 0]
        cdef const uint64_t* rows = large.buffer + large.start
        cdef uint64_t* out = &self.buffers[<int>(large.buffer == &self.buffers[0, 0, 0]), 0, 0]
        cdef Py_ssize_t p, b, unset = 0, n = self.n, bits = self.bits
        if not large.weight:
            small[0] = Span(large.buffer, large.start, large.length, small.weight)
            memcpy(small_counts, large_counts, 4 * bits)
            return
        for p in range(self.planes):
            unset = partition(rows + p * n, rows + (bit >> 6) * n, bit & 63, large.length, out + p * n + large.start)
        small.buffer = large.buffer = out
        small.start = large.start + (unset if small_is_set else 0)
        small.length = large.length - unset if small_is_set else unset
        large.start += 0 if small_is_set else unset
        large.length -= small.length
        if small.length <= large.length:
            self.count(small, small_counts)
        else:
            memcpy(small_counts, large_counts, 4 * bits)
            self.count(large, large_counts)
            large_counts, small_counts = small_counts, large_counts
        for b in range(bits):
            large_counts[b] -= small_counts[b]


def grow_bit_tree(const uint64_t[:, ::1] planes, const int64_t[::1] lengths, const int64_t[::1] weights,
                  const int32_t[::1] ranks, int max_depth, int min_leaf, checkpoint):
    """Return a tree's (bit, child, shares), as in walk_values.pxi, and the weight of rows at each node.

    `planes` holds the rows' words, sorted by class, and may end with a plane of row weights.
    `lengths` and `weights` are each class's rows and total weight. `ranks[b]` is negative for a bit
    that may not be used, and else `priority << 16 | b`. `checkpoint` is called now and then.
    """
    cdef BitGrower g = BitGrower()
    cdef Py_ssize_t k, bit, level = 0, start = 0, work = 0
    cdef Py_ssize_t leaves = min(planes.shape[1], <Py_ssize_t>1 << min(max_depth, 30))
    if not leaves:
        raise ValueError("A tree needs at least one row.")
    g.planes, g.n, g.classes = planes.shape[0], planes.shape[1], lengths.shape[0]
    g.ranks, g.bits, g.width = ranks, ranks.shape[0], ranks.shape[0] // 64
    g.max_depth, g.min_leaf, g.nodes, g.mixed = max_depth, max(min_leaf, 1), 1, g.classes
    g.buffers = np.empty((2, g.planes, g.n), np.uint64)
    cdef uint8_t[::1] span_memory = np.empty(STACK * g.classes * sizeof(Span), np.uint8)
    for k in range(STACK):
        g.spans[k] = <Span*>&span_memory[0] + k * g.classes
    g.counts, g.impurity = np.empty((STACK, g.classes, g.bits), np.int32), np.empty(g.bits, np.int32)
    feature, child, sizes = np.empty((3, 2 * leaves), np.int32)
    shares = np.empty((g.classes + min(leaves, g.n // 2), g.classes), np.float32)
    shares[:g.classes] = np.eye(g.classes)
    g.feature, g.child, g.shares, g.sizes = feature, child, shares, sizes
    with nogil:
        g.node_at[0] = g.depth_at[0] = 0
        for k in range(g.classes):
            g.spans[0][k] = Span(&planes[0, 0], start, lengths[k], weights[k])
            g.count(&g.spans[0][k], &g.counts[0, k, 0])
            start += lengths[k]
        while level >= 0:
            bit = g.best_bit(level) if g.is_open(level) else -1
            if bit < 0:
                g.close(level)
                level -= 1
                continue
            for k in range(g.classes):
                work += g.planes * (64 + g.spans[level][k].length) if g.spans[level][k].weight else 1
            g.split(level, bit)
            level += 1
            if work > 100_000_000:
                work = 0
                with gil:
                    checkpoint()
    return feature[:g.nodes].copy(), child[:g.nodes].copy(), shares[:g.mixed].copy(), sizes[:g.nodes].copy()
