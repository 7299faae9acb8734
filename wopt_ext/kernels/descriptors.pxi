# Features that are sums over other features. Every sum adds its terms in one order, so unlike a
# BLAS product's, a row's result depends on neither its batch, the threads nor the instruction set.

cdef enum:
    MIXED_ROWS = 64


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


def mix_features(const float[:, ::1] weights, const value_t[:, ::1] values):
    """`weights @ values`, in float32."""
    cdef Py_ssize_t outputs = weights.shape[0], features = values.shape[0], rows = values.shape[1]
    if weights.shape[1] != features:
        raise ValueError("Expected a weight for each feature.")
    result = np.empty((outputs, rows), np.float32)
    cdef float[:, ::1] mixed = result
    cdef float[::1] memory = np.zeros((features + 1) * MIXED_ROWS, np.float32)
    cdef float* block = &memory[0] + (-<size_t>&memory[0] & 63) // 4  # on a cache line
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
                for k in range(min(4, outputs - first)):
                    for i in range(n):
                        (&mixed[first + k, start])[i] = sums[k * MIXED_ROWS + i]
                first += 4
            start += n
    return result


def weighted_histograms(const uint8_t[:, ::1] bins, const float[:, ::1] weights, int count):
    """histograms[b, i] is the sum of weights[j, i] over the j for which bins[j, i] is b."""
    cdef Py_ssize_t rows = bins.shape[1], start = 0, n, i, j
    result = np.empty((count, rows), np.float32)
    cdef float[:, ::1] histograms = result
    cdef float sums[256]
    cdef const uint8_t* found
    cdef const float* weight
    cdef uint8_t wanted
    cdef int b
    with nogil:
        while start < rows:
            n = min(256, rows - start)
            for b in range(count):
                wanted = b
                memset(sums, 0, sizeof(sums))
                for j in range(bins.shape[0]):
                    found, weight = &bins[j, start], &weights[j, start]
                    for i in range(n):
                        sums[i] += weight[i] * <float>(found[i] == wanted)
                memcpy(&histograms[b, start], sums, 4 * n)
            start += n
    return result
