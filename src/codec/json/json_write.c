#include "codec/json/json.h"

#include <string.h>

#include "base/memory.h"
#include "codec/text/unicode.h"

#define INDENT 2

static void write_character(byte_buffer *out, uint32_t character) {
    if (character == '"' || character == '\\') {
        htch__buffer_format(out, "\\%c", (int)character);
    } else if (character == '\n') {
        htch__buffer_text(out, "\\n");
    } else if (character == '\t') {
        htch__buffer_text(out, "\\t");
    } else if (htch__is_control(character)) {
        htch__buffer_format(out, "\\u%04x", (unsigned)character);
    } else {
        htch__utf8_append(out, character);
    }
}

static bool needs_no_escape(char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void write_escaped(byte_buffer *out, const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        const size_t start = at;
        while (at < length && needs_no_escape(text[at])) {
            at++;
        }
        htch__buffer_append(out, text + start, at - start);
        if (at < length) {
            uint32_t character = 0;
            const size_t used = htch__utf8_decode(text + at, length - at, &character);
            write_character(out, used > 0 ? character : 0xFFFD);
            at += htch__max_size(used, 1);
        }
    }
}

/* `opening` is the quote, and whatever else comes before the text. */
static void write_quoted(byte_buffer *out, const char *opening, const char *text, size_t length) {
    htch__buffer_text(out, opening);
    write_escaped(out, text, length);
    htch__buffer_text(out, "\"");
}

void htch__json_write_string(byte_buffer *out, const char *text, size_t length) {
    write_quoted(out, "\"", text, length);
}

void htch__json_write_text(byte_buffer *out, const char *text, size_t length) {
    write_quoted(out, text[0] == '@' ? "\"@" : "\"", text, length);
}

void htch__json_write_reference(byte_buffer *out, const char *key, bool is_deferred) {
    /* "@@" would start a literal string, and "@?" a deferred reference. */
    const char *ordinary = key[0] == '@' || key[0] == '?' ? "\"@/" : "\"@";
    write_quoted(out, is_deferred ? "\"@?" : ordinary, key, strlen(key));
}

void htch__json_begin_member(byte_buffer *out, const char *name) {
    if (out->size > 0 && out->bytes[out->size - 1] != '{') {
        htch__buffer_text(out, ", ");
    }
    htch__buffer_text(out, "\"");
    write_escaped(out, name, strlen(name));
    htch__buffer_text(out, "\": ");
}

static void start_line(byte_buffer *out, size_t depth) {
    htch__buffer_format(out, "\n%*s", (int)(depth * INDENT), "");
}

/* Vectors and colours read best on one line. */
static bool holds_only_numbers(const value *list) {
    for (size_t i = 0; i < list->list.count; i++) {
        if (list->kind != VALUE_ARRAY || list->list.items[i].kind != VALUE_NUMBER) {
            return false;
        }
    }
    return true;
}

static void write_value(byte_buffer *out, const value *item, json_style style, size_t depth);

/* `order` is NULL for an array. */
static void write_items(byte_buffer *out, const value *list, const value *const *order,
                        json_style style, size_t depth) {
    const bool has_lines = style.indented && !holds_only_numbers(list);
    for (size_t i = 0; i < list->list.count; i++) {
        const value *item = order != NULL ? order[i] : &list->list.items[i];
        if (i > 0) {
            htch__buffer_text(out, style.indented && !has_lines ? ", " : ",");
        }
        if (has_lines) {
            start_line(out, depth + 1);
        }
        if (list->kind == VALUE_OBJECT) {
            htch__json_write_string(out, item->name, strlen(item->name));
            htch__buffer_text(out, style.indented ? ": " : ":");
        }
        write_value(out, item, style, depth + 1);
    }
    if (has_lines) {
        start_line(out, depth);
    }
}

static void write_list(byte_buffer *out, const value *list, json_style style, size_t depth) {
    const bool is_object = list->kind == VALUE_OBJECT;
    const value **order = is_object ? htch__sort_members(out->allocator, list->list) : NULL;
    if (is_object && order == NULL) {
        out->failed = true;
        return;
    }
    htch__buffer_text(out, is_object ? "{" : "[");
    write_items(out, list, order, style, depth);
    htch__buffer_text(out, is_object ? "}" : "]");
    htch__free(out->allocator, order, list->list.count * sizeof(const value *));
}

static void write_value(byte_buffer *out, const value *item, json_style style, size_t depth) {
    switch (item->kind) {
    case VALUE_NULL:
        htch__buffer_text(out, "null");
        break;
    case VALUE_BOOL:
        htch__buffer_text(out, item->boolean ? "true" : "false");
        break;
    case VALUE_NUMBER:
        if (item->number.magnitude != 0 && htch__number_is_integer(item->number)) {
            htch__json_write_integer(out, item->number.real < 0, item->number.magnitude);
        } else {
            htch__json_write_double(out, item->number.real);
        }
        break;
    case VALUE_STRING:
        (style.escape_at ? htch__json_write_text : htch__json_write_string)(out, item->string.text,
                                                                            item->string.length);
        break;
    case VALUE_REFERENCE:
        htch__json_write_reference(out, item->reference.key, item->reference.is_deferred);
        break;
    case VALUE_ARRAY:
    case VALUE_OBJECT:
        write_list(out, item, style, depth);
        break;
    }
}

void htch__json_write(byte_buffer *out, const value *root, json_style style) {
    write_value(out, root, style, 0);
}
