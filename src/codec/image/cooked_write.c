/* Only packing cooks, so a game that is linked statically leaves this file out. */
#include "base/memory.h"
#include "codec/image/cooked.h"
#include "codec/image/image_job.h"

#if defined(HATCHERY_HAS_LZ4)

#include <lz4hc.h>

/* Higher levels take much longer to pack, for a few percent. */
#define COMPRESSION_LEVEL 6

htch_status htch__image_cook(byte_buffer *out, const uint8_t *pixels, int width, int height) {
    const uint64_t unpacked = (uint64_t)width * (uint64_t)height * PIXEL_SIZE;
    if (unpacked > LZ4_MAX_INPUT_SIZE) {
        return FAILURE(HTCH_TOO_LARGE, "%d x %d is too large to cook", width, height);
    }
    const int capacity = LZ4_compressBound((int)unpacked);
    const size_t state_size = (size_t)LZ4_sizeofStateHC();
    void *state = htch__alloc(out->allocator, state_size);
    const size_t start = out->size;
    uint8_t *file =
        state != NULL ? htch__buffer_extend(out, COOKED_HEADER_SIZE + (size_t)capacity) : NULL;
    if (file == NULL) {
        htch__free(out->allocator, state, state_size);
        return htch__no_memory();
    }
    const int packed =
        LZ4_compress_HC_extStateHC(state, (const char *)pixels, (char *)file + COOKED_HEADER_SIZE,
                                   (int)unpacked, capacity, COMPRESSION_LEVEL);
    htch__free(out->allocator, state, state_size);

    const size_t size = COOKED_HEADER_SIZE + (size_t)packed;
    memcpy(file, COOKED_MAGIC, sizeof COOKED_MAGIC - 1);
    htch__write_le32(file + COOKED_VERSION_AT, COOKED_VERSION);
    htch__write_le32(file + COOKED_WIDTH_AT, (uint32_t)width);
    htch__write_le32(file + COOKED_HEIGHT_AT, (uint32_t)height);
    htch__write_le32(file + COOKED_PACKED_SIZE_AT, (uint32_t)packed);
    htch__write_le32(file + COOKED_CRC_AT, htch__cooked_checksum(file, size));
    file[size] = 0;
    out->size = start + size;
    return HTCH_OK;
}

#else

htch_status htch__image_cook(byte_buffer *out, const uint8_t *pixels, int width, int height) {
    (void)out;
    (void)pixels;
    (void)width;
    (void)height;
    return FAILURE(HTCH_UNSUPPORTED, COOKED_NEEDS_LZ4);
}

#endif
