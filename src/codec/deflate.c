#include "codec/deflate.h"

#include <libdeflate.h>
#include <string.h>

#include "base/error.h"

/* Two bits can stand for a match of 258 bytes. */
#define BEST_RATIO 1032

/* The CRC is a large part of the cost of reading a stored entry. Before 1.20, which Linux systems
 * still ship, libdeflate does not use the 256-bit multiplier that halves it. */
#if LIBDEFLATE_VERSION_MAJOR == 1 && LIBDEFLATE_VERSION_MINOR < 20 && defined(__x86_64__) &&       \
    defined(__GNUC__) && defined(__ELF__)
#define FOLDS_CRC
#include <immintrin.h>

#define FOLD_LANES 4
#define FOLD_SIZE (FOLD_LANES * sizeof(__m256i))
#define SMALLEST_FOLDED (8 * FOLD_SIZE)
/* These powers of x, modulo the CRC's polynomial, move the two halves of 128 bits 1,024 bits on. */
#define X_TO_THE_1055 0x33FFF533
#define X_TO_THE_991 0x910EEEC1

/* Folds each block into the next, which keeps the CRC, and leaves the last one to libdeflate. */
__attribute__((target("avx2,vpclmulqdq"))) static uint32_t
fold_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
    const __m256i powers =
        _mm256_set_epi64x(X_TO_THE_991, X_TO_THE_1055, X_TO_THE_991, X_TO_THE_1055);
    __m256i lanes[FOLD_LANES];
    memcpy(lanes, bytes, FOLD_SIZE);
    lanes[0] = _mm256_xor_si256(lanes[0], _mm256_set_epi64x(0, 0, 0, ~crc));
    size_t done = FOLD_SIZE;
    for (; size - done >= FOLD_SIZE; done += FOLD_SIZE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < FOLD_LANES; i++) {
            const __m256i next = _mm256_loadu_si256((const void *)(bytes + done + i * sizeof next));
            const __m256i low = _mm256_clmulepi64_epi128(lanes[i], powers, 0x00);
            const __m256i high = _mm256_clmulepi64_epi128(lanes[i], powers, 0x11);
            lanes[i] = _mm256_xor_si256(_mm256_xor_si256(low, high), next);
        }
    }
    const uint32_t folded = libdeflate_crc32(UINT32_MAX, lanes, FOLD_SIZE);
    return libdeflate_crc32(folded, bytes + done, size - done);
}
#endif

uint32_t htch__crc32(uint32_t crc, const void *bytes, size_t size) {
#if defined(FOLDS_CRC)
    if (size >= SMALLEST_FOLDED && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("vpclmulqdq")) {
        return fold_crc(crc, bytes, size);
    }
#endif
    /* libdeflate takes NULL to mean "start again". */
    return size == 0 ? crc : libdeflate_crc32(crc, bytes, size);
}

htch_status htch__inflate_up_to(const void *in, size_t in_size, void *out, size_t capacity,
                                size_t *out_size) {
    /* One small malloc, far cheaper than the tables of any stream: not worth keeping per thread. */
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (decompressor == NULL) {
        return htch__no_memory();
    }
    const enum libdeflate_result result =
        libdeflate_deflate_decompress(decompressor, in, in_size, out, capacity, out_size);
    libdeflate_free_decompressor(decompressor);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
        return FAILURE(HTCH_TOO_LARGE, "the compressed data holds more than the %zu bytes expected",
                       capacity);
    }
    if (result != LIBDEFLATE_SUCCESS) {
        return FAILURE(HTCH_BAD_DATA, "the compressed data is damaged or cut short");
    }
    return HTCH_OK;
}

htch_status htch__inflate(const void *in, size_t in_size, void *out, size_t out_size) {
    size_t actual = 0;
    const htch_status status = htch__inflate_up_to(in, in_size, out, out_size, &actual);
    if (status == HTCH_OK && actual != out_size) {
        return FAILURE(HTCH_BAD_DATA, "the compressed data holds %zu bytes, not the %zu expected",
                       actual, out_size);
    }
    return status == HTCH_TOO_LARGE ? HTCH_BAD_DATA : status;
}

uint64_t htch__inflate_bound(uint64_t in_size) {
    return in_size > UINT64_MAX / BEST_RATIO ? UINT64_MAX : in_size * BEST_RATIO;
}
