/* Vector primitives over rows of 64 bits. Each has a portable form, and all forms agree. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#endif

#if defined(_MSC_VER)
#include <intrin.h>
static inline int lowest_bit(uint64_t word) { unsigned long bit; _BitScanForward64(&bit, word); return bit; }
#else
static inline int lowest_bit(uint64_t word) { return __builtin_ctzll(word); }
#endif

static inline uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    return word;
}

/* Four sums of so many floats stay in the registers. */
#if defined(__AVX2__) && !defined(__AVX512BW__)
#define MIXED_ROWS 24
#else
#define MIXED_ROWS 64
#endif

/* eight[k] |= (word >> k & mask) << place, which takes as long as EIGHT_SHIFTS_COST scalar steps. */
#if defined(__AVX2__)
#define EIGHT_SHIFTS_COST 2
static inline void or_eight_shifts(uint64_t *eight, uint64_t word, uint64_t mask, int place) {
    for (int k = 0; k < 8; k += 4) {
        __m256i bits = _mm256_srlv_epi64(_mm256_set1_epi64x(word), _mm256_setr_epi64x(k, k + 1, k + 2, k + 3));
        bits = _mm256_sllv_epi64(_mm256_and_si256(bits, _mm256_set1_epi64x(mask)), _mm256_set1_epi64x(place));
        __m256i *four = (__m256i *)(eight + k);
        _mm256_storeu_si256(four, _mm256_or_si256(_mm256_loadu_si256(four), bits));
    }
}
#else
#define EIGHT_SHIFTS_COST 6
static inline void or_eight_shifts(uint64_t *eight, uint64_t word, uint64_t mask, int place) {
    for (int k = 0; k < 8; k++) eight[k] |= (word >> k & mask) << place;
}
#endif

/* lanes[b] = how many of at most 255 rows have bit b set. */
static inline void count_few(const uint64_t *rows, ptrdiff_t n, uint8_t *lanes) {
#if defined(__AVX512BW__)
    __m512i even = _mm512_setzero_si512(), odd = even, one = _mm512_set1_epi8(1);
    ptrdiff_t i = 0;
    for (; i + 1 < n; i += 2) {
        even = _mm512_mask_add_epi8(even, rows[i], even, one);
        odd = _mm512_mask_add_epi8(odd, rows[i + 1], odd, one);
    }
    if (i < n) even = _mm512_mask_add_epi8(even, rows[i], even, one);
    _mm512_storeu_si512(lanes, _mm512_add_epi8(even, odd));
#else
    /* Byte j of sums[s] counts bit 8 j + s. */
    uint64_t sums[8] = {0};
    for (ptrdiff_t i = 0; i < n; i++)
        for (int s = 0; s < 8; s++) sums[s] += (rows[i] >> s) & 0x0101010101010101;
    for (int j = 0; j < 8; j++)
        for (int s = 0; s < 8; s++) lanes[8 * j + s] = ((const uint8_t *)sums)[8 * s + j];
#endif
}

/* counts[b] = how many rows have bit b set. */
static inline void count_bits(const uint64_t *rows, ptrdiff_t n, int32_t *counts) {
    uint8_t lanes[64];
    int32_t sums[64] = {0};
    for (ptrdiff_t i = 0; i < n; i += 248) {
        count_few(rows + i, n - i < 248 ? n - i : 248, lanes);
        for (int b = 0; b < 64; b++) sums[b] += lanes[b];
    }
    memcpy(counts, sums, sizeof sums);
}

/* counts[b] = the total weight of the rows that have bit b set. */
static inline void weigh_bits(const uint64_t *rows, const uint64_t *weights, ptrdiff_t n, int32_t *counts) {
#if defined(__AVX512BW__)
    __m512i sums[4] = {0};
    for (ptrdiff_t i = 0; i < n; i++) {
        __m512i weight = _mm512_set1_epi32((int32_t)weights[i]);
        for (int q = 0; q < 4; q++)
            sums[q] = _mm512_mask_add_epi32(sums[q], (__mmask16)(rows[i] >> 16 * q), sums[q], weight);
    }
#elif defined(__AVX2__)
    __m256i sums[8] = {0}, bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    for (ptrdiff_t i = 0; i < n; i++) {
        __m256i weight = _mm256_set1_epi32((int32_t)weights[i]);
        for (int q = 0; q < 8; q++) {
            __m256i set = _mm256_and_si256(_mm256_set1_epi8(((const char *)(rows + i))[q]), bits);
            sums[q] = _mm256_add_epi32(sums[q], _mm256_sign_epi32(weight, set));
        }
    }
#else
    int32_t sums[64] = {0};
    for (ptrdiff_t i = 0; i < n; i++)
        for (uint64_t row = rows[i]; row; row &= row - 1) sums[lowest_bit(row)] += (int32_t)weights[i];
#endif
    memcpy(counts, sums, sizeof sums);
}

#if defined(__AVX2__) && !defined(__AVX512BW__)
/* For each 4-bit mask, the 32-bit lanes that put a vector's unset words before its set ones. */
#define W(a, b, c, d) {2 * a, 2 * a + 1, 2 * b, 2 * b + 1, 2 * c, 2 * c + 1, 2 * d, 2 * d + 1}
static const int32_t UNSET_FIRST[16][8] = {
    W(0, 1, 2, 3), W(1, 2, 3, 0), W(0, 2, 3, 1), W(2, 3, 0, 1), W(0, 1, 3, 2), W(1, 3, 0, 2),
    W(0, 3, 1, 2), W(3, 0, 1, 2), W(0, 1, 2, 3), W(1, 2, 0, 3), W(0, 2, 1, 3), W(2, 0, 1, 3),
    W(0, 1, 2, 3), W(1, 0, 2, 3), W(0, 1, 2, 3), W(0, 1, 2, 3)};
#undef W
#endif

/* Copy the rows whose key lacks `bit` to the front of `out`, and the rest to its back, and return
   how many went to the front. The order within each part depends on the keys alone. */
static inline ptrdiff_t partition(const uint64_t *rows, const uint64_t *keys, int bit, ptrdiff_t n, uint64_t *out) {
    ptrdiff_t i = 0, front = 0, back = n;
#if defined(__AVX512BW__)
    __m512i probe = _mm512_set1_epi64((int64_t)((uint64_t)1 << bit));
    for (; i + 8 <= n; i += 8) {
        __m512i row = _mm512_loadu_si512(rows + i);
        __mmask8 set = _mm512_test_epi64_mask(_mm512_loadu_si512(keys + i), probe);
        int ones = __builtin_popcount(set);
        _mm512_storeu_si512(out + front, _mm512_maskz_compress_epi64(~set, row));
        front += 8 - ones, back -= ones;
        _mm512_mask_storeu_epi64(out + back, (1 << ones) - 1, _mm512_maskz_compress_epi64(set, row));
    }
    __mmask8 live = (1 << (n - i)) - 1;
    __m512i row = _mm512_maskz_loadu_epi64(live, rows + i);
    __mmask8 set = _mm512_test_epi64_mask(_mm512_maskz_loadu_epi64(live, keys + i), probe);
    __m512i unset_rows = _mm512_maskz_compress_epi64(~set, row), set_rows = _mm512_maskz_compress_epi64(set, row);
    int zeros = __builtin_popcount(live & ~set);
    _mm512_mask_storeu_epi64(out + front, live, _mm512_mask_expand_epi64(unset_rows, 0xFF << zeros, set_rows));
    return front + zeros;
#else
#if defined(__AVX2__)
    for (; i + 8 <= n; i += 4) {
        __m256i key = _mm256_sll_epi64(_mm256_loadu_si256((const __m256i *)(keys + i)), _mm_cvtsi32_si128(63 - bit));
        int set = _mm256_movemask_pd(_mm256_castsi256_pd(key)), ones = __builtin_popcount(set);
        __m256i sorted = _mm256_permutevar8x32_epi32(
            _mm256_loadu_si256((const __m256i *)(rows + i)), _mm256_loadu_si256((const __m256i *)UNSET_FIRST[set]));
        _mm256_storeu_si256((__m256i *)(out + front), sorted);
        _mm256_storeu_si256((__m256i *)(out + back - 4), sorted);
        front += 4 - ones, back -= ones;
    }
#endif
    for (; i < n; i++) {
        ptrdiff_t set = (keys[i] >> bit) & 1;
        out[front] = out[back - 1] = rows[i];
        front += 1 - set, back -= set;
    }
    return front;
#endif
}

/* A lane has one bit for each of 512 rows. */
#define LANE_WORDS 8

/* Divide a lane by a column. Bit 0 of the result says that `unset` has rows, and bit 1 that `set` has. */
static inline int split_lane(const uint64_t *lane, const uint64_t *column, uint64_t *unset, uint64_t *set) {
#if defined(__AVX512BW__)
    __m512i rows = _mm512_loadu_si512(lane), bits = _mm512_loadu_si512(column);
    __m512i without = _mm512_andnot_si512(bits, rows), with = _mm512_and_si512(bits, rows);
    _mm512_storeu_si512(unset, without);
    _mm512_storeu_si512(set, with);
    return (_mm512_test_epi64_mask(without, without) != 0) | (_mm512_test_epi64_mask(with, with) != 0) << 1;
#else
    uint64_t any_unset = 0, any_set = 0, rows[LANE_WORDS], bits[LANE_WORDS];
    memcpy(rows, lane, sizeof rows);
    memcpy(bits, column, sizeof bits);
    for (int w = 0; w < LANE_WORDS; w++) any_unset |= unset[w] = rows[w] & ~bits[w];
    for (int w = 0; w < LANE_WORDS; w++) any_set |= set[w] = rows[w] & bits[w];
    return (any_unset != 0) | (any_set != 0) << 1;
#endif
}
