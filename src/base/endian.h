/* Integers in files and messages, at any alignment. */
#ifndef HTCH_BASE_ENDIAN_H
#define HTCH_BASE_ENDIAN_H

#include <stdint.h>

static inline uint32_t htch__read_le16(const uint8_t *bytes) {
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8U;
}

static inline uint32_t htch__read_le32(const uint8_t *bytes) {
    return htch__read_le16(bytes) | htch__read_le16(bytes + 2) << 16U;
}

static inline uint64_t htch__read_le64(const uint8_t *bytes) {
    return htch__read_le32(bytes) | (uint64_t)htch__read_le32(bytes + 4) << 32U;
}

static inline uint32_t htch__read_be16(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 8U | (uint32_t)bytes[1];
}

static inline uint32_t htch__read_be32(const uint8_t *bytes) {
    return htch__read_be16(bytes) << 16U | htch__read_be16(bytes + 2);
}

static inline void htch__write_le32(uint8_t *bytes, uint32_t number) {
    for (unsigned i = 0; i < 4; i++) {
        bytes[i] = (uint8_t)(number >> (8 * i));
    }
}

static inline void htch__write_be32(uint8_t *bytes, uint32_t number) {
    for (unsigned i = 0; i < 4; i++) {
        bytes[3 - i] = (uint8_t)(number >> (8 * i));
    }
}

#endif
