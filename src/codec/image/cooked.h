/* The header of a cooked texture. This is a stored format: docs/formats.md describes it. */
#ifndef HTCH_CODEC_COOKED_H
#define HTCH_CODEC_COOKED_H

#define COOKED_MAGIC "\x89HTX\r\n\x1A\n"
#define COOKED_VERSION 1U

/* Where each little-endian 32-bit field is. The CRC covers everything after itself. */
enum {
    COOKED_VERSION_AT = 8,
    COOKED_CRC_AT = 12,
    COOKED_WIDTH_AT = 16,
    COOKED_HEIGHT_AT = 20,
    COOKED_PACKED_SIZE_AT = 24,
    COOKED_HEADER_SIZE = 28,
};

#endif
