# Window patterns. Positions and offsets index a flattened, padded image.


cdef extern from "simd.h" nogil:
    enum: EIGHT_SHIFTS_COST
    void or_eight_shifts(uint64_t* eight, uint64_t word, uint64_t mask, int place)

cdef enum:
    PACKED_AT_ONCE = 512


def pack_patterns(const uint8_t[::1] bitmap, const int64_t[::1] positions, const int64_t[::1] offsets):
    """words[j // 64, i] holds, in bit j % 64, the pixel at positions[i] + offsets[j].

    Adjacent points form a run, which one unaligned load reads whole. Where positions lie close, that load
    serves the eight from a `lead` position on. The bitmap needs 8 spare bytes.
    """
    cdef Py_ssize_t rows = positions.shape[0], points = offsets.shape[0]
    result = np.zeros(((points + 63) // 64, rows), np.uint64)
    cdef uint64_t[:, ::1] words = result
    cdef Py_ssize_t start = 0, n, first, length, i, leads
    cdef int64_t at, lead, offset
    cdef int64_t lead_of[PACKED_AT_ONCE]
    cdef int32_t slot_of[PACKED_AT_ONCE]
    cdef uint64_t eights[8 * PACKED_AT_ONCE]
    cdef const int64_t* places
    cdef uint64_t mask
    cdef uint64_t* word
    cdef bint is_new, are_close
    with nogil:
        while start < rows:
            places, n = &positions[start], min(<Py_ssize_t>PACKED_AT_ONCE, rows - start)
            leads, lead = 0, places[0] - 8
            for i in range(n):
                is_new = <uint64_t>(places[i] - lead) >= 8
                leads += is_new
                lead += (places[i] - lead) & -<int64_t>is_new
                lead_of[leads - 1], slot_of[i] = lead, 8 * (leads - 1) + places[i] - lead
            are_close, first = leads * EIGHT_SHIFTS_COST < n, 0
            while first < points:
                length = 1
                while (length < 50 and first + length < points and (first + length) % 64
                       and offsets[first + length] == offsets[first] + length):
                    length += 1
                offset, mask, word = offsets[first], (<uint64_t>1 << length) - 1, &words[first // 64, start]
                if are_close:
                    if first % 64 == 0:
                        memset(eights, 0, 64 * leads)
                    for i in range(leads):
                        at = lead_of[i] + offset
                        or_eight_shifts(eights + 8 * i, load_word(&bitmap[at >> 3]) >> (at & 7), mask, first & 63)
                else:
                    for i in range(n):
                        at = places[i] + offset
                        word[i] |= (load_word(&bitmap[at >> 3]) >> (at & 7) & mask) << (first & 63)
                first += length
                if are_close and (first % 64 == 0 or first == points):
                    for i in range(n):
                        word[i] = eights[slot_of[i]]
            start += n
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
