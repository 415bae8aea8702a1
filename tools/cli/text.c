#include "text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "array.h"

#define NOT_A_CHARACTER UINT32_MAX

void text_add_bytes(text *out, const char *bytes, size_t size) {
    out->chars = array_reserve(out->chars, &out->capacity, out->length + size + 1, 1);
    memcpy(out->chars + out->length, bytes, size);
    out->length += size;
    out->chars[out->length] = '\0';
}

void text_add_list(text *out, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    const size_t size = length > 0 ? (size_t)length : 0;
    out->chars = array_reserve(out->chars, &out->capacity, out->length + size + 1, 1);
    (void)vsnprintf(out->chars + out->length, size + 1, format, arguments);
    out->length += size;
}

void text_add(text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_list(out, format, arguments);
    va_end(arguments);
}

typedef struct character {
    uint32_t code; /* NOT_A_CHARACTER for one byte that is not UTF-8 */
    size_t size;
} character;

static character first_character(const char *string) {
    static const uint32_t smallest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    const character invalid = {NOT_A_CHARACTER, 1};
    const uint8_t *bytes = (const uint8_t *)string;
    if (bytes[0] < 0x80) {
        return (character){bytes[0], 1};
    }
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) {
        return invalid;
    }
    const size_t size = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return invalid;
        }
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    const bool is_valid = code >= smallest_of_size[size] && code <= 0x10FFFF && !is_surrogate;
    return is_valid ? (character){code, size} : invalid;
}

/* C0 and C1, and the characters that break a line or turn its direction. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_unprintable(text *out, escape style, uint32_t code, uint8_t first_byte) {
    if (style == ESCAPE_JSON || style == ESCAPE_JSON_DOCUMENT) {
        text_add(out, "\\u%04x", code != NOT_A_CHARACTER ? code : 0xFFFD);
        return;
    }
    const char *backslash = style == ESCAPE_DOT ? "\\\\" : "\\";
    if (code == NOT_A_CHARACTER || code < 0x80) {
        text_add(out, "%sx%02x", backslash, first_byte);
    } else {
        text_add(out, "%su%04x", backslash, code);
    }
}

void text_add_escaped(text *out, escape style, const char *raw) {
    const bool is_quoted = style == ESCAPE_JSON || style == ESCAPE_DOT;
    text_add_bytes(out, "", 0);
    while (*raw != '\0') {
        const character next = first_character(raw);
        const bool is_layout = style == ESCAPE_JSON_DOCUMENT && (*raw == '\n' || *raw == '\t');
        if (next.code == NOT_A_CHARACTER || (is_control(next.code) && !is_layout)) {
            add_unprintable(out, style, next.code, (uint8_t)*raw);
        } else if (is_quoted && (*raw == '"' || *raw == '\\')) {
            text_add(out, "\\%c", *raw);
        } else if (style == ESCAPE_DOT && *raw == '&') {
            text_add(out, "&amp;");
        } else {
            text_add_bytes(out, raw, next.size);
        }
        raw += next.size;
    }
}

char *copy_of(const char *string) {
    if (string == NULL) {
        return NULL;
    }
    const size_t size = strlen(string) + 1;
    return memcpy(array_new(size, 1), string, size);
}

size_text format_size(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1024 && unit + 1 < COUNT_OF(units)) {
        amount /= 1024;
        unit++;
    }
    size_text result;
    (void)snprintf(result.chars, sizeof result.chars, "%.*f %s", unit > 0, amount, units[unit]);
    return result;
}
