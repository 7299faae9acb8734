# Grouping equal rows. Groups are numbered in order of first appearance.


cdef inline uint64_t hash_row(const uint64_t* row, Py_ssize_t stride, Py_ssize_t width) noexcept nogil:
    cdef uint64_t mixed = 0
    cdef Py_ssize_t w
    for w in range(width):
        mixed = (mixed ^ mixed >> 29 ^ row[w * stride]) * 0x9E3779B97F4A7C15ULL
    return mixed


def distinct_rows(const uint64_t[:, ::1] words):
    """Group the rows words[:, i]; return each row's group and each group's first row.

    The hash table doubles as it fills, so that a few patterns among many rows stay in the cache.
    """
    cdef Py_ssize_t width = words.shape[0], n = words.shape[1], i = 0, found = 0, w, slot, group
    groups_array, first_array = np.empty(n, np.int32), np.empty(n, np.int32)
    cdef int32_t[::1] groups = groups_array, first = first_array, table
    cdef uint64_t[:, ::1] keys = np.empty((n, width), np.uint64)
    cdef int bits = 10
    cdef Py_ssize_t last
    cdef uint64_t difference
    while i < n:
        bits += 2
        table, last = np.full(<Py_ssize_t>1 << bits, -1, np.int32), (<Py_ssize_t>1 << bits) - 1
        with nogil:
            for group in range(found):
                slot = hash_row(&keys[group, 0], 1, width) >> (64 - bits)
                while table[slot] >= 0:
                    slot = (slot + 1) & last
                table[slot] = group
            while i < n and 3 * found < last:
                slot = hash_row(&words[0, i], n, width) >> (64 - bits)
                while True:
                    group = table[slot]
                    if group < 0:
                        group = table[slot] = found
                        first[found] = i
                        for w in range(width):
                            keys[found, w] = words[w, i]
                        found += 1
                        break
                    difference = 0
                    for w in range(width):
                        difference |= keys[group, w] ^ words[w, i]
                    if not difference:
                        break
                    slot = (slot + 1) & last
                groups[i] = group
                i += 1
    return groups_array, first_array[:found].copy()


def split_groups(const int32_t[::1] groups, const int32_t[::1] first, const int64_t[::1] sizes,
                 const uint8_t[::1] column, const int64_t[::1] weights):
    """Split groups until each is constant in `column`; return the new (groups, first, sizes).

    A size is the sum of the rows' `weights`, which may be None.
    A group keeps the rows that agree with its first one. Its offshoots hang from it in a list.
    """
    cdef Py_ssize_t n = groups.shape[0], found = first.shape[0], i, old, group, weight
    cdef Py_ssize_t most = min(n, 256 * found)
    arrays = np.empty(n, np.int32), np.empty(most, np.int32), np.empty(most, np.int64)
    cdef int32_t[::1] new_groups = arrays[0], new_first = arrays[1], offshoot = np.empty(most, np.int32)
    cdef int64_t[::1] new_sizes = arrays[2]
    cdef uint8_t[::1] code = np.empty(most, np.uint8)
    with nogil:
        for group in range(found):
            new_first[group], new_sizes[group] = first[group], sizes[group]
            code[group], offshoot[group] = column[first[group]], -1
        for i in range(n):
            old = group = groups[i]
            if code[group] != column[i]:
                while code[group] != column[i]:
                    if offshoot[group] < 0:
                        offshoot[group], offshoot[found] = found, -1
                        code[found], new_first[found], new_sizes[found] = column[i], i, 0
                        found += 1
                    group = offshoot[group]
                weight = 1 if weights is None else weights[i]
                new_sizes[old] -= weight
                new_sizes[group] += weight
            new_groups[i] = group
    return arrays[0], arrays[1][:found].copy(), arrays[2][:found].copy()
