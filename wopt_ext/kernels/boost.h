/* Bit-sliced primitives for boosted trees. Each has a portable form, and all forms agree.

   A slice is 512 bits, one for each of 512 pixels or tests. Where a slice is spread into an array,
   bit s of its byte j lands at 64 s + j: that order costs a few shifts on any processor. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#endif

#if defined(__AVX512BW__)
#define LANE 64
#elif defined(__AVX2__)
#define LANE 32
#else
#define LANE 16
#endif

#if defined(__GNUC__)
typedef uint64_t lane __attribute__((vector_size(LANE), aligned(1), may_alias));
#define INLINE static inline __attribute__((always_inline))
#define prefetch __builtin_prefetch
#else
typedef uint64_t lane;
#define INLINE static __forceinline
#define prefetch(address)
#endif
#define LANE_AT(bytes) (*(lane *)(bytes))

INLINE void swap_bits(lane *low, lane *high, int shift, uint64_t mask) {
    lane moved = ((*low >> shift) ^ *high) & mask;
    *high ^= moved, *low ^= moved << shift;
}

/* Bit p of out[64 s + j] = bit s of byte j of planes[p], for eight planes. */
INLINE void spread(lane *planes, uint8_t *out) {
    for (int p = 0; p < 4; p++) swap_bits(planes + p, planes + p + 4, 4, 0x0F0F0F0F0F0F0F0F);
    for (int p = 0; p < 4; p++)
        swap_bits(planes + p + (p & 2), planes + p + (p & 2) + 2, 2, 0x3333333333333333);
    for (int p = 0; p < 4; p++) swap_bits(planes + 2 * p, planes + 2 * p + 1, 1, 0x5555555555555555);
    for (int s = 0; s < 8; s++) LANE_AT(out + 64 * s) = planes[s];
}

/* pick_d: for each pixel, the answer of whichever of 2^d nodes its earlier answers lead to. */
#define PICK_ARGUMENTS const uint8_t *answers, ptrdiff_t stride, const uint16_t *nodes, const lane *path
INLINE lane pick_0(PICK_ARGUMENTS) { return LANE_AT(answers + stride * *nodes); }
#define PICK(d, below)                                                      \
    INLINE lane pick_##d(PICK_ARGUMENTS) {                                  \
        lane no = pick_##below(answers, stride, nodes, path - 1);           \
        lane yes = pick_##below(answers, stride, nodes + (1 << below), path - 1); \
        return no ^ ((no ^ yes) & *path);                                   \
    }
PICK(1, 0) PICK(2, 1) PICK(3, 2) PICK(4, 3) PICK(5, 4) PICK(6, 5) PICK(7, 6)

INLINE void find_leaves_at(
    const uint8_t *answers, ptrdiff_t stride, const uint16_t *nodes, int depth, uint8_t *leaves) {
    for (size_t at = 0; at < 64; at += sizeof(lane)) {
        lane planes[8] = {0}, *path = planes + depth - 1;
#define LEVEL(d) if (d < depth) path[-d] = pick_##d(answers + at, stride, nodes + (1 << d), path);
        LEVEL(0) LEVEL(1) LEVEL(2) LEVEL(3) LEVEL(4) LEVEL(5) LEVEL(6) LEVEL(7)
        spread(planes, leaves + at);
    }
}

/* The leaf that each of 512 pixels reaches, spread. The slice at answers + stride t answers test t.
   Node i asks test nodes[i] and has children 2 i and 2 i + 1; the root is node 1. Depth is 6, 7 or 8. */
INLINE void find_leaves(
    const uint8_t *answers, ptrdiff_t stride, const uint16_t *nodes, int depth, uint8_t *leaves) {
    if (depth == 6) find_leaves_at(answers, stride, nodes, 6, leaves);
    else if (depth == 7) find_leaves_at(answers, stride, nodes, 7, leaves);
    else find_leaves_at(answers, stride, nodes, 8, leaves);
}

INLINE void add_leaves_at(const uint8_t *leaves, const int8_t *values, int count, int16_t *sums) {
#if defined(__AVX512BW__)
    __m512i tables[8];
    for (int t = 0; t < count / 32; t++)
        tables[t] = _mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i *)values + t));
    for (int i = 0; i < 512; i += 32) {
        __m512i leaf = _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)(leaves + i)));
        __m512i value = _mm512_permutex2var_epi16(tables[0], leaf, tables[1]);
        for (int t = 2; t < count / 32; t += 2)
            value = _mm512_mask_mov_epi16(value, _mm512_cmpge_epu16_mask(leaf, _mm512_set1_epi16(32 * t)),
                                          _mm512_permutex2var_epi16(tables[t], leaf, tables[t + 1]));
        _mm512_storeu_si512(sums + i, _mm512_add_epi16(_mm512_loadu_si512(sums + i), value));
    }
#elif defined(__AVX2__)
    __m256i tables[16];
    for (int t = 0; t < count / 16; t++)
        tables[t] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)values + t));
    for (int i = 0; i < 512; i += 32) {
        __m256i leaf = _mm256_loadu_si256((const __m256i *)(leaves + i)), found[16];
        for (int t = 0; t < count / 16; t++)
            found[t] = _mm256_shuffle_epi8(tables[t], leaf & _mm256_set1_epi8(15));
        for (int left = count / 32, shift = 3; left; left /= 2, shift--)
            for (int t = 0; t < left; t++)
                found[t] = _mm256_blendv_epi8(found[2 * t], found[2 * t + 1], _mm256_slli_epi16(leaf, shift));
        __m128i halves[2] = {_mm256_castsi256_si128(found[0]), _mm256_extracti128_si256(found[0], 1)};
        for (int h = 0; h < 2; h++) {
            __m256i *sum = (__m256i *)(sums + i) + h, value = _mm256_cvtepi8_epi16(halves[h]);
            _mm256_storeu_si256(sum, _mm256_add_epi16(_mm256_loadu_si256(sum), value));
        }
    }
#else
    for (int i = 0; i < 512; i++) sums[i] += values[leaves[i]];
#endif
}

/* sums[i] += values[leaves[i]], for 512 pixels. */
INLINE void add_leaves(const uint8_t *leaves, const int8_t *values, int depth, int16_t *sums) {
    if (depth == 6) add_leaves_at(leaves, values, 64, sums);
    else if (depth == 7) add_leaves_at(leaves, values, 128, sums);
    else add_leaves_at(leaves, values, 256, sums);
}

/* The slice that, when spread, says whether each of 512 values exceeds the threshold. */
INLINE void slice_above(const uint8_t *values, uint8_t threshold, uint8_t *slice) {
#if defined(__AVX512BW__)
    __m512i bits = _mm512_setzero_si512(), limit = _mm512_set1_epi8(threshold);
    for (int s = 0; s < 8; s++) {
        __mmask64 above = _mm512_cmplt_epu8_mask(limit, _mm512_loadu_si512(values + 64 * s));
        bits = _mm512_mask_add_epi8(bits, above, bits, _mm512_set1_epi8(1 << s));
    }
    _mm512_storeu_si512(slice, bits);
#elif defined(__GNUC__)
    typedef uint8_t bytes __attribute__((vector_size(LANE)));
    for (int at = 0; at < 64; at += LANE) {
        bytes bits = {0};
        for (int s = 7; s >= 0; s--)
            bits = bits + bits - (bytes)((bytes)LANE_AT(values + 64 * s + at) <= threshold);
        LANE_AT(slice + at) = ~(lane)bits;
    }
#else
    memset(slice, 0, 64);
    for (int i = 0; i < 512; i++) slice[i & 63] |= (values[i] > threshold) << (i >> 6);
#endif
}

/* Add two more bits to each bit of `sum`, and return the carries. */
INLINE lane carry(lane *sum, lane a, lane b) {
    lane odd = *sum ^ a, carries = (*sum & a) | (odd & b);
    *sum = odd ^ b;
    return carries;
}

/* counts = how many of the n < 65536 chosen slices have each bit set, spread.
   The 512 counters are held as 16 bit planes, so a slice costs about one full adder (Harley and Seal). */
static inline void count_slices(
    const uint8_t *slices, ptrdiff_t stride, const int32_t *chosen, ptrdiff_t n, uint16_t *counts) {
    uint8_t low[512], high[512];
    for (size_t at = 0; at < 64; at += sizeof(lane)) {
        lane planes[16] = {0}, zero = {0};
#define ADD_2(i) carry(planes, SLICE(i), SLICE(i + 1))
#define ADD_4(i) (a = ADD_2(i), b = ADD_2(i + 2), carry(planes + 1, a, b))
#define ADD_8(i) (c = ADD_4(i), d = ADD_4(i + 4), carry(planes + 2, c, d))
#define SLICE(i) (i < n ? LANE_AT(slices + stride * chosen[i] + at) : zero)
        for (ptrdiff_t i = 0; i < n; i += 16) {
            lane a, b, c, d, first = ADD_8(i), second = ADD_8(i + 8);
            lane carries = carry(planes + 3, first, second);
            for (int p = 4; p < 16; p++) carries = carry(planes + p, carries, zero);
        }
        spread(planes, low + at), spread(planes + 8, high + at);
    }
    for (int i = 0; i < 512; i++) counts[i] = low[i] | high[i] << 8;
}

/* Transpose eight 64 x 64 bit matrices at once; word m of slice r is row r of matrix m. */
static inline void transpose_slices(uint64_t *slices) {
    uint64_t mask = 0xFFFFFFFF;
    for (int shift = 32; shift; shift /= 2, mask ^= mask << shift)
        for (int r = 0; r < 64; r = (r + shift + 1) & ~shift)
            for (size_t m = 0; m < 8; m += sizeof(lane) / 8)
                swap_bits((lane *)(slices + 8 * r + m), (lane *)(slices + 8 * (r + shift) + m), shift, mask);
}

INLINE int32_t float_bits(float value) { int32_t bits; memcpy(&bits, &value, 4); return bits; }
INLINE float bits_float(int32_t bits) { float value; memcpy(&value, &bits, 4); return value; }

/* e^-|x|, to five digits. Unlike the C library's, it vectorises and is the same everywhere. */
INLINE float decay(float x) {
    int32_t size = float_bits(x) & INT32_MAX, largest = float_bits(60.f);
    float power = bits_float(size < largest ? size : largest) * -1.44269504f;
    int32_t whole = (int32_t)(power - .5f);
    float f = power - whole, scale = bits_float((whole + 127) << 23);
    float tail = .05550411f + f * (.00967077f + f * .00133336f);
    return scale * (1.f + f * (.69314718f + f * (.24022212f + f * tail)));
}
