#include "net/schema.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

#define SHOWN_NAME_MAX 128

static bool is_sent(const htch_field *field) {
    return htch__field_type(field->type)->is_plain;
}

static size_t count_sent_fields(const component_type *type) {
    size_t count = 0;
    for (size_t i = 0; type->desc.replicated && i < type->desc.field_count; i++) {
        count += is_sent(&type->desc.fields[i]);
    }
    return count;
}

bool htch__component_is_sent(const component_type *type) {
    return count_sent_fields(type) > 0;
}

static wire_field describe(const htch_field *field) {
    wire_field sent = {*field, .value_size = field->size / field->count, .largest = UINT64_MAX};
    if (field->type == HTCH_FIELD_COLOR) {
        sent.value_size = 1;
    } else if (field->type == HTCH_FIELD_BOOL) {
        sent.largest = 1;
    } else if (field->type == HTCH_FIELD_ENUM) {
        sent.largest = htch__count_strings(field->names) - 1;
    }
    return sent;
}

static int by_name(const void *left, const void *right) {
    const wire_field *a = left;
    const wire_field *b = right;
    return strcmp(a->field.name, b->field.name);
}

bool htch__schema_add(wire_schema *schema, const component_type *type) {
    wire_component *components =
        htch__grow(schema->arena.allocator, schema->components, &schema->capacity,
                   schema->count + 1, sizeof *components);
    if (components == NULL) {
        return false;
    }
    schema->components = components;
    wire_component added = {.type = type};
    added.fields = htch__arena_alloc(&schema->arena, count_sent_fields(type) * sizeof(wire_field));
    if (added.fields == NULL) {
        return false;
    }
    for (size_t i = 0; i < type->desc.field_count; i++) {
        const htch_field *field = &type->desc.fields[i];
        if (is_sent(field)) {
            added.fields[added.field_count++] = describe(field);
            added.size += field->size;
        }
    }
    qsort(added.fields, added.field_count, sizeof(wire_field), by_name);
    components[schema->count++] = added;
    return true;
}

size_t htch__schema_find(const wire_schema *schema, const component_type *type) {
    size_t number = 0;
    while (number < schema->count && schema->components[number].type != type) {
        number++;
    }
    return number;
}

void htch__schema_free(wire_schema *schema) {
    htch__free(schema->arena.allocator, schema->components,
               schema->capacity * sizeof(wire_component));
    htch__arena_free(&schema->arena);
}

/* --- The description --- */

static void put_name(byte_buffer *out, const char *name) {
    htch__put_text(out, name, strlen(name));
}

static void put_field(byte_buffer *out, const htch_field *field) {
    put_name(out, field->name);
    htch__put_byte(out, field->type);
    htch__put_number(out, field->count);
    htch__put_number(out, field->size);
    htch__put_number(out, htch__count_strings(field->names));
    for (const char *const *name = field->names; *name != NULL; name++) {
        put_name(out, *name);
    }
}

void htch__schema_put(const wire_schema *schema, size_t first, byte_buffer *out) {
    const size_t start = htch__message_begin(out, MESSAGE_COMPONENTS);
    for (size_t number = first; number < schema->count; number++) {
        const wire_component *component = &schema->components[number];
        put_name(out, component->type->desc.name);
        htch__put_number(out, component->field_count);
        for (size_t i = 0; i < component->field_count; i++) {
            put_field(out, &component->fields[i].field);
        }
    }
    htch__message_end(out, start);
}

static int shown_length(wire_text name) {
    return (int)htch__min_size(name.length, SHOWN_NAME_MAX);
}

static htch_status take_field(wire_reader *in, const htch_field *own) {
    const wire_text name = htch__take_text(in);
    if (!htch__text_is(name, own->name)) {
        return FAILURE(HTCH_BAD_DATA, "the server has \"%.*s\" where this client has \"%s\"",
                       shown_length(name), name.bytes, own->name);
    }
    bool is_same = htch__take_byte(in) == own->type && htch__take_number(in) == own->count &&
                   htch__take_number(in) == own->size &&
                   htch__take_number(in) == htch__count_strings(own->names);
    for (const char *const *value = own->names; is_same && *value != NULL; value++) {
        is_same = htch__text_is(htch__take_text(in), *value);
    }
    return is_same ? HTCH_OK
                   : FAILURE(HTCH_BAD_DATA, "\"%s\" has another type, size or list of names",
                             own->name);
}

static htch_status take_fields(wire_reader *in, const wire_component *own) {
    const uint64_t count = htch__take_number(in);
    if (count != own->field_count) {
        return FAILURE(HTCH_BAD_DATA, "the server sends %llu, and this client expects %zu",
                       (unsigned long long)count, own->field_count);
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < own->field_count && status == HTCH_OK; i++) {
        status = take_field(in, &own->fields[i].field);
    }
    return status;
}

static const component_type *find_sent(const component_registry *registry, wire_text name) {
    for (size_t i = 0; i < registry->count; i++) {
        const component_type *type = registry->types[i];
        if (htch__text_is(name, type->desc.name) && htch__component_is_sent(type)) {
            return type;
        }
    }
    return NULL;
}

static htch_status take_component(wire_schema *schema, const component_registry *registry,
                                  wire_reader *in) {
    const wire_text name = htch__take_text(in);
    const component_type *type = find_sent(registry, name);
    if (type == NULL) {
        return FAILURE(HTCH_BAD_DATA,
                       "the server has replicated fields in component \"%.*s\", and this client "
                       "has none; register it alike on both",
                       shown_length(name), name.bytes);
    }
    if (htch__schema_find(schema, type) < schema->count) {
        return FAILURE(HTCH_BAD_DATA, "component \"%s\" is described twice", type->desc.name);
    }
    if (!htch__schema_add(schema, type)) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status = take_fields(in, &schema->components[schema->count - 1]);
    if (status != HTCH_OK) {
        htch__error_prepend("component \"%s\" has other replicated fields on the server: ",
                            type->desc.name);
    }
    return status;
}

htch_status htch__schema_take(wire_schema *schema, const component_registry *registry,
                              wire_reader *in) {
    htch_status status = HTCH_OK;
    while (status == HTCH_OK && in->left > 0) {
        status = take_component(schema, registry, in);
    }
    return status;
}

htch_status htch__schema_check_complete(const wire_schema *schema,
                                        const component_registry *registry) {
    for (size_t i = 0; i < registry->count; i++) {
        const component_type *type = registry->types[i];
        if (htch__component_is_sent(type) && htch__schema_find(schema, type) == schema->count) {
            return FAILURE(HTCH_BAD_DATA,
                           "this client has replicated fields in component \"%s\", and the server "
                           "has none; register it alike on both",
                           type->desc.name);
        }
    }
    return HTCH_OK;
}

/* --- Values --- */

/* Turns one value from the machine's byte order to the wire's, or back. */
static void copy_value(uint8_t *to, const uint8_t *from, size_t size) {
    const uint16_t one = 1;
    const bool is_little_endian = *(const uint8_t *)&one == 1;
    for (size_t i = 0; i < size; i++) {
        to[i] = from[is_little_endian ? i : size - 1 - i];
    }
}

static uint64_t read_value(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size-- > 0) {
        value = value << 8 | bytes[size];
    }
    return value;
}

const char *htch__values_put(const wire_component *component, const uint8_t *data,
                             byte_buffer *out) {
    const char *flawed = NULL;
    uint8_t *next = htch__buffer_extend(out, component->size);
    for (size_t i = 0; next != NULL && i < component->field_count; i++) {
        const wire_field *sent = &component->fields[i];
        for (size_t at = 0; at < sent->field.size; at += sent->value_size) {
            copy_value(next, data + sent->field.offset + at, sent->value_size);
            if (read_value(next, sent->value_size) > sent->largest) {
                memset(next, 0, sent->value_size);
                flawed = sent->field.name;
            }
            next += sent->value_size;
        }
    }
    return flawed;
}

htch_status htch__values_check(const wire_component *component, const uint8_t *values) {
    for (size_t i = 0; i < component->field_count; i++) {
        const wire_field *sent = &component->fields[i];
        for (size_t at = 0; at < sent->field.size; at += sent->value_size) {
            const uint64_t value = read_value(values + at, sent->value_size);
            if (value > sent->largest) {
                return FAILURE(HTCH_BAD_DATA, "%llu is out of range for \"%s\" of component \"%s\"",
                               (unsigned long long)value, sent->field.name,
                               component->type->desc.name);
            }
        }
        values += sent->field.size;
    }
    return HTCH_OK;
}

void htch__values_store(const wire_component *component, const uint8_t *values, uint8_t *data) {
    for (size_t i = 0; i < component->field_count; i++) {
        const wire_field *sent = &component->fields[i];
        for (size_t at = 0; at < sent->field.size; at += sent->value_size) {
            copy_value(data + sent->field.offset + at, values + at, sent->value_size);
        }
        values += sent->field.size;
    }
}
