# Filter planes. Every pixel goes through the same float32 steps in the same order, wherever it lies in
# its array, so a tile gives the same bits as the page. OpenCV's linear filters do not promise that.
# In every array here, the pixels of a row must be adjacent in memory.

cdef extern from "<math.h>" nogil:
    float sqrtf(float value)


cdef void sum_row(const float* row, const int64_t* steps, const float* weights, Py_ssize_t taps, float* out,
                  Py_ssize_t width) noexcept nogil:
    """out[x] = the sum over k of weights[k] * row[x + steps[k]]. Blocks of 64 sums stay in registers."""
    cdef Py_ssize_t x, block, i, j, k
    cdef float sums[4][16]
    if width < 64:
        memset(out, 0, 4 * width)
        for k in range(taps):
            for x in range(width):
                out[x] += weights[k] * row[x + steps[k]]
        return
    for block in range((width + 63) // 64):
        x = min(64 * block, width - 64)  # the last block overlaps its neighbour
        for j in range(4):
            for i in range(16):
                sums[j][i] = 0
        for k in range(taps):
            for j in range(4):
                for i in range(16):
                    sums[j][i] += weights[k] * row[x + steps[k] + 16 * j + i]
        memcpy(out + x, sums, 256)


def sum_taps(const float[:, :] image, const int64_t[::1] steps, const float[::1] weights, float[:, ::1] out):
    """out[y, x] = the sum over k of weights[k] times the element steps[k] past image[y, x] in memory."""
    cdef Py_ssize_t y
    with nogil:
        for y in range(out.shape[0]):
            sum_row(&image[y, 0], &steps[0], &weights[0], steps.shape[0], &out[y, 0], out.shape[1])


def strongest_lines(const float[:, :] first, const float[:, :] second, const float[:, :] third,
                    const float[:, ::1] blends, const int64_t[:, ::1] steps, float[:, ::1] out):
    """The maximum over directions d of a mean along a line, of the three planes weighted by blends[d].

    steps[d] are the line's points in a contiguous plane. All directions are done on one band of rows
    before the next, so that they work in the cache.
    """
    cdef Py_ssize_t width = out.shape[1], spare = first.shape[0] - out.shape[0], band, top, rows, d, y, x
    cdef float[:, ::1] blend = np.empty((32 + spare, first.shape[1]), np.float32)
    cdef float[::1] line = np.empty(width, np.float32)
    cdef const float[::1] weights = np.full(steps.shape[1], 1.0 / steps.shape[1], np.float32)
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef float* row
    cdef float wa, wb, wc
    with nogil:
        for band in range((out.shape[0] + 31) // 32):
            top = 32 * band
            rows = min(32, out.shape[0] - top)
            for d in range(steps.shape[0]):
                wa, wb, wc = blends[d, 0], blends[d, 1], blends[d, 2]
                for y in range(rows + spare):
                    a, b, c, row = &first[top + y, 0], &second[top + y, 0], &third[top + y, 0], &blend[y, 0]
                    for x in range(blend.shape[1]):
                        row[x] = wa * a[x] + wb * b[x] + wc * c[x]
                for y in range(rows):
                    row = &out[top + y, 0]
                    sum_row(&blend[y, 0], &steps[d, 0], &weights[0], steps.shape[1],
                            &line[0] if d else row, width)
                    if d:
                        for x in range(width):
                            row[x] = max(row[x], line[x])


def vector_lengths(const float[:, :] first, const float[:, :] second, float[:, ::1] out):
    cdef Py_ssize_t y, x
    cdef const float* a
    cdef const float* b
    with nogil:
        for y in range(out.shape[0]):
            a, b = &first[y, 0], &second[y, 0]
            for x in range(out.shape[1]):
                out[y, x] = sqrtf(a[x] * a[x] + b[x] * b[x])


def mix_channels(const value_t[:, :] samples, float red, float green, float blue, float black,
                 float[:, ::1] out):
    """The weighted sum of each pixel's channels, less `black` each. Rows hold adjacent RGB triples."""
    cdef Py_ssize_t width = out.shape[1], y, x
    cdef const value_t* row
    cdef float* mixed
    with nogil:
        for y in range(out.shape[0]):
            row, mixed = &samples[y, 0], &out[y, 0]
            for x in range(width):
                mixed[x] = (red * (row[3 * x] - black) + green * (row[3 * x + 1] - black)
                            + blue * (row[3 * x + 2] - black))


def encode_plane(const float[:, :] values, float knee, uint8_t[:, :] out):
    """Bytes for values: 255 v if `knee` is 0, else 128 + 127 v / (|v| + knee). Rounded and clipped."""
    cdef Py_ssize_t width = out.shape[1], y, x
    cdef const float* row
    cdef uint8_t* codes
    cdef float value, zero = 0, top = 255
    cdef float gain = 127 if knee else 255, start = 128.5 if knee else 0.5
    with nogil:
        for y in range(out.shape[0]):
            row, codes = &values[y, 0], &out[y, 0]
            for x in range(width):
                value = row[x]
                if knee:
                    value = value / (max(value, -value) + knee)
                value = start + gain * value
                value = value if value > zero else zero  # NaN too
                codes[x] = <uint8_t><int32_t>(value if value < top else top)
