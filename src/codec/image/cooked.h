/* The header of a cooked texture. This is a stored format: docs/formats.md describes it. */
#ifndef HTCH_CODEC_COOKED_H
#define HTCH_CODEC_COOKED_H

#include "codec/deflate.h"

#define COOKED_MAGIC "\x89HTX\r\n\x1A\n"
#define COOKED_VERSION 1U
#define COOKED_NEEDS_LZ4                                                                           \
    "cooked textures need LZ4, which this build lacks; install liblz4 and build again"

/* Where each little-endian 32-bit field is. The CRC covers everything after itself. */
enum {
    COOKED_VERSION_AT = 8,
    COOKED_CRC_AT = 12,
    COOKED_WIDTH_AT = 16,
    COOKED_HEIGHT_AT = 20,
    COOKED_PACKED_SIZE_AT = 24,
    COOKED_HEADER_SIZE = 28,
};

static inline uint32_t htch__cooked_checksum(const uint8_t *file, size_t size) {
    return htch__crc32(0, file + COOKED_WIDTH_AT, size - COOKED_WIDTH_AT);
}

#endif
