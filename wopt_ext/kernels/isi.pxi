# Incremental splitting of intervals, and finding the interval that holds a pattern.
#
# An interval is the patterns that equal `value` at the bits of `fixed`. At first, one that fixes
# nothing owns every positive pattern. Each negative in turn dissolves the intervals that hold it.
# Their positives go to other intervals that hold them. For the rest, a greedy cover is chosen among
# the dissolved interval's halves that exclude the negative: each fixes one more bit.

cdef enum:
    INTERVAL_BLOCK = 32

cdef struct IntervalList:
    uint64_t* fixed  # [word, interval], with `room` intervals to a word
    uint64_t* value
    Py_ssize_t width, room, count


cdef inline Py_ssize_t first_holder(const IntervalList* intervals, const uint64_t* pattern) noexcept nogil:
    """-1 if there is none. `room` is a multiple of the block, so that whole blocks can be read."""
    cdef uint64_t clash[INTERVAL_BLOCK]
    cdef uint64_t held
    cdef Py_ssize_t start = 0, at, w, i
    while start < intervals.count:
        for i in range(INTERVAL_BLOCK):
            clash[i] = (pattern[0] ^ intervals.value[start + i]) & intervals.fixed[start + i]
        for w in range(1, intervals.width):
            at = w * intervals.room + start
            for i in range(INTERVAL_BLOCK):
                clash[i] |= (pattern[w] ^ intervals.value[at + i]) & intervals.fixed[at + i]
        held = 0
        for i in range(INTERVAL_BLOCK):
            held |= (clash[i] - 1) & ~clash[i]  # the top bit is set only for zero, and this vectorises
        if held >> 63:
            for i in range(min(<Py_ssize_t>INTERVAL_BLOCK, intervals.count - start)):
                if not clash[i]:
                    return start + i
        start += INTERVAL_BLOCK
    return -1


def first_holders(const uint64_t[:, ::1] patterns, fixed, value, checkpoint):
    """For each of `patterns` [row, word], the first of the intervals [interval, word] to hold it, or -1."""
    cdef Py_ssize_t i, count = len(fixed), room = (count // INTERVAL_BLOCK + 1) * INTERVAL_BLOCK, work = 0
    planes_array, result = np.zeros((2, patterns.shape[1], room), np.uint64), np.empty(len(patterns), np.int32)
    planes_array[:, :, :count] = fixed.T, value.T
    cdef uint64_t[:, :, ::1] planes = planes_array
    cdef int32_t[::1] out = result
    cdef IntervalList intervals = IntervalList(&planes[0, 0, 0], &planes[1, 0, 0], patterns.shape[1], room, count)
    with nogil:
        for i in range(patterns.shape[0]):
            out[i] = first_holder(&intervals, &patterns[i, 0])
            work += room * intervals.width
            if work > 50_000_000:
                work = 0
                with gil:
                    checkpoint()
    return result


@cython.final
cdef class IntervalSplitter:
    cdef IntervalList intervals
    cdef const uint64_t[:, ::1] positives
    cdef int32_t[::1] first_owned, next_owned  # a linked list of positives for each interval
    cdef int32_t[::1] orphans, differences
    cdef uint64_t[::1] dissolved
    cdef Py_ssize_t work

    cdef inline void give(self, Py_ssize_t interval, int32_t positive) noexcept nogil:
        self.next_owned[positive] = self.first_owned[interval]
        self.first_owned[interval] = positive

    cdef inline Py_ssize_t dissolve(self, Py_ssize_t interval) noexcept nogil:
        """Remove an interval, and return how many of its positives no other holds."""
        cdef IntervalList* intervals = &self.intervals
        cdef int32_t positive, following = self.first_owned[interval]
        cdef Py_ssize_t w, at, holder, orphans = 0
        intervals.count -= 1
        self.first_owned[interval] = self.first_owned[intervals.count]
        for w in range(intervals.width):
            at = w * intervals.room
            self.dissolved[w] = intervals.fixed[at + interval]
            intervals.fixed[at + interval] = intervals.fixed[at + intervals.count]
            intervals.value[at + interval] = intervals.value[at + intervals.count]
        while following >= 0:
            positive, following = following, self.next_owned[following]
            holder = first_holder(intervals, &self.positives[positive, 0])
            self.work += (intervals.count + 1024) * intervals.width
            if holder >= 0:
                self.give(holder, positive)
            else:
                self.orphans[orphans] = positive
                orphans += 1
        return orphans

    cdef inline Py_ssize_t add_half(self, const uint64_t* negative, Py_ssize_t orphans) noexcept nogil:
        """Add the half that holds the most orphans, and return how many are left."""
        cdef IntervalList* intervals = &self.intervals
        cdef Py_ssize_t i, w, bit = 0, left = 0, added = intervals.count
        cdef uint64_t differing, chosen
        memset(&self.differences[0], 0, 4 * 64 * intervals.width)
        for i in range(orphans):
            for w in range(intervals.width):
                differing = self.positives[self.orphans[i], w] ^ negative[w]
                while differing:
                    self.differences[64 * w + lowest_bit(differing)] += 1
                    differing &= differing - 1
        for i in range(64 * intervals.width):
            if self.differences[i] > self.differences[bit]:
                bit = i
        for w in range(intervals.width):
            chosen = <uint64_t>(w == bit >> 6) << (bit & 63)
            intervals.fixed[w * intervals.room + added] = self.dissolved[w] | chosen
            intervals.value[w * intervals.room + added] = negative[w] & self.dissolved[w] | ~negative[w] & chosen
        self.first_owned[added] = -1
        intervals.count += 1
        for i in range(orphans):
            if (self.positives[self.orphans[i], bit >> 6] ^ negative[bit >> 6]) >> (bit & 63) & 1:
                self.give(added, self.orphans[i])
            else:
                self.orphans[left] = self.orphans[i]
                left += 1
        return left


def split_intervals(const uint64_t[:, ::1] positives, const uint64_t[:, ::1] negatives, checkpoint):
    """The (fixed, value), each [interval, word], of intervals that hold every positive and no negative.

    Patterns are [row, word], and none may be of both kinds. `checkpoint` is called now and then.
    """
    cdef IntervalSplitter s = IntervalSplitter()
    cdef Py_ssize_t i, holder, orphans, count = positives.shape[0], width = positives.shape[1]
    cdef Py_ssize_t room = (count // INTERVAL_BLOCK + 1) * INTERVAL_BLOCK  # each interval owns a positive
    planes_array = np.zeros((2, width, room), np.uint64)
    cdef uint64_t[:, :, ::1] planes = planes_array
    s.intervals = IntervalList(&planes[0, 0, 0], &planes[1, 0, 0], width, room, min(count, 1))
    s.positives, s.dissolved, s.differences = positives, np.empty(width, np.uint64), np.empty(64 * width, np.int32)
    s.first_owned, s.next_owned, s.orphans = np.full((3, room), -1, np.int32)
    with nogil:
        for i in range(count):
            s.give(0, i)
        for i in range(negatives.shape[0]):
            while True:
                s.work += (s.intervals.count + 1) * width
                if s.work > 50_000_000:
                    s.work = 0
                    with gil:
                        checkpoint()
                holder = first_holder(&s.intervals, &negatives[i, 0])
                if holder < 0:
                    break
                orphans = s.dissolve(holder)
                while orphans:
                    orphans = s.add_half(&negatives[i, 0], orphans)
    return tuple(planes_array[:, :, :s.intervals.count].transpose(0, 2, 1).copy())
