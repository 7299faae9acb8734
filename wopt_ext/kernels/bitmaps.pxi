# A bitmap holds pixel p in bit p % 8 of byte p // 8. Its rows are whole bytes long.


def set_bits(const uint64_t[::1] bitmap, Py_ssize_t count):
    """The positions of a bitmap's `count` set bits, in order."""
    result = np.empty(count, np.int64)
    cdef int64_t[::1] positions = result
    cdef Py_ssize_t i, found = 0
    cdef uint64_t word
    with nogil:
        for i in range(bitmap.shape[0]):
            word = bitmap[i]
            while word:
                positions[found] = 64 * i + lowest_bit(word)
                found += 1
                word &= word - 1
    return result


def read_bits(const uint8_t[::1] bitmap, const int64_t[::1] positions):
    """The bit at each position, as a byte."""
    result = np.empty(positions.shape[0], np.uint8)
    cdef uint8_t[::1] bits = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(positions.shape[0]):
            bits[i] = bitmap[positions[i] >> 3] >> (positions[i] & 7) & 1
    return result


def count_codes(const code_t[:, ::1] image, const uint8_t[:, ::1] bitmap, Py_ssize_t levels):
    """How often each code occurs at the set bits.

    Label images are mostly flat, so eight equal pixels are counted at once.
    """
    result = np.zeros(levels, np.int64)
    cdef int64_t[::1] counts = result
    cdef Py_ssize_t row, byte, i
    cdef const code_t* pixels
    cdef uint64_t bits
    cdef int differences
    with nogil:
        for row in range(bitmap.shape[0]):
            for byte in range(bitmap.shape[1]):
                bits, pixels = bitmap[row, byte], &image[row, 8 * byte]
                if bits == 255:
                    differences = 0
                    for i in range(8):
                        differences |= pixels[i] ^ pixels[0]
                    if not differences:
                        counts[pixels[0]] += 8
                        continue
                while bits:
                    counts[pixels[lowest_bit(bits)]] += 1
                    bits &= bits - 1
    return result
