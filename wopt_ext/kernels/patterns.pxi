# Window patterns. Positions and offsets index a flattened, padded image.


def pack_patterns(const uint8_t[::1] bitmap, const int64_t[::1] positions, const int64_t[::1] offsets):
    """words[j // 64, i] holds, in bit j % 64, the pixel at positions[i] + offsets[j].

    Adjacent points form a run, which one unaligned load reads whole. The bitmap needs 8 spare bytes.
    """
    cdef Py_ssize_t n = positions.shape[0], points = offsets.shape[0]
    result = np.zeros(((points + 63) // 64, n), np.uint64)
    cdef uint64_t[:, ::1] words = result
    cdef Py_ssize_t start, stop, first, length, i
    cdef int64_t offset, at
    cdef uint64_t mask
    cdef uint64_t* word
    with nogil:
        start = 0
        while start < n:
            stop, first = min(start + 1024, n), 0
            while first < points:
                offset, length = offsets[first], 1
                while (length < 56 and first + length < points and (first + length) % 64
                       and offsets[first + length] == offset + length):
                    length += 1
                mask, word = (<uint64_t>1 << length) - 1, &words[first // 64, 0]
                for i in range(start, stop):
                    at = positions[i] + offset
                    word[i] |= (load_word(&bitmap[at >> 3]) >> (at & 7) & mask) << (first & 63)
                first += length
            start = stop
    return result


def gather_patterns(const value_t[::1] image, const int64_t[::1] positions, const int64_t[::1] offsets):
    """values[j, i] is the pixel at positions[i] + offsets[j]. Positions must increase."""
    cdef Py_ssize_t n = positions.shape[0], start = 0, stop, i, j
    result = np.empty((offsets.shape[0], n), np.asarray(image).dtype)
    cdef value_t[:, ::1] values = result
    cdef const value_t* shifted
    cdef value_t* out
    with nogil:
        while start < n:
            stop = min(start + 64, n)
            for j in range(offsets.shape[0]):
                shifted, out = &image[0] + offsets[j], &values[j, 0]
                if stop - start == 64 and positions[stop - 1] - positions[start] == 63:
                    memcpy(out + start, shifted + positions[start], 64 * sizeof(value_t))
                else:
                    for i in range(start, stop):
                        out[i] = shifted[positions[i]]
            start = stop
    return result
