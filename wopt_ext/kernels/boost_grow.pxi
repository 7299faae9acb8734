# Growing boosted trees on a sample whose tests are already answered.
#
# Each tree draws rows in proportion to the size of their gradients. A drawn row then carries only a
# sign, so a split needs just two counts for each test. The leaves take Newton steps over the whole sample.
# Scores have one row for regression or for two classes, and otherwise one for each class.


def transpose_bits(const uint64_t[:, ::1] matrix):
    """Bit r of the result's row c is bit c of row r. Missing rows, up to a multiple of 512, are zero."""
    cdef Py_ssize_t height = matrix.shape[0], width = matrix.shape[1], top, left, r, m
    cdef Py_ssize_t slices = (height + 511) // 512
    result = aligned_bytes(64 * width * 64 * slices).view(np.uint64).reshape(64 * width, 8 * slices)
    cdef uint64_t[:, ::1] out = result
    cdef uint64_t block[512]
    with nogil:
        for top in range(slices):
            for left in range(width):
                memset(block, 0, sizeof(block))
                for r in range(min(512, height - 512 * top)):
                    block[8 * (r & 63) + (r >> 6)] = matrix[512 * top + r, left]
                transpose_slices(block)
                for r in range(64):
                    memcpy(&out[64 * left + r, 8 * top], block + 8 * r, 64)
    return result


def interleave_words(const uint64_t[:, ::1] words):
    """words.T, with each row padded to whole slices."""
    cdef Py_ssize_t n = words.shape[1], width = (words.shape[0] + 7) // 8 * 8, i, w
    result = aligned_bytes(8 * n * width).view(np.uint64).reshape(n, width)
    cdef uint64_t[:, ::1] out = result
    with nogil:
        for i in range(n):
            for w in range(width):
                out[i, w] = words[w, i] if w < words.shape[0] else 0
    return result


def answer_table(const value_t[:, ::1] values, const int64_t[::1] features, const float[::1] thresholds):
    """Row t of the result holds values[features[t]] > thresholds[t], as slices that spread to that order."""
    cdef Py_ssize_t tests = features.shape[0], n = values.shape[1], test, first
    result = aligned_bytes(tests * n // 8).view(np.uint64).reshape(tests, n // 64)
    cdef uint64_t[:, ::1] out = result
    with nogil:
        for test in range(tests):
            for first in range(0, n, 512):
                answer_slice(
                    &values[features[test], first], thresholds[test], <uint8_t*>&out[test, first // 64]
                )
    return result


cdef void differentiate(
    const float* scores, const float* targets, Py_ssize_t outputs, Py_ssize_t stride, Py_ssize_t n,
    bint regress, float* slopes, float* curves,
) noexcept nogil:
    """The loss's downhill slope and curvature for n <= 512 rows. Outputs lie `stride` apart."""
    cdef float sign, small, large, p, one = 1, label
    cdef Py_ssize_t i, k
    if regress:
        for i in range(n):
            slopes[i], curves[i] = targets[i] - scores[i], 1
    elif outputs == 1:
        for i in range(n):
            sign = targets[i] + targets[i] - one
            small = decay(scores[i])
            large = one / (one + small)
            small *= large
            slopes[i], curves[i] = sign * (small if sign * scores[i] > 0 else large), small * large
    else:
        normalise(scores, outputs, stride, n, slopes)
        for k in range(outputs):
            label = k
            for i in range(n):
                p = slopes[k * stride + i]
                slopes[k * stride + i] = one - p if targets[i] == label else -p
                # Doubled, because rival classes step at the same time.
                curves[k * stride + i] = (p + p) * (one - p)


def slope_sizes(const float[:, ::1] scores, const float[::1] targets, const int32_t[::1] rows, bint regress):
    """The largest slope, over the outputs, at each of the rows."""
    cdef Py_ssize_t outputs = scores.shape[0], first = 0, n, i, k
    result = np.zeros(rows.shape[0], np.float32)
    cdef float[::1] sizes = result
    cdef float[:, :, ::1] block = np.empty((3, outputs, 512), np.float32)
    cdef float wanted[512]
    with nogil:
        while first < rows.shape[0]:
            n = min(512, rows.shape[0] - first)
            for i in range(n):
                wanted[i] = targets[rows[first + i]]
            for k in range(outputs):
                for i in range(n):
                    block[0, k, i] = scores[k, rows[first + i]]
            differentiate(&block[0, 0, 0], wanted, outputs, 512, n, regress, &block[1, 0, 0], &block[2, 0, 0])
            for k in range(outputs):
                for i in range(n):
                    sizes[first + i] = max(sizes[first + i], fabsf(block[1, k, i]))
            first += n
    return result


def draw_rows(const float[::1] sizes, float floor, float scale, uint64_t state):
    """Increasing indices, each drawn with chance min(1, (size + floor) * scale)."""
    result = np.empty(sizes.shape[0], np.int32)
    cdef int32_t[::1] drawn = result
    cdef Py_ssize_t i, count = 0
    cdef float steps = scale * (1 << 24)
    with nogil:
        for i in range(sizes.shape[0]):
            state = state * 6364136223846793005ULL + 1442695040888963407ULL
            drawn[count] = i
            count += <float><int32_t>(state >> 40) < (sizes[i] + floor) * steps
    return result[:count]


@cython.final
cdef class Grove:
    """Boosts `scores` in place, a tree at a time. The sample's length is a multiple of 512.

    Bit t of by_row[i] and bit i of by_test[t] both say whether row i passes test t.
    """
    cdef const uint64_t[:, ::1] by_row, by_test
    cdef const float[::1] targets, weights
    cdef float[:, ::1] scores, slopes, curves
    cdef float[::1] pulls
    cdef double[::1] gains
    cdef int32_t[::1] drawn, spare
    cdef uint16_t[:, :, ::1] counts
    cdef uint8_t[::1] reached
    cdef uint16_t* nodes
    cdef const float* favour
    cdef Py_ssize_t size, tests, draws
    cdef int depth
    cdef bint regress
    cdef float draw_weight

    def __init__(self, by_row, by_test, scores, targets, weights, regress, draws, depth):
        self.by_row, self.by_test, self.scores = by_row, by_test, scores
        self.targets, self.weights = targets, weights
        self.regress, self.draws, self.depth = regress, draws, depth
        self.size, self.tests = scores.shape[1], 64 * by_row.shape[1]
        self.slopes, self.curves = np.empty_like(scores), np.empty_like(scores)
        self.pulls, self.reached = np.empty(self.size, np.float32), np.empty(self.size, np.uint8)
        self.drawn, self.spare = np.empty((2, 2 * draws + 2), np.int32)
        self.counts = np.empty((2 * depth + 2, 2, self.tests), np.uint16)

    def grow(
        self, const float[:, ::1] sides, const float[::1] favour, const int64_t[:, ::1] dice,
        float rate, float l2, float damping, float unit,
        uint16_t[:, ::1] nodes, int8_t[:, :, ::1] leaves, double[::1] gains,
    ):
        """Fill nodes, which start as 65535, and leaves, and add to each test's gain.

        Tree t separates the outputs by the signs of sides[t]. dice[t, 0] < 65536 starts its draw, and
        its node i multiplies gains by favour[dice[t, i]:], at random, so that trees differ.
        """
        cdef Py_ssize_t tree, drawn, rising
        self.gains, self.favour = gains, &favour[0]
        with nogil:
            for tree in range(nodes.shape[0]):
                self.nodes = &nodes[tree, 0]
                self.pull(&sides[tree, 0])
                drawn = self.draw(dice[tree, 0])
                rising = self.sort_by_sign(drawn)
                self.count(&self.drawn[0], rising, 0, 0)
                self.count(&self.drawn[rising], drawn - rising, 0, 1)
                self.split(
                    1, 0, 0, &dice[tree, 0], &self.drawn[0], rising, &self.drawn[rising], drawn - rising
                )
                self.step(
                    nodes.shape[1], rate / unit, l2 + damping * self.draw_weight, unit, &leaves[tree, 0, 0]
                )

    cdef void pull(self, const float* sides) noexcept nogil:
        """Weighted slopes and curvatures, and each row's pull: its slopes summed by side."""
        cdef Py_ssize_t first, i, k, outputs = self.scores.shape[0]
        cdef float* slopes
        cdef float* curves
        cdef float* pulls
        cdef const float* weights
        for first in range(0, self.size, 512):
            differentiate(
                &self.scores[0, first], &self.targets[first], outputs, self.size, 512, self.regress,
                &self.slopes[0, first], &self.curves[0, first],
            )
            pulls, weights = &self.pulls[first], &self.weights[first]
            memset(pulls, 0, 512 * sizeof(float))
            for k in range(outputs):
                slopes, curves = &self.slopes[k, first], &self.curves[k, first]
                for i in range(512):
                    slopes[i] *= weights[i]
                    curves[i] *= weights[i]
                    pulls[i] += sides[k] * slopes[i]

    cdef Py_ssize_t draw(self, int64_t mark) noexcept nogil:
        """Lay the pulls end to end and take the rows under evenly spaced marks. A row may repeat."""
        cdef float totals[64]
        cdef int32_t lengths[512]
        cdef double total = 0
        cdef Py_ssize_t first, i
        cdef float* pulls = &self.pulls[0]
        cdef int32_t* drawn = &self.spare[0]
        memset(totals, 0, sizeof(totals))
        for first in range(0, self.size, 64):
            for i in range(64):
                totals[i] += fabsf(pulls[first + i])
        for i in range(64):
            total += totals[i]
        self.draw_weight = total / self.draws
        if not 1e-30 < self.draw_weight < INFINITY:
            return 0
        cdef float scale = 16384 / self.draw_weight
        mark >>= 2
        memset(drawn, 0, self.spare.shape[0] * sizeof(int32_t))
        for first in range(0, self.size, 512):
            for i in range(512):
                lengths[i] = <int32_t>(fabsf(pulls[first + i]) * scale)
            for i in range(512):
                drawn[mark >> 14] = first + i
                mark += lengths[i]
        for i in range(1, mark >> 14):
            drawn[i] = max(drawn[i], drawn[i - 1])
        return mark >> 14

    cdef Py_ssize_t sort_by_sign(self, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i, front = 0, back = n - 1, rising
        cdef int32_t row
        for i in range(n):
            row = self.spare[i]
            self.drawn[front] = self.drawn[back] = row
            rising = self.pulls[row] > 0
            front += rising
            back -= 1 - rising
        return front

    cdef void count(self, const int32_t* rows, Py_ssize_t n, int slot, int sign) noexcept nogil:
        cdef Py_ssize_t first
        for first in range(0, self.tests, 512):
            count_slices(
                <const uint8_t*>&self.by_row[0, first // 64], self.tests // 8, rows, n,
                &self.counts[slot, sign, first],
            )

    cdef Py_ssize_t sort_by_test(self, int32_t* rows, Py_ssize_t n, int test) noexcept nogil:
        """Put first the rows that fail the test, and return how many they are."""
        cdef const uint64_t* answers = &self.by_test[test, 0]
        cdef int32_t* passing = &self.spare[0]
        cdef Py_ssize_t i, passed = 0
        cdef int32_t row
        for i in range(n):
            row = rows[i]
            rows[i - passed] = passing[passed] = row
            passed += answers[row >> 6] >> (row & 63) & 1
        memcpy(rows + n - passed, passing, passed * sizeof(int32_t))
        return n - passed

    cdef int best_test(self, int slot, float ups, float downs, const float* favour) noexcept nogil:
        """The test that best separates the signs, by Gini's measure, or -1. Its gain is recorded."""
        cdef const uint16_t* up = &self.counts[slot, 0, 0]
        cdef const uint16_t* down = &self.counts[slot, 1, 0]
        cdef float total = ups + downs, balance = ups - downs, passed, excess, gain, one = 1
        cdef int32_t i, best = 0
        for i in range(<int32_t>self.tests):
            passed = up[i] + down[i]
            excess = <float>(up[i] - down[i]) * total - balance * passed
            gain = excess * excess / ((passed + one) * (total - passed + one)) * favour[i]
            # Positive floats sort as their bits do, so one integer maximum finds the gain and its place.
            best = max(best, float_bits(gain) & ~4095 | i)
        if best < 4096:
            return -1
        gain = bits_float(best)
        i = best & 4095
        cdef int test = i & ~511 | (i & 63) << 3 | (i & 511) >> 6
        self.gains[test] += gain / (favour[i] * total) * self.draw_weight
        return test

    cdef void split(
        self, int node, int level, int slot, const int64_t* dice,
        int32_t* up, Py_ssize_t ups, int32_t* down, Py_ssize_t downs,
    ) noexcept nogil:
        """Choose the tests at and under a node whose counts are in `slot`. Unsplit nodes stay 65535."""
        cdef int test = self.best_test(slot, ups, downs, self.favour + dice[node]) if ups and downs else -1
        if test < 0:
            return
        self.nodes[node] = test
        if level + 1 == self.depth:
            return
        cdef Py_ssize_t up_no = self.sort_by_test(up, ups, test)
        cdef Py_ssize_t down_no = self.sort_by_test(down, downs, test), i
        cdef int small = 2 * (up_no + down_no) > ups + downs
        cdef (int32_t*)[2] child_up = [up, up + up_no], child_down = [down, down + down_no]
        cdef Py_ssize_t[2] child_ups = [up_no, ups - up_no], child_downs = [down_no, downs - down_no]
        # The smaller child is counted, and the larger keeps what is left of its parent's counts.
        self.count(child_up[small], child_ups[small], slot + 1, 0)
        self.count(child_down[small], child_downs[small], slot + 1, 1)
        cdef uint16_t* counts = &self.counts[slot, 0, 0]
        cdef const uint16_t* taken = &self.counts[slot + 1, 0, 0]
        for i in range(2 * self.tests):
            counts[i] -= taken[i]
        cdef int child
        for i in range(2):
            child = small ^ i
            self.split(
                2 * node + child, level + 1, slot + 1 - i, dice,
                child_up[child], child_ups[child], child_down[child], child_downs[child],
            )

    cdef void step(self, int width, float rate, float l2, float unit, int8_t* leaves) noexcept nogil:
        """Set the leaves, in units, and add them to the scores."""
        cdef uint8_t spread[512]
        cdef int16_t steps[512]
        cdef float sums[4][256][2]
        cdef uint8_t* reached = &self.reached[0]
        cdef float* slopes
        cdef float* curves
        cdef float* scores
        cdef float slope, curve, value
        cdef Py_ssize_t first, i, j, k
        cdef int depth = lowest_bit(width)
        # An unsplit node repeats its parent's test, which sends all its rows one way.
        self.nodes[0] = 0
        for i in range(1, width):
            if self.nodes[i] == 65535:
                self.nodes[i] = self.nodes[i // 2]
        for first in range(0, self.size, 512):
            find_leaves(
                <const uint8_t*>&self.by_test[0, first // 64], self.size // 8, self.nodes, depth, spread
            )
            for i in range(64):
                for j in range(8):
                    reached[first + 8 * i + j] = spread[64 * j + i]
        for k in range(self.scores.shape[0]):
            slopes, curves, scores = &self.slopes[k, 0], &self.curves[k, 0], &self.scores[k, 0]
            # Four sets of sums, so that neighbours in one leaf need not wait for each other.
            memset(sums, 0, sizeof(sums))
            for i in range(0, self.size, 4):
                for j in range(4):
                    sums[j][reached[i + j]][0] += slopes[i + j]
                    sums[j][reached[i + j]][1] += curves[i + j]
            for i in range(width):
                slope, curve = 0, l2
                for j in range(4):
                    slope += sums[j][i][0]
                    curve += sums[j][i][1]
                value = max(-127, min(127, rate * slope / curve)) if curve > 0 else 0
                leaves[k * width + i] = <int>(value + 128.5) - 128
            for first in range(0, self.size, 512):
                memset(steps, 0, sizeof(steps))
                add_leaves(reached + first, leaves + k * width, depth, steps)
                for i in range(512):
                    scores[first + i] += unit * steps[i]
