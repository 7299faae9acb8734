def weighted_sums(const value_t[:, ::1] values, const int32_t[::1] columns, const double[:, ::1] weights,
                  const double[::1] bias):
    """sums[k, i] = bias[k] + the sum over j of weights[k, j] * values[columns[j], i].

    Unlike a BLAS product, it adds in one order, so a row's result does not depend on its batch.
    """
    cdef Py_ssize_t rows = values.shape[1], start = 0, n, i, j, k
    result = np.empty((weights.shape[0], rows))
    cdef double[:, ::1] sums = result
    cdef double block[512]
    cdef const value_t* column
    cdef double weight
    with nogil:
        while start < rows:
            n = min(512, rows - start)
            for k in range(weights.shape[0]):
                for i in range(n):
                    block[i] = bias[k]
                for j in range(weights.shape[1]):
                    weight, column = weights[k, j], &values[columns[j], start]
                    if weight != 0:
                        for i in range(n):
                            block[i] += weight * column[i]
                memcpy(&sums[k, start], block, 8 * n)
            start += n
    return result
