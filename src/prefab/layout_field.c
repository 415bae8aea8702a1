#include "prefab/layout_field.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "codec/json/number.h"
#include "prefab/prefab.h"

static htch_status wrong_type(const value *given, const char *expected) {
    return FAILURE(HTCH_BAD_DATA, "expected %s, not %s", expected,
                   htch__value_kind_name(given->kind));
}

static void store_integer(uint8_t *to, size_t size, uint64_t bits) {
    const uint8_t u8 = (uint8_t)bits;
    const uint16_t u16 = (uint16_t)bits;
    const uint32_t u32 = (uint32_t)bits;
    const void *const by_size[] = {[1] = &u8, [2] = &u16, [4] = &u32, [8] = &bits};
    memcpy(to, by_size[size], size);
}

static htch_status write_integer(const value *given, bool is_signed, uint8_t *to, size_t size) {
    if (given->kind != VALUE_NUMBER) {
        return wrong_type(given, "a whole number");
    }
    const value_number number = given->number;
    const uint64_t most = UINT64_MAX >> (64 - 8 * size + (is_signed ? 1 : 0));
    const uint64_t least = is_signed ? most + 1 : 0;
    if (!htch__number_is_integer(number) || number.magnitude > (number.real < 0 ? least : most)) {
        return FAILURE(HTCH_BAD_DATA,
                       "the number does not fit: expected a whole number from %s%llu to %llu",
                       is_signed ? "-" : "", (unsigned long long)least, (unsigned long long)most);
    }
    store_integer(to, size, number.real < 0 ? 0 - number.magnitude : number.magnitude);
    return HTCH_OK;
}

static htch_status write_real(const value *given, uint8_t *to, size_t size) {
    if (given->kind != VALUE_NUMBER) {
        return wrong_type(given, "a number");
    }
    double real = given->number.real;
    if (!isfinite(real) || (size == sizeof(float) && !htch__number_fit_float(real, &real))) {
        return FAILURE(HTCH_BAD_DATA, "the number does not fit a %zu-bit float", 8 * size);
    }
    if (size == sizeof(float)) {
        const float narrow = (float)real;
        memcpy(to, &narrow, size);
    } else {
        memcpy(to, &real, size);
    }
    return HTCH_OK;
}

static htch_status write_bool(const value *given, uint8_t *to) {
    if (given->kind != VALUE_BOOL) {
        return wrong_type(given, "true or false");
    }
    memcpy(to, &given->boolean, sizeof(bool));
    return HTCH_OK;
}

static htch_status check_text(const value *given, const char *expected) {
    if (given->kind == VALUE_REFERENCE) {
        return FAILURE(HTCH_BAD_DATA,
                       "expected %s, not a reference; write \"@@\" for a plain \"@\"", expected);
    }
    if (given->kind != VALUE_STRING) {
        return wrong_type(given, expected);
    }
    if (strlen(given->string.text) != given->string.length) {
        return FAILURE(HTCH_BAD_DATA, "a C string cannot hold \\u0000");
    }
    return HTCH_OK;
}

static htch_status write_string(const field_context *context, const value *given, uint8_t *to) {
    if (check_text(given, "a string") != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    const char *copy =
        htch__arena_string(context->strings, given->string.text, given->string.length);
    memcpy(to, &copy, sizeof copy);
    return copy != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

static htch_status write_enum(const value *given, const char *const *names, uint8_t *to,
                              size_t size) {
    if (check_text(given, "a name in quotes") != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    for (size_t i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], given->string.text) == 0) {
            store_integer(to, size, i);
            return HTCH_OK;
        }
    }
    suggestion search = {.wrong = given->string.text};
    htch__error_set("\"%s\" is not one of", search.wrong);
    for (size_t i = 0; names[i] != NULL; i++) {
        htch__error_append("%s \"%s\"", i > 0 ? "," : "", names[i]);
        htch__suggest_consider(&search, names[i]);
    }
    htch__suggest_append(&search);
    return HTCH_BAD_DATA;
}

static uint32_t hex_digit(char digit) {
    const uint32_t code = (uint8_t)digit;
    return code <= '9' ? code - '0' : (code | 0x20U) - 'a' + 10;
}

static htch_status write_color(const value *given, uint8_t *to) {
    static const char expected[] = "a colour, \"#rrggbb\" or \"#rrggbbaa\"";
    if (check_text(given, expected) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    const char *text = given->string.text;
    const size_t digits = text[0] == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if ((digits != 6 && digits != 8) || given->string.length != digits + 1) {
        return FAILURE(HTCH_BAD_DATA, "expected %s, not \"%s\"", expected, text);
    }
    to[3] = UINT8_MAX;
    for (size_t i = 0; i < digits / 2; i++) {
        to[i] = (uint8_t)(hex_digit(text[1 + 2 * i]) << 4 | hex_digit(text[2 + 2 * i]));
    }
    return HTCH_OK;
}

static htch_status check_reference(const value *given) {
    if (given->kind == VALUE_STRING) {
        return FAILURE(HTCH_BAD_DATA, "expected a reference; did you mean \"@%s\"?",
                       given->string.text);
    }
    return given->kind == VALUE_REFERENCE ? HTCH_OK : wrong_type(given, "a reference, \"@key\"");
}

static htch_status write_asset(const field_context *context, const value *given, uint8_t *to) {
    if (check_reference(given) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    if (context->links != NULL) {
        const htch_asset asset =
            given->reference.is_link
                ? context->links[given->reference.index].asset
                : htch__prefab_dependency(context->assets, context->prefab, given);
        memcpy(to, &asset, sizeof asset);
        htch__buffer_append(context->used_assets, &asset, sizeof asset);
    }
    return context->used_assets->failed ? HTCH_NO_MEMORY : HTCH_OK;
}

static htch_status write_pool(const field_context *context, const value *given, uint8_t *to) {
    if (check_reference(given) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    if (!given->reference.is_link) {
        return FAILURE(HTCH_BAD_DATA, "expected a prefab, not \"@%s\"", given->reference.key);
    }
    if (context->links != NULL) {
        memcpy(to, &context->links[given->reference.index].pool, sizeof(htch_pool));
    }
    return HTCH_OK;
}

static htch_status write_value(const field_context *context, const htch_field *field,
                               const value *given, uint8_t *to) {
    const size_t size = field->size / field->count;
    switch (field->type) {
    case HTCH_FIELD_BOOL:
        return write_bool(given, to);
    case HTCH_FIELD_F32:
    case HTCH_FIELD_F64:
        return write_real(given, to, size);
    case HTCH_FIELD_STRING:
        return write_string(context, given, to);
    case HTCH_FIELD_ENUM:
        return write_enum(given, field->names, to, size);
    case HTCH_FIELD_COLOR:
        return write_color(given, to);
    case HTCH_FIELD_ASSET:
        return write_asset(context, given, to);
    case HTCH_FIELD_POOL:
        return write_pool(context, given, to);
    case HTCH_FIELD_KEPT:
        return FAILURE(HTCH_BAD_DATA, "a kept field is made by on_create, so a file cannot set it");
    default:
        return write_integer(given, field->type <= HTCH_FIELD_I64, to, size);
    }
}

/* One component being written. */
typedef struct field_writer {
    const field_context *context;
    const component_type *type;
    const char *path;
    byte_buffer name; /* of the member at hand, with the groups it is in: "a.b" */
    uint8_t *data;
} field_writer;

static const char *current_name(const field_writer *writer) {
    return (const char *)writer->name.bytes;
}

static htch_status locate(const field_writer *writer, htch_status status, const value *given,
                          text_place place) {
    if (status != HTCH_OK) {
        htch__error_prepend("%s.%s: ", writer->path, current_name(writer));
        htch__error_prepend_place(htch__value_file(given), place);
    }
    return status;
}

static htch_status write_field(field_writer *writer, const htch_field *field, const value *given) {
    uint8_t *to = writer->data + field->offset;
    if (field->count == 1 || field->type == HTCH_FIELD_KEPT) {
        return locate(writer, write_value(writer->context, field, given, to), given,
                      htch__value_place(given));
    }
    if (given->kind != VALUE_ARRAY || given->list.count != field->count) {
        htch__error_set("expected an array of %u values", field->count);
        return locate(writer, HTCH_BAD_DATA, given, htch__value_place(given));
    }
    for (uint32_t i = 0; i < field->count; i++, to += field->size / field->count) {
        const value *item = &given->list.items[i];
        const htch_status status = write_value(writer->context, field, item, to);
        if (status != HTCH_OK) {
            htch__buffer_format(&writer->name, "[%u]", i);
            return locate(writer, status, item, htch__value_place(item));
        }
    }
    return HTCH_OK;
}

static htch_status unknown_field(const field_writer *writer, const value *member) {
    suggestion search = {.wrong = current_name(writer)};
    size_t cursor = 0;
    for (const table_entry *entry; (entry = htch__table_next(&writer->type->fields, &cursor));) {
        htch__suggest_consider(&search, entry->key);
    }
    if (strchr(member->name, '.') != NULL) {
        htch__error_set("unknown field; write \"a.b\" as a nested object, \"a\": {\"b\": ...}");
    } else {
        htch__error_set("unknown field \"%s\"", member->name);
        htch__suggest_append(&search);
    }
    return locate(writer, HTCH_BAD_DATA, member, htch__value_name_place(member));
}

static htch_status write_members(field_writer *writer, const value *object);

static htch_status write_member(field_writer *writer, const value *member) {
    const htch_field *field = htch__table_get(&writer->type->fields, current_name(writer));
    if (field == NULL || strchr(member->name, '.') != NULL) {
        return unknown_field(writer, member);
    }
    if (member->kind == VALUE_NULL) {
        return HTCH_OK;
    }
    if (!htch__field_is_group(field)) {
        return write_field(writer, field, member);
    }
    if (member->kind != VALUE_OBJECT) {
        return locate(writer, wrong_type(member, "an object"), member, htch__value_place(member));
    }
    htch__buffer_text(&writer->name, ".");
    return write_members(writer, member);
}

static htch_status write_members(field_writer *writer, const value *object) {
    const size_t prefix = writer->name.size;
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < object->list.count && status == HTCH_OK; i++) {
        const value *member = &object->list.items[i];
        writer->name.size = prefix;
        htch__buffer_text(&writer->name, member->name);
        status = writer->name.failed ? HTCH_NO_MEMORY : write_member(writer, member);
    }
    return status;
}

htch_status htch__fields_write(const field_context *context, const component_type *type,
                               const value *object, const char *path, uint8_t *data) {
    field_writer writer = {.context = context, .type = type, .path = path};
    writer.name.allocator = context->strings->allocator;
    writer.data = data;
    const htch_status status = write_members(&writer, object);
    htch__buffer_free(&writer.name);
    return status;
}
