# Features that are sums over other features. Every sum adds its terms in one order, so unlike a
# BLAS product's, a row's result depends on neither its batch, the threads nor the instruction set.

cdef extern from "simd.h":
    enum: MIXED_ROWS


cdef inline void mix_four(const float* block, Py_ssize_t features, const float** weights,
                          float* sums) noexcept nogil:
    """Each load from the block serves four sums, which stay in registers."""
    cdef float a[MIXED_ROWS]
    cdef float b[MIXED_ROWS]
    cdef float c[MIXED_ROWS]
    cdef float d[MIXED_ROWS]
    cdef Py_ssize_t i, j
    for i in range(MIXED_ROWS):
        a[i] = b[i] = c[i] = d[i] = 0
    for j in range(features):
        for i in range(MIXED_ROWS):
            a[i] += weights[0][j] * block[i]
            b[i] += weights[1][j] * block[i]
            c[i] += weights[2][j] * block[i]
            d[i] += weights[3][j] * block[i]
        block += MIXED_ROWS
    for i in range(MIXED_ROWS):
        sums[i], sums[MIXED_ROWS + i], sums[2 * MIXED_ROWS + i], sums[3 * MIXED_ROWS + i] = a[i], b[i], c[i], d[i]


cdef inline void count_four(const float* bins, const float* weights, Py_ssize_t points, float first,
                            float* sums) noexcept nogil:
    """As `mix_four`, for the bins from `first` on."""
    cdef float a[MIXED_ROWS]
    cdef float b[MIXED_ROWS]
    cdef float c[MIXED_ROWS]
    cdef float d[MIXED_ROWS]
    cdef float second = first + 1, third = first + 2, fourth = first + 3, weight, nothing = 0
    cdef Py_ssize_t i, _
    for i in range(MIXED_ROWS):
        a[i] = b[i] = c[i] = d[i] = 0
    for _ in range(points):
        for i in range(MIXED_ROWS):
            weight = weights[i]
            a[i] += weight if bins[i] == first else nothing
            b[i] += weight if bins[i] == second else nothing
            c[i] += weight if bins[i] == third else nothing
            d[i] += weight if bins[i] == fourth else nothing
        bins, weights = bins + MIXED_ROWS, weights + MIXED_ROWS
    for i in range(MIXED_ROWS):
        sums[i], sums[MIXED_ROWS + i], sums[2 * MIXED_ROWS + i], sums[3 * MIXED_ROWS + i] = a[i], b[i], c[i], d[i]


cdef inline float* on_cache_line(float* memory) noexcept nogil:
    return memory + (-<size_t>memory & 63) // 4


cdef inline void load_points(const value_t* plane, const int64_t* positions, Py_ssize_t n,
                             const int64_t* steps, Py_ssize_t points, float* block) noexcept nogil:
    cdef bint adjacent = n == MIXED_ROWS and positions[n - 1] - positions[0] == n - 1
    cdef const value_t* shifted
    cdef Py_ssize_t i, j
    for j in range(points):
        if adjacent:
            shifted = plane + steps[j] + positions[0]
            for i in range(MIXED_ROWS):
                block[i] = shifted[i]
        else:
            shifted = plane + steps[j]
            for i in range(n):
                block[i] = shifted[positions[i]]
        block += MIXED_ROWS


cdef inline void store_sums(const float* sums, Py_ssize_t outputs, Py_ssize_t rows, Py_ssize_t n,
                            float* out) noexcept nogil:
    cdef Py_ssize_t i, k
    for k in range(min(4, outputs)):
        for i in range(n):
            out[k * rows + i] = sums[k * MIXED_ROWS + i]


def mix_features(const float[:, ::1] weights, const value_t[:, ::1] values):
    """`weights @ values`, in float32."""
    cdef Py_ssize_t outputs = weights.shape[0], features = values.shape[0], rows = values.shape[1]
    if weights.shape[1] != features:
        raise ValueError("Expected a weight for each feature.")
    result = np.empty((outputs, rows), np.float32)
    cdef float[:, ::1] mixed = result
    cdef float[::1] memory = np.zeros((features + 1) * MIXED_ROWS, np.float32)
    cdef float* block = on_cache_line(&memory[0])
    cdef float sums[4 * MIXED_ROWS]
    cdef const float* four[4]
    cdef const value_t* column
    cdef Py_ssize_t start = 0, first, n, i, j, k
    with nogil:
        while start < rows:
            n, first = min(<Py_ssize_t>MIXED_ROWS, rows - start), 0
            for j in range(features):
                column = &values[j, start]
                for i in range(n):
                    block[j * MIXED_ROWS + i] = column[i]
            while first < outputs:
                for k in range(4):
                    four[k] = &weights[min(first + k, outputs - 1), 0]
                mix_four(block, features, four, sums)
                store_sums(sums, outputs - first, rows, n, &mixed[first, start])
                first += 4
            start += n
    return result


def window_histograms(const uint8_t[::1] bins, const float[::1] weights, const int64_t[::1] positions,
                      const int64_t[::1] steps, Py_ssize_t count):
    """histograms[b, i] sums the weights, at positions[i] + steps, whose bin is b. Positions must increase."""
    cdef Py_ssize_t points = steps.shape[0], rows = positions.shape[0], start = 0, first, n
    result = np.empty((count, rows), np.float32)
    cdef float[:, ::1] histograms = result
    cdef float[::1] memory = np.zeros((2 * points + 1) * MIXED_ROWS, np.float32)
    cdef float* bin_block = on_cache_line(&memory[0])
    cdef float* weight_block = bin_block + points * MIXED_ROWS
    cdef float sums[4 * MIXED_ROWS]
    with nogil:
        while start < rows:
            n, first = min(<Py_ssize_t>MIXED_ROWS, rows - start), 0
            load_points(&bins[0], &positions[start], n, &steps[0], points, bin_block)
            load_points(&weights[0], &positions[start], n, &steps[0], points, weight_block)
            while first < count:
                count_four(bin_block, weight_block, points, first, sums)
                store_sums(sums, count - first, rows, n, &histograms[first, start])
                first += 4
            start += n
    return result
