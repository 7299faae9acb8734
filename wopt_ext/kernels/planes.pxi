# Filter planes. Every pixel goes through the same float32 steps in the same order, wherever it lies in
# its array, so a tile gives the same bits as the page. OpenCV's linear filters do not promise that.


def sum_taps(const float[:, :] image, const int64_t[::1] rows, const int64_t[::1] columns,
             const float[::1] weights, float[:, ::1] out):
    """out[y, x] = the sum over k of weights[k] * image[y + rows[k], x + columns[k]].

    The pixels of a row must be adjacent in memory. Blocks of 64 sums stay in registers.
    """
    cdef Py_ssize_t width = out.shape[1], y, x, block, i, j, k
    cdef float sums[4][16]
    cdef const float* source
    cdef float weight
    with nogil:
        for y in range(out.shape[0]):
            if width < 64:
                memset(&out[y, 0], 0, 4 * width)
                for k in range(weights.shape[0]):
                    weight, source = weights[k], &image[y + rows[k], columns[k]]
                    for i in range(width):
                        out[y, i] += weight * source[i]
                continue
            for block in range((width + 63) // 64):
                x = min(64 * block, width - 64)  # the last block overlaps its neighbour
                for j in range(4):
                    for i in range(16):
                        sums[j][i] = 0
                for k in range(weights.shape[0]):
                    weight, source = weights[k], &image[y + rows[k], 0] + columns[k] + x
                    for j in range(4):
                        for i in range(16):
                            sums[j][i] += weight * source[16 * j + i]
                memcpy(&out[y, x], sums, 256)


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
    """Bytes for values: 255 v if `knee` is 0, else 128 + 127 v / (|v| + knee). Rounded and clipped.

    In both arrays, the pixels of a row must be adjacent in memory.
    """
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
