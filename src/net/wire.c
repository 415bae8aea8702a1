#include "net/wire.h"

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"

#define WIRE_VERSION 1U
#define NUMBER_SIZE_MAX 10

static const uint8_t magic[4] = {'H', 'T', 'C', 'H'};

typedef struct transform_part {
    unsigned flag;
    size_t offset, size;
} transform_part;

static const transform_part transform_parts[] = {
    {LIFE_POSITION, offsetof(htch_transform, position), sizeof(htch_vec3)},
    {LIFE_ROTATION, offsetof(htch_transform, rotation), sizeof(htch_quat)},
    {LIFE_SCALE, offsetof(htch_transform, scale), sizeof(htch_vec3)},
};

/* --- Writing --- */

void htch__put_header(byte_buffer *out) {
    uint8_t version[4];
    htch__write_le32(version, WIRE_VERSION);
    htch__buffer_append(out, magic, sizeof magic);
    htch__buffer_append(out, version, sizeof version);
}

void htch__put_byte(byte_buffer *out, unsigned byte) {
    htch__buffer_append(out, &(uint8_t){(uint8_t)byte}, 1);
}

static size_t spell_number(uint8_t bytes[NUMBER_SIZE_MAX], uint64_t number) {
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) {
        bytes[size++] = (uint8_t)(number | 0x80);
    }
    bytes[size] = (uint8_t)number;
    return size + 1;
}

void htch__put_number(byte_buffer *out, uint64_t number) {
    uint8_t bytes[NUMBER_SIZE_MAX];
    htch__buffer_append(out, bytes, spell_number(bytes, number));
}

void htch__put_text(byte_buffer *out, const char *text, size_t length) {
    htch__put_number(out, length);
    htch__buffer_append(out, text, length);
}

static void put_floats(byte_buffer *out, const uint8_t *floats, size_t size) {
    uint8_t *bytes = htch__buffer_extend(out, size);
    for (size_t i = 0; bytes != NULL && i < size; i += sizeof(float)) {
        uint32_t bits;
        memcpy(&bits, floats + i, sizeof bits);
        htch__write_le32(bytes + i, bits);
    }
}

void htch__put_transform(byte_buffer *out, const htch_transform *transform, unsigned parts) {
    for (size_t i = 0; i < COUNT_OF(transform_parts); i++) {
        const transform_part part = transform_parts[i];
        if ((parts & part.flag) != 0) {
            put_floats(out, (const uint8_t *)transform + part.offset, part.size);
        }
    }
}

/* One byte holds the length of nearly every message. */
size_t htch__message_begin(byte_buffer *out, message_type type) {
    const size_t start = out->size;
    htch__buffer_append(out, (uint8_t[]){0, (uint8_t)type}, 2);
    return start;
}

void htch__message_end(byte_buffer *out, size_t start) {
    if (out->failed) {
        return;
    }
    uint8_t prefix[NUMBER_SIZE_MAX];
    const size_t length = out->size - start - 1;
    const size_t prefix_size = spell_number(prefix, length);
    if (prefix_size > 1) {
        if (htch__buffer_extend(out, prefix_size - 1) == NULL) {
            return;
        }
        memmove(out->bytes + start + prefix_size, out->bytes + start + 1, length);
    }
    memcpy(out->bytes + start, prefix, prefix_size);
}

unsigned htch__changed_parts(const htch_transform *a, const htch_transform *b) {
    unsigned parts = 0;
    for (size_t i = 0; i < COUNT_OF(transform_parts); i++) {
        const transform_part part = transform_parts[i];
        const uint8_t *left = (const uint8_t *)a + part.offset;
        const uint8_t *right = (const uint8_t *)b + part.offset;
        parts |= memcmp(left, right, part.size) != 0 ? part.flag : 0;
    }
    return parts;
}

static bool are_finite(float x, float y, float z) {
    return isfinite(x) && isfinite(y) && isfinite(z);
}

unsigned htch__non_finite_parts(const htch_transform *transform) {
    const htch_vec3 position = transform->position;
    const htch_quat turn = transform->rotation;
    const htch_vec3 scale = transform->scale;
    return (are_finite(position.x, position.y, position.z) ? 0 : LIFE_POSITION) |
           (are_finite(turn.x, turn.y, turn.z) && isfinite(turn.w) ? 0 : LIFE_ROTATION) |
           (are_finite(scale.x, scale.y, scale.z) ? 0 : LIFE_SCALE);
}

/* --- Reading --- */

htch_status htch__check_header(const uint8_t *bytes, size_t size) {
    if (memcmp(bytes, magic, htch__min_size(size, sizeof magic)) != 0) {
        return FAILURE(HTCH_BAD_DATA, "this is not the start of a hatchery server's stream");
    }
    if (size >= WIRE_HEADER_SIZE && htch__read_le32(bytes + sizeof magic) != WIRE_VERSION) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "the server speaks version %u of the protocol, and this client version %u",
                       htch__read_le32(bytes + sizeof magic), WIRE_VERSION);
    }
    return HTCH_OK;
}

const uint8_t *htch__take_bytes(wire_reader *in, uint64_t size) {
    if (in->failed || size > in->left) {
        *in = (wire_reader){.failed = true};
        return NULL;
    }
    const uint8_t *bytes = in->next;
    in->next += size;
    in->left -= (size_t)size;
    return bytes;
}

unsigned htch__take_byte(wire_reader *in) {
    const uint8_t *byte = htch__take_bytes(in, 1);
    return byte != NULL ? *byte : 0;
}

uint64_t htch__take_number(wire_reader *in) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint64_t byte = htch__take_byte(in);
        if (in->failed || (shift == 63 && byte > 1)) {
            *in = (wire_reader){.failed = true};
            return 0;
        }
        number |= (byte & 0x7F) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
}

wire_text htch__take_text(wire_reader *in) {
    const uint64_t length = htch__take_number(in);
    const uint8_t *bytes = htch__take_bytes(in, length);
    return bytes != NULL ? (wire_text){(const char *)bytes, (size_t)length} : (wire_text){"", 0};
}

static void take_floats(wire_reader *in, uint8_t *floats, size_t size) {
    const uint8_t *bytes = htch__take_bytes(in, size);
    for (size_t i = 0; bytes != NULL && i < size; i += sizeof(float)) {
        const uint32_t bits = htch__read_le32(bytes + i);
        memcpy(floats + i, &bits, sizeof bits);
    }
}

void htch__take_transform(wire_reader *in, htch_transform *transform, unsigned parts) {
    for (size_t i = 0; i < COUNT_OF(transform_parts); i++) {
        const transform_part part = transform_parts[i];
        if ((parts & part.flag) != 0) {
            take_floats(in, (uint8_t *)transform + part.offset, part.size);
        }
    }
}

bool htch__text_is(wire_text text, const char *own) {
    return strlen(own) == text.length && memcmp(own, text.bytes, text.length) == 0;
}
