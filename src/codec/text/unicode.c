#include "codec/text/unicode.h"

#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"

#define UTF8_MAX 4
/* Text is folded in pieces, because utf8proc takes quadratic time to order a run of marks. */
#define PIECE_MAX 128

static const uint16_t cp437_upper_half[128] = {
    0x00C7, 0x00FC, 0x00E9, 0x00E2, 0x00E4, 0x00E0, 0x00E5, 0x00E7, 0x00EA, 0x00EB, 0x00E8, 0x00EF,
    0x00EE, 0x00EC, 0x00C4, 0x00C5, 0x00C9, 0x00E6, 0x00C6, 0x00F4, 0x00F6, 0x00F2, 0x00FB, 0x00F9,
    0x00FF, 0x00D6, 0x00DC, 0x00A2, 0x00A3, 0x00A5, 0x20A7, 0x0192, 0x00E1, 0x00ED, 0x00F3, 0x00FA,
    0x00F1, 0x00D1, 0x00AA, 0x00BA, 0x00BF, 0x2310, 0x00AC, 0x00BD, 0x00BC, 0x00A1, 0x00AB, 0x00BB,
    0x2591, 0x2592, 0x2593, 0x2502, 0x2524, 0x2561, 0x2562, 0x2556, 0x2555, 0x2563, 0x2551, 0x2557,
    0x255D, 0x255C, 0x255B, 0x2510, 0x2514, 0x2534, 0x252C, 0x251C, 0x2500, 0x253C, 0x255E, 0x255F,
    0x255A, 0x2554, 0x2569, 0x2566, 0x2560, 0x2550, 0x256C, 0x2567, 0x2568, 0x2564, 0x2565, 0x2559,
    0x2558, 0x2552, 0x2553, 0x256B, 0x256A, 0x2518, 0x250C, 0x2588, 0x2584, 0x258C, 0x2590, 0x2580,
    0x03B1, 0x00DF, 0x0393, 0x03C0, 0x03A3, 0x03C3, 0x00B5, 0x03C4, 0x03A6, 0x0398, 0x03A9, 0x03B4,
    0x221E, 0x03C6, 0x03B5, 0x2229, 0x2261, 0x00B1, 0x2265, 0x2264, 0x2320, 0x2321, 0x00F7, 0x2248,
    0x00B0, 0x2219, 0x00B7, 0x221A, 0x207F, 0x00B2, 0x25A0, 0x00A0,
};

static bool is_ascii(char byte) {
    return (uint8_t)byte < 0x80;
}

size_t htch__utf8_decode(const char *text, size_t length, uint32_t *character) {
    utf8proc_int32_t decoded = 0;
    const utf8proc_ssize_t used = utf8proc_iterate(
        (const uint8_t *)text, (utf8proc_ssize_t)htch__min_size(length, UTF8_MAX), &decoded);
    *character = (uint32_t)decoded;
    return used > 0 ? (size_t)used : 0;
}

static bool is_ascii_word(const char *text) {
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return (word & UINT64_C(0x8080808080808080)) == 0;
}

size_t htch__utf8_valid_length(const char *text, size_t length) {
    size_t at = 0;
    while (at < length) {
        while (length - at > sizeof(uint64_t) && is_ascii_word(text + at)) {
            at += sizeof(uint64_t);
        }
        uint32_t character = 0;
        const size_t used =
            is_ascii(text[at]) ? 1 : htch__utf8_decode(text + at, length - at, &character);
        if (used == 0) {
            break;
        }
        at += used;
    }
    return at;
}

size_t htch__utf8_encode(uint32_t character, char *out) {
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)character, (uint8_t *)out);
}

void htch__utf8_append(byte_buffer *out, uint32_t character) {
    char bytes[UTF8_MAX];
    htch__buffer_append(out, bytes, htch__utf8_encode(character, bytes));
}

size_t htch__count_spaces(const char *text, size_t length) {
    size_t count = 0;
    while (count < length && text[count] != '\0' && strchr(" \t\r\n", text[count]) != NULL) {
        count++;
    }
    return count;
}

/* Valid text that, if it can, ends before a letter and not among that letter's marks. */
static size_t piece_length(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && at <= PIECE_MAX - UTF8_MAX) {
        uint32_t character = 0;
        const size_t used = htch__utf8_decode(text + at, length - at, &character);
        if (used == 0 || (at >= PIECE_MAX / 2 &&
                          utf8proc_get_property((int32_t)character)->combining_class == 0)) {
            break;
        }
        at += used;
    }
    return at;
}

/* Case is folded only after the marks are in order, because one Greek mark folds to a letter. */
static char *fold_piece(const char *text, size_t length, char *out) {
    int32_t ordered[FOLD_GROWTH * PIECE_MAX];
    const ptrdiff_t count = utf8proc_decompose((const uint8_t *)text, (ptrdiff_t)length, ordered,
                                               COUNT_OF(ordered), UTF8PROC_DECOMPOSE);
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t folded[FOLD_GROWTH * UTF8_MAX];
        const ptrdiff_t parts = utf8proc_decompose_char(
            ordered[i], folded, COUNT_OF(folded), UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD, NULL);
        for (ptrdiff_t j = 0; j < parts; j++) {
            out += htch__utf8_encode((uint32_t)folded[j], out);
        }
    }
    return out;
}

/* Lowers eight ASCII bytes at once. The sums set a byte's top bit from 'A' on, and after 'Z'. */
static void lower_word(const char *text, char *out) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    const uint64_t capitals = (word + ones * (0x80 - 'A')) & ~(word + ones * (0x7F - 'Z'));
    word |= (capitals & ones * 0x80) >> 2;
    memcpy(out, &word, sizeof word);
}

size_t htch__fold(const char *text, size_t length, char *out) {
    size_t at = 0;
    for (; length - at >= sizeof(uint64_t) && is_ascii_word(text + at); at += sizeof(uint64_t)) {
        lower_word(text + at, out + at);
    }
    for (; at < length && is_ascii(text[at]); at++) {
        out[at] = htch__ascii_lower(text[at]);
    }
    char *end = out + at;
    while (at < length) {
        const size_t piece = piece_length(text + at, length - at);
        if (piece == 0) {
            *end++ = text[at++];
        }
        end = fold_piece(text + at, piece, end);
        at += piece;
    }
    *end = '\0';
    return (size_t)(end - out);
}

void htch__fold_append(byte_buffer *out, const char *text, size_t length) {
    const size_t start = out->size;
    char *room = (char *)htch__buffer_extend(out, FOLD_GROWTH * length);
    if (room != NULL) {
        out->size = start + htch__fold(text, length, room);
    }
}

void htch__cp437_append(byte_buffer *out, const char *text, size_t length) {
    htch__buffer_text(out, "");
    for (size_t i = 0; i < length; i++) {
        const uint8_t byte = (uint8_t)text[i];
        htch__utf8_append(out, byte < 0x80 ? byte : cp437_upper_half[byte - 0x80]);
    }
}

bool htch__is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void append_escape(byte_buffer *out, uint32_t character) {
    if (character == '\n') {
        htch__buffer_text(out, "\\n");
    } else if (character == '\r') {
        htch__buffer_text(out, "\\r");
    } else if (character == '\t') {
        htch__buffer_text(out, "\\t");
    } else if (character < 0x80) {
        htch__buffer_format(out, "\\x%02x", (unsigned)character);
    } else {
        htch__buffer_format(out, "\\u%04x", (unsigned)character);
    }
}

void htch__escape_append(byte_buffer *out, const char *text, size_t length) {
    htch__buffer_text(out, "");
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        const size_t used = htch__utf8_decode(text + at, length - at, &character);
        if (used == 0) {
            htch__buffer_format(out, "\\x%02x", (uint8_t)text[at]);
        } else if (htch__is_control(character)) {
            append_escape(out, character);
        } else {
            htch__buffer_append(out, text + at, used);
        }
        at += htch__max_size(used, 1);
    }
}
