#include "prefab/field_writer.h"

#include <string.h>

#include "assets/subscriber.h"
#include "assets/types/kinds.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "codec/json/number.h"
#include "prefab/error_location.h"
#include "prefab/reference_text.h"
#include "prefab/settings.h"

/* An item can be written in three bytes, however large its struct is. */
#define LIST_BYTES_MAX ((size_t)1 << 30)

/* --- Single values. A message gives only the cause --- */

static htch_status wrong_type(const value *given, const char *expected) {
    return FAILURE(HTCH_BAD_DATA, "expected %s, not %s", expected,
                   htch__value_kind_name(given->kind));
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
    htch__integer_store(to, size, number.real < 0 ? 0 - number.magnitude : number.magnitude);
    return HTCH_OK;
}

static htch_status write_real(const value *given, bool takes_words, uint8_t *to, size_t size) {
    double real = 0;
    if (given->kind == VALUE_NUMBER) {
        real = given->number.real;
        if (!isfinite(real) || (size == sizeof(float) && !htch__number_fit_float(real, &real))) {
            return FAILURE(HTCH_BAD_DATA, "the number does not fit a %zu-bit float", 8 * size);
        }
    } else if (!takes_words || !htch__word_as_real(given, &real)) {
        return wrong_type(given, "a number");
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

static htch_status write_enum(const value *given, const char *const *names, uint8_t *to,
                              size_t size) {
    if (check_text(given, "a name in quotes") != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    for (size_t i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], given->string.text) == 0) {
            htch__integer_store(to, size, i);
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

static htch_status write_string(field_writer *writer, const value *given, uint8_t *to) {
    const bool is_key = given->kind == VALUE_REFERENCE && given->reference.is_deferred;
    if (!is_key && check_text(given, "a string") != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    const char *text = is_key ? given->reference.key : given->string.text;
    const size_t size = strlen(text) + 1;
    char *copy = writer->calls->allocate(writer, size, 1);
    if (copy == NULL) {
        return HTCH_NO_MEMORY;
    }
    memcpy(copy, text, size);
    memcpy(to, &copy, sizeof copy);
    return HTCH_OK;
}

static htch_status check_asset_type(htch_assets *assets, const char *key, const char *wanted) {
    const asset_kind *kind = htch__kind_as_loaded(assets, key);
    if (strcmp(kind->name, wanted) == 0 ||
        (kind == htch__sprite_kind() && strcmp(wanted, "texture") == 0)) {
        return HTCH_OK;
    }
    return FAILURE(HTCH_BAD_DATA, "expected an asset of the type \"%s\", but \"@%s\" is \"%s\"",
                   wanted, key, kind->name);
}

static htch_status write_asset(field_writer *writer, const shape_member *member, const value *given,
                               uint8_t *to) {
    if (check_reference(given) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    const char *key = given->reference.key;
    if (given->reference.is_deferred) {
        return FAILURE(HTCH_BAD_DATA,
                       "a deferred reference is not loaded, so it fills only a pool field or a "
                       "string field; write \"@%s\"",
                       key);
    }
    if (member->asset_type != NULL &&
        check_asset_type(writer->assets, key, member->asset_type) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    return writer->calls->write_asset(writer, given, to);
}

static htch_status write_pool(field_writer *writer, const value *given, uint8_t *to) {
    if (check_reference(given) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    if (!htch__key_names_prefab(given->reference.key)) {
        return FAILURE(HTCH_BAD_DATA, "expected a prefab, not \"@%s\"", given->reference.key);
    }
    return writer->calls->write_pool(writer, given, to);
}

static htch_status write_instance(field_writer *writer, const value *given, uint8_t *to) {
    if (check_text(given, "an instance, such as \"#\" or \"#/child\"") != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    return writer->calls->write_instance(writer, given, to);
}

/* Only an enum needs the division. */
static size_t value_size(const shape_member *member) {
    return member->type->size != 0 ? member->type->size : htch__field_value_size(member->field);
}

static htch_status write_by_form(field_writer *writer, const shape_member *member,
                                 const value *given, uint8_t *to) {
    const size_t size = value_size(member);
    switch (member->type->form) {
    case FORM_BOOL:
        return write_bool(given, to);
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        return write_integer(given, member->type->form == FORM_SIGNED, to, size);
    case FORM_REAL:
        return write_real(given, writer->is_override, to, size);
    case FORM_STRING:
        return write_string(writer, given, to);
    case FORM_ENUM:
        return write_enum(given, member->field->names, to, size);
    case FORM_COLOR:
        return write_color(given, to);
    case FORM_ASSET:
        return write_asset(writer, member, given, to);
    case FORM_POOL:
        return write_pool(writer, given, to);
    case FORM_INSTANCE:
        return write_instance(writer, given, to);
    default:
        return FAILURE(HTCH_BAD_DATA, "a kept field is made by on_create, so a file cannot set it");
    }
}

/* Gives a string that starts with "@" the meaning that a prefab's merge would have given it. */
static NOINLINE htch_status write_unmerged(field_writer *writer, const shape_member *member,
                                           const value *given, uint8_t *to) {
    value merged = *given;
    if (!htch__is_reference(given)) {
        merged.string = (value_string){given->string.text + 1, given->string.length - 1};
        return write_by_form(writer, member, &merged, to);
    }
    file_reference read;
    const htch_status status =
        htch__reference_read(htch__assets_files(writer->assets), given, &read);
    if (status != HTCH_OK) {
        return status;
    }
    merged.kind = VALUE_REFERENCE;
    merged.reference = (value_reference){
        .key = read.key.text,
        .is_link = read.names_prefab && !read.is_deferred,
        .is_deferred = read.is_deferred,
    };
    return write_by_form(writer, member, &merged, to);
}

/* --- Fields, lists and structs. A message starts with the place --- */

htch_status htch__writer_excuse(const field_writer *writer, htch_status status) {
    if (status == HTCH_OK || status == HTCH_NO_MEMORY || writer->on_fault == NULL) {
        return status;
    }
    writer->on_fault(writer->fault_context);
    return HTCH_OK;
}

static htch_status locate(const field_writer *writer, const value *given, htch_status status) {
    if (status != HTCH_OK) {
        htch__locate_value(writer->root, given);
    }
    return status;
}

/* A struct being written. */
typedef struct struct_target {
    const struct_shape *shape;
    uint8_t *item;    /* NULL for a component, whose fields are opened one by one */
    byte_buffer name; /* of the group at hand, with its dot */
} struct_target;

static htch_status write_struct(field_writer *writer, const struct_shape *shape,
                                const value *object, uint8_t *item);
static htch_status write_field(field_writer *writer, const shape_member *member, const value *given,
                               uint8_t *to);

/* An item that is excused is left out, and the later ones move up. `list` starts empty. */
static htch_status write_items(field_writer *writer, const struct_shape *shape, value_list given,
                               uint8_t *items, htch_items *list) {
    const shape_member *plain = htch__shape_plain_value(shape);
    htch_status status = HTCH_OK;
    writer->list_depth++;
    for (size_t i = 0; status == HTCH_OK && i < given.count; i++) {
        uint8_t *item = items + list->count * shape->size;
        memcpy(item, shape->defaults, shape->size);
        status = plain != NULL
                     ? write_field(writer, plain, &given.items[i], item + plain->field->offset)
                     : write_struct(writer, shape, &given.items[i], item);
        list->count += status == HTCH_OK;
        status = htch__writer_excuse(writer, status);
    }
    writer->list_depth--;
    list->items = list->count > 0 ? items : NULL;
    return status;
}

static htch_status write_list(field_writer *writer, const struct_shape *shape, const value *given,
                              uint8_t *to) {
    if (given->kind != VALUE_ARRAY) {
        return locate(writer, given, wrong_type(given, "an array"));
    }
    const size_t count = given->list.count;
    if (count > (LIST_BYTES_MAX - writer->list_bytes) / shape->size) {
        htch__error_set("the items of all lists together pass the limit of %zu bytes",
                        LIST_BYTES_MAX);
        return locate(writer, given, HTCH_TOO_LARGE);
    }
    writer->list_bytes += count * shape->size;
    uint8_t *items = NULL;
    if (count > 0) {
        items = writer->calls->allocate(writer, count * shape->size, DEFAULT_ALIGN);
        if (items == NULL) {
            return HTCH_NO_MEMORY;
        }
    }
    htch_items list = {0};
    const htch_status status = write_items(writer, shape, given->list, items, &list);
    memcpy(to, &list, sizeof list);
    return status;
}

static htch_status write_value(field_writer *writer, const shape_member *member, const value *given,
                               uint8_t *to) {
    if (member->type->form == FORM_REAL && given->kind == VALUE_NUMBER) {
        /* Most values are these, so they skip what the others need. */
        return locate(writer, given, write_real(given, false, to, member->type->size));
    }
    if (member->type->form == FORM_LIST) {
        return write_list(writer, member->item, given, to);
    }
    if (given->kind == VALUE_NULL && member->type->can_be_none &&
        (writer->is_override || writer->list_depth > 0)) {
        memset(to, 0, member->type->size);
        return HTCH_OK;
    }
    const bool is_unmerged =
        writer->is_override && given->kind == VALUE_STRING && given->string.text[0] == '@';
    return locate(writer, given,
                  is_unmerged ? write_unmerged(writer, member, given, to)
                              : write_by_form(writer, member, given, to));
}

static htch_status write_field(field_writer *writer, const shape_member *member, const value *given,
                               uint8_t *to) {
    const htch_field *field = member->field;
    if (field->count == 1 || field->type == HTCH_FIELD_KEPT) {
        return write_value(writer, member, given, to);
    }
    if (given->kind != VALUE_ARRAY || given->list.count != field->count) {
        return BAD_VALUE(writer->root, given, "expected an array of %u values", field->count);
    }
    const size_t size = value_size(member);
    htch_status status = HTCH_OK;
    for (uint32_t i = 0; status == HTCH_OK && i < field->count; i++) {
        status = write_value(writer, member, &given->list.items[i], to + i * size);
        status = htch__writer_excuse(writer, status);
    }
    return status;
}

/* As in a variant, a null brings back the default. A field that can be none becomes that. */
static htch_status write_named_field(field_writer *writer, const struct_target *target,
                                     const shape_member *member, const value *given) {
    const htch_field *field = member->field;
    if (given->kind == VALUE_NULL && field->type == HTCH_FIELD_KEPT) {
        return HTCH_OK;
    }
    uint8_t *to = target->item != NULL ? target->item + field->offset
                                       : writer->calls->open_field(writer, member);
    if (to == NULL) {
        return HTCH_NO_MEMORY;
    }
    const bool is_null = given->kind == VALUE_NULL;
    const htch_status status = is_null ? HTCH_OK : write_field(writer, member, given, to);
    if (is_null && member->type->can_be_none) {
        memset(to, 0, field->size);
    } else if (is_null || status != HTCH_OK) {
        memcpy(to, target->shape->defaults + field->offset, field->size);
    }
    if (target->item == NULL) {
        writer->calls->close_field(writer, status == HTCH_OK);
    }
    return status;
}

static htch_status write_null_group(field_writer *writer, const struct_target *target,
                                    const shape_member *group, const value *null) {
    htch_status status = HTCH_OK;
    for (const shape_member *member = group->first; status == HTCH_OK && member != NULL;
         member = member->next) {
        status = member->field != NULL ? write_named_field(writer, target, member, null)
                                       : write_null_group(writer, target, member, null);
    }
    return status;
}

static htch_status unknown_field(const field_writer *writer, const struct_shape *shape,
                                 const char *name, const value *given) {
    suggestion search = {.wrong = name};
    size_t cursor = 0;
    for (const table_entry *entry; (entry = htch__table_next(&shape->by_name, &cursor)) != NULL;) {
        htch__suggest_consider(&search, entry->key);
    }
    if (strchr(given->name, '.') != NULL) {
        htch__error_set("unknown field; write \"a.b\" as a nested object, \"a\": {\"b\": ...}");
    } else {
        htch__error_set("unknown field \"%s\"", given->name);
        htch__suggest_append(&search);
    }
    htch__locate_name(writer->root, given);
    return HTCH_BAD_DATA;
}

static htch_status write_members(field_writer *writer, struct_target *target, const value *object);

static htch_status write_member(field_writer *writer, struct_target *target, const value *given) {
    const bool is_nested = target->name.size > 0;
    if (is_nested) {
        htch__buffer_text(&target->name, given->name);
    }
    if (target->name.failed) {
        return HTCH_NO_MEMORY;
    }
    const char *name = is_nested ? (const char *)target->name.bytes : given->name;
    const shape_member *member = htch__table_get(&target->shape->by_name, name);
    if (member == NULL || strchr(given->name, '.') != NULL) {
        return unknown_field(writer, target->shape, name, given);
    }
    if (member->field != NULL) {
        return write_named_field(writer, target, member, given);
    }
    if (given->kind == VALUE_NULL) {
        return write_null_group(writer, target, member, given);
    }
    htch__buffer_format(&target->name, "%s.", is_nested ? "" : name);
    return write_members(writer, target, given);
}

static htch_status write_members(field_writer *writer, struct_target *target, const value *object) {
    if (object->kind != VALUE_OBJECT) {
        return locate(writer, object, wrong_type(object, "an object"));
    }
    const size_t prefix = target->name.size;
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < object->list.count; i++) {
        target->name.size = prefix;
        status = htch__writer_excuse(writer, write_member(writer, target, &object->list.items[i]));
    }
    return status;
}

/* NOLINTBEGIN(readability-non-const-parameter): `item` is written through the target. */
static htch_status write_struct(field_writer *writer, const struct_shape *shape,
                                const value *object, uint8_t *item) {
    struct_target target = {shape, item, {.allocator = shape->by_name.allocator}};
    const htch_status status = write_members(writer, &target, object);
    htch__buffer_free(&target.name);
    return status;
}
/* NOLINTEND(readability-non-const-parameter) */

htch_status htch__fields_write(field_writer *writer, const struct_shape *shape,
                               const value *object) {
    return write_struct(writer, shape, object, NULL);
}
