#include "codec/text/text.h"

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "codec/text/unicode.h"

#define QUOTE_MAX 80

typedef enum encoding {
    ENCODING_UTF8,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
    ENCODING_UTF32,
} encoding;

static uint32_t read_unit(const uint8_t *bytes, encoding order) {
    return order == ENCODING_UTF16_LE ? htch__read_le16(bytes) : htch__read_be16(bytes);
}

/* A text starts with a byte-order mark, or else with ASCII. */
static bool can_start_text(uint32_t unit) {
    return unit == 0xFEFF || (unit > 0 && unit < 0x80);
}

static encoding detect_encoding(const uint8_t *bytes, size_t size) {
    if (size >= 2 && can_start_text(read_unit(bytes, ENCODING_UTF16_LE))) {
        const bool is_wider = size >= 4 && read_unit(bytes + 2, ENCODING_UTF16_LE) == 0;
        return is_wider ? ENCODING_UTF32 : ENCODING_UTF16_LE;
    }
    if (size >= 2 && can_start_text(read_unit(bytes, ENCODING_UTF16_BE))) {
        return ENCODING_UTF16_BE;
    }
    if (size >= 4 && read_unit(bytes, ENCODING_UTF16_BE) == 0 &&
        can_start_text(read_unit(bytes + 2, ENCODING_UTF16_BE))) {
        return ENCODING_UTF32;
    }
    return ENCODING_UTF8;
}

/* Converts up to the first fault, and returns whether there was none. */
static bool convert_utf16(const uint8_t *bytes, size_t size, encoding order, byte_buffer *out) {
    htch__buffer_text(out, "");
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t character = read_unit(bytes + at, order);
        if (character >= 0xD800 && character <= 0xDFFF) {
            at += 2;
            const uint32_t low = at + 2 <= size ? read_unit(bytes + at, order) : 0;
            if (character >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) {
                return false;
            }
            character = 0x10000 + ((character - 0xD800) << 10U) + (low - 0xDC00);
        }
        htch__utf8_append(out, character);
    }
    return size % 2 == 0;
}

static void set_text(source_text *source, const void *text, size_t size) {
    const size_t mark = size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    source->text = (const char *)text + mark;
    source->size = size - mark;
}

static htch_status open_utf16(source_text *source, const uint8_t *bytes, size_t size,
                              encoding order) {
    const bool is_whole = convert_utf16(bytes, size, order, &source->converted);
    if (source->converted.failed) {
        return htch__no_memory_in(source->file);
    }
    set_text(source, source->converted.bytes, source->converted.size);
    if (!is_whole) {
        htch__error_set("the UTF-16 text is damaged: it has half a character");
        return htch__text_fail_at(source, source->size, HTCH_BAD_DATA);
    }
    return HTCH_OK;
}

static htch_status open_utf8(source_text *source, const uint8_t *bytes, size_t size) {
    set_text(source, bytes, size);
    const size_t valid = htch__utf8_valid_length(source->text, source->size);
    if (valid < source->size) {
        htch__error_set("the text is not UTF-8 or UTF-16 (byte 0x%02X); it may be Latin-1, "
                        "Windows-1252 or another legacy encoding: save it as UTF-8",
                        (uint8_t)source->text[valid]);
        return htch__text_fail_at(source, valid, HTCH_BAD_DATA);
    }
    return HTCH_OK;
}

bool htch__starts_with(const char *text, size_t size, const char *prefix) {
    size_t at = 0;
    while (at < size && prefix[at] != '\0' && htch__ascii_lower(text[at]) == prefix[at]) {
        at++;
    }
    return prefix[at] == '\0';
}

static bool is_web_page(const char *text, size_t size) {
    size_t at = htch__starts_with(text, size, "\xEF\xBB\xBF") ? 3 : 0;
    at += htch__count_spaces(text + at, size - at);
    return htch__starts_with(text + at, size - at, "<!doctype html") ||
           htch__starts_with(text + at, size - at, "<html");
}

htch_status htch__refuse_placeholder(const void *bytes, size_t size) {
    const char *text = bytes;
    if (size == 0) {
        return FAILURE(HTCH_BAD_DATA, "the file is empty");
    }
    if (text[0] == '\0' && memcmp(text, text + 1, size - 1) == 0) {
        return FAILURE(HTCH_BAD_DATA,
                       "the file holds only zero bytes, as after an interrupted save; restore it");
    }
    if (htch__starts_with(text, size, "version https://git-lfs.")) {
        return FAILURE(HTCH_BAD_DATA,
                       "this is a Git LFS pointer, not the file itself; run \"git lfs pull\"");
    }
    if (is_web_page(text, size)) {
        return FAILURE(HTCH_BAD_DATA,
                       "this is an HTML page, saved in place of the file; download it again");
    }
    return HTCH_OK;
}

htch_status htch__text_open(const htch_allocator *allocator, const char *file, const void *bytes,
                            size_t size, size_t max_size, source_text *out) {
    *out = (source_text){.file = file, .converted = {.allocator = allocator}};
    if (size > max_size) {
        return FAILURE(HTCH_TOO_LARGE,
                       "%s: the text has %zu bytes, over the limit of %zu (limits.json_size)", file,
                       size, max_size);
    }
    if (htch__refuse_placeholder(bytes, size) != HTCH_OK) {
        htch__error_prepend("%s: ", file);
        return HTCH_BAD_DATA;
    }
    const encoding found = detect_encoding(bytes, size);
    if (found == ENCODING_UTF32) {
        return FAILURE(HTCH_BAD_DATA,
                       "%s:1:1: the text is UTF-32, not UTF-8 or UTF-16: save it as UTF-8", file);
    }
    return found == ENCODING_UTF8 ? open_utf8(out, bytes, size)
                                  : open_utf16(out, bytes, size, found);
}

void htch__error_prepend_place(const char *file, text_place place) {
    htch__error_locate(file, place.line, place.column);
}

htch_status htch__text_fail_at(const source_text *source, size_t offset, htch_status status) {
    text_place place = {1, 1};
    for (size_t at = 0; at < offset; at++) {
        const char byte = source->text[at];
        if (byte == '\r' || byte == '\n') {
            const bool ends_pair = byte == '\n' && at > 0 && source->text[at - 1] == '\r';
            place = (text_place){place.line + !ends_pair, 1};
        } else {
            place.column += !htch__is_continuation_byte(byte);
        }
    }
    htch__error_prepend_place(source->file, place);
    return status;
}

int htch__quotable_length(const char *text) {
    int length = 0;
    while (length < QUOTE_MAX && text[length] != '\0') {
        length++;
    }
    while (length > 0 && htch__is_continuation_byte(text[length])) {
        length--;
    }
    return length;
}
