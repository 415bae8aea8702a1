#include "codec/deflate.h"

#include <libdeflate.h>

#include "base/error.h"

#define COMPRESSION_LEVEL 6
/* Two bits can stand for a match of 258 bytes. */
#define BEST_RATIO 1032

uint32_t htch__crc32(uint32_t crc, const void *bytes, size_t size) {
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

htch_status htch__deflate(const void *in, size_t in_size, void *out, size_t capacity,
                          size_t *out_size) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (compressor == NULL) {
        return htch__no_memory();
    }
    *out_size = libdeflate_deflate_compress(compressor, in, in_size, out, capacity);
    libdeflate_free_compressor(compressor);
    return HTCH_OK;
}
