#include "codec/json/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "codec/json/number.h"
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

static void write_quoted(byte_buffer *out, const char *prefix, const char *text, size_t length) {
    htch__buffer_text(out, "\"");
    htch__buffer_text(out, prefix);
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        const size_t used = htch__utf8_decode(text + at, length - at, &character);
        write_character(out, used > 0 ? character : 0xFFFD);
        at += htch__max_size(used, 1);
    }
    htch__buffer_text(out, "\"");
}

void htch__json_write_string(byte_buffer *out, const char *text, size_t length) {
    write_quoted(out, "", text, length);
}

void htch__json_write_double(byte_buffer *out, double number) {
    if (isfinite(number)) {
        htch__number_write(out, number);
    } else {
        htch__buffer_text(out, "null");
    }
}

static void write_number(byte_buffer *out, const value_number *number) {
    if (number->is_integer && number->magnitude != 0) {
        htch__buffer_format(out, "%s%" PRIu64, number->is_negative ? "-" : "", number->magnitude);
    } else {
        htch__json_write_double(out, number->real);
    }
}

typedef struct list_item {
    const value *value;
} list_item;

static int compare_members(const void *left, const void *right) {
    const value *a = ((const list_item *)left)->value;
    const value *b = ((const list_item *)right)->value;
    const int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a > b) - (a < b);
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

static void write_items(byte_buffer *out, const value *list, const list_item *order,
                        json_style style, size_t depth) {
    const bool has_lines = style.indented && !holds_only_numbers(list);
    for (size_t i = 0; i < list->list.count; i++) {
        const value *item = order[i].value;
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
    const size_t count = list->list.count;
    const bool is_object = list->kind == VALUE_OBJECT;
    list_item *order = htch__calloc(out->allocator, count, sizeof *order);
    if (order == NULL) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        order[i].value = &list->list.items[i];
    }
    if (is_object) {
        qsort(order, count, sizeof *order, compare_members);
    }
    htch__buffer_text(out, is_object ? "{" : "[");
    write_items(out, list, order, style, depth);
    htch__buffer_text(out, is_object ? "}" : "]");
    htch__free(out->allocator, order, count * sizeof *order);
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
        write_number(out, &item->number);
        break;
    case VALUE_STRING:
        write_quoted(out, style.escape_at && item->string.text[0] == '@' ? "@" : "",
                     item->string.text, item->string.length);
        break;
    case VALUE_REFERENCE:
        /* "@@" would start a literal string. */
        write_quoted(out, item->reference.key[0] == '@' ? "@/" : "@", item->reference.key,
                     strlen(item->reference.key));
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
