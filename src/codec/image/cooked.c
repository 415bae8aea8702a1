#include "codec/image/cooked.h"

#include "base/memory.h"
#include "codec/image/image_job.h"

#if defined(HATCHERY_HAS_LZ4)

#include <lz4.h>

#define BEST_RATIO 255

static htch_status unpack(image_job *job) {
    const size_t packed = job->size - COOKED_HEADER_SIZE;
    const size_t unpacked = htch__image_bytes(job);
    if (htch__cooked_checksum(job->bytes, job->size) !=
        htch__read_le32(job->bytes + COOKED_CRC_AT)) {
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

#else

static htch_status unpack(image_job *job) {
    (void)job;
    return FAILURE(HTCH_UNSUPPORTED, COOKED_NEEDS_LZ4);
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
