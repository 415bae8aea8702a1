#include "codec/image/cooked.h"

#include "base/memory.h"
#include "codec/deflate.h"
#include "codec/image/image_job.h"

#if defined(HATCHERY_HAS_LZ4)

#include <lz4.h>
#include <lz4hc.h>

/* Higher levels take much longer to pack, for a few percent. */
#define COMPRESSION_LEVEL 6
#define BEST_RATIO 255

static uint32_t checksum(const uint8_t *file, size_t size) {
    return htch__crc32(0, file + COOKED_WIDTH_AT, size - COOKED_WIDTH_AT);
}

static htch_status unpack(image_job *job) {
    const size_t packed = job->size - COOKED_HEADER_SIZE;
    const size_t unpacked = htch__image_bytes(job);
    if (checksum(job->bytes, job->size) != htch__read_le32(job->bytes + COOKED_CRC_AT)) {
        return htch__image_damaged(job, "its CRC is wrong");
    }
    if (unpacked / BEST_RATIO > packed || unpacked > LZ4_MAX_INPUT_SIZE || packed > INT32_MAX) {
        return htch__image_damaged(job, "its data cannot hold an image of its size");
    }
    const htch_status status = htch__image_allocate(job, 0);
    if (status != HTCH_OK) {
        return status;
    }
    const int written = LZ4_decompress_safe((const char *)job->bytes + COOKED_HEADER_SIZE,
                                            (char *)job->pixels, (int)packed, (int)unpacked);
    return written == (int)unpacked ? HTCH_OK : htch__image_damaged(job, "its LZ4 data is invalid");
}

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
    htch__write_le32(file + COOKED_CRC_AT, checksum(file, size));
    file[size] = 0;
    out->size = start + size;
    return HTCH_OK;
}

#else

static htch_status lacks_lz4(void) {
    return FAILURE(HTCH_UNSUPPORTED, "cooked textures need LZ4, which this build lacks; install "
                                     "liblz4 and build again");
}

static htch_status unpack(image_job *job) {
    (void)job;
    return lacks_lz4();
}

htch_status htch__image_cook(byte_buffer *out, const uint8_t *pixels, int width, int height) {
    (void)out;
    (void)pixels;
    (void)width;
    (void)height;
    return lacks_lz4();
}

#endif

htch_status htch__cooked_read(image_job *job) {
    if (job->size < COOKED_HEADER_SIZE) {
        return htch__image_cut(job);
    }
    const uint32_t version = htch__read_le32(job->bytes + COOKED_VERSION_AT);
    if (version != COOKED_VERSION) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "the cooked texture has version %u, and this build reads version %u; cook "
                       "it again, or upgrade hatchery",
                       (unsigned)version, COOKED_VERSION);
    }
    if (!htch__image_has(job, COOKED_HEADER_SIZE,
                         htch__read_le32(job->bytes + COOKED_PACKED_SIZE_AT))) {
        return htch__image_cut(job);
    }
    const htch_status status =
        htch__image_set_size(job, htch__read_le32(job->bytes + COOKED_WIDTH_AT),
                             htch__read_le32(job->bytes + COOKED_HEIGHT_AT));
    return status != HTCH_OK || job->size_only ? status : unpack(job);
}
