#include "prefab/field_reader.h"

#include <string.h>

#include "base/error.h"
#include "codec/json/json.h"
#include "codec/text/unicode.h"

/* --- Single values --- */

static void read_integer(byte_buffer *out, bool is_signed, const uint8_t *from, size_t size) {
    const uint64_t bits = htch__integer_load(from, size);
    const uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    const bool is_negative = is_signed && bits > mask / 2;
    htch__json_write_integer(out, is_negative, is_negative ? (0 - bits) & mask : bits);
}

static void read_real(byte_buffer *out, const void *from, size_t size) {
    const double real = htch__real_load(from, size);
    if (isnan(real)) {
        htch__buffer_text(out, "\"nan\"");
    } else if (isinf(real)) {
        htch__buffer_text(out, real < 0 ? "\"-inf\"" : "\"inf\"");
    } else if (size == sizeof(float)) {
        htch__json_write_float(out, (float)real);
    } else {
        htch__json_write_double(out, real);
    }
}

void htch__floats_read(byte_buffer *out, const float *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        htch__buffer_text(out, i == 0 ? "[" : ", ");
        read_real(out, &numbers[i], sizeof(float));
    }
    htch__buffer_text(out, "]");
}

static htch_status read_text(byte_buffer *out, const char *text) {
    const size_t length = strlen(text);
    const size_t valid = htch__utf8_valid_length(text, length);
    if (valid < length) {
        return FAILURE(HTCH_INVALID, ": the text is not UTF-8, at byte %zu", valid);
    }
    htch__json_write_text(out, text, length);
    return HTCH_OK;
}

static htch_status read_string(byte_buffer *out, const uint8_t *from) {
    const char *text = NULL;
    memcpy(&text, from, sizeof text);
    if (text == NULL) {
        htch__buffer_text(out, "null");
        return HTCH_OK;
    }
    return read_text(out, text);
}

static htch_status read_enum(byte_buffer *out, const char *const *names, const uint8_t *from,
                             size_t size) {
    const uint64_t number = htch__integer_load(from, size);
    if (number >= htch__count_strings(names)) {
        return FAILURE(HTCH_INVALID, ": the enum has no name for %llu", (unsigned long long)number);
    }
    return read_text(out, names[number]);
}

/* --- Fields, lists and structs --- */

static htch_status read_group(field_reader *reader, const shape_member *group,
                              const uint8_t *item) {
    htch__buffer_text(reader->out, "{");
    for (const shape_member *member = group->first; member != NULL; member = member->next) {
        htch__json_begin_member(reader->out, member->name);
        const htch_status status =
            member->field != NULL ? htch__field_read(reader, member, item + member->field->offset)
                                  : read_group(reader, member, item);
        if (status != HTCH_OK) {
            htch__error_prepend(".%s", member->name);
            return status;
        }
    }
    htch__buffer_text(reader->out, "}");
    return HTCH_OK;
}

static htch_status read_list(field_reader *reader, const struct_shape *shape, const uint8_t *from) {
    htch_items list;
    memcpy(&list, from, sizeof list);
    if (list.items == NULL && list.count > 0) {
        return FAILURE(HTCH_INVALID, ": the list has a count of %zu, but no items", list.count);
    }
    const shape_member *plain = htch__shape_plain_value(shape);
    htch__buffer_text(reader->out, "[");
    for (size_t i = 0; i < list.count; i++) {
        const uint8_t *item = (const uint8_t *)list.items + i * shape->size;
        htch__buffer_text(reader->out, i > 0 ? ", " : "");
        const htch_status status =
            plain != NULL ? htch__field_read(reader, plain, item + plain->field->offset)
                          : read_group(reader, &shape->top, item);
        if (status != HTCH_OK) {
            htch__error_prepend("[%zu]", i);
            return status;
        }
    }
    htch__buffer_text(reader->out, "]");
    return HTCH_OK;
}

static htch_status read_value(field_reader *reader, const shape_member *member,
                              const uint8_t *from) {
    byte_buffer *out = reader->out;
    const size_t size = htch__field_value_size(member->field);
    const field_form form = member->type->form;
    switch (form) {
    case FORM_BOOL:
        htch__buffer_text(out, *from != 0 ? "true" : "false");
        return HTCH_OK;
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        read_integer(out, form == FORM_SIGNED, from, size);
        return HTCH_OK;
    case FORM_REAL:
        read_real(out, from, size);
        return HTCH_OK;
    case FORM_COLOR:
        htch__buffer_format(out, "\"#%02x%02x%02x%02x\"", from[0], from[1], from[2], from[3]);
        return HTCH_OK;
    case FORM_STRING:
        return read_string(out, from);
    case FORM_ENUM:
        return read_enum(out, member->field->names, from, size);
    case FORM_LIST:
        return read_list(reader, member->item, from);
    default:
        reader->read_handle(reader, form, from);
        return HTCH_OK;
    }
}

htch_status htch__field_read(field_reader *reader, const shape_member *member,
                             const uint8_t *from) {
    const htch_field *field = member->field;
    if (field->count == 1) {
        return read_value(reader, member, from);
    }
    for (uint32_t i = 0; i < field->count; i++) {
        htch__buffer_text(reader->out, i == 0 ? "[" : ", ");
        const htch_status status =
            read_value(reader, member, from + i * htch__field_value_size(field));
        if (status != HTCH_OK) {
            htch__error_prepend("[%u]", i);
            return status;
        }
    }
    htch__buffer_text(reader->out, "]");
    return HTCH_OK;
}
