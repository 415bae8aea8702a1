/* The components whose fields cross the wire, numbered as the stream numbers them. Both ends sort
 * the fields by name, so their structs may be laid out differently. */
#ifndef HTCH_NET_SCHEMA_H
#define HTCH_NET_SCHEMA_H

#include "net/wire.h"
#include "prefab/component.h"

typedef struct wire_field {
    htch_field field;
    size_t value_size; /* of what is sent as one little-endian integer */
    uint64_t largest;  /* of those */
} wire_field;

typedef struct wire_component {
    const component_type *type; /* the world's */
    wire_field *fields;
    size_t field_count;
    size_t size; /* of all its values */
} wire_component;

/* Start with `{.arena.allocator = allocator}`. */
typedef struct wire_schema {
    wire_component *components;
    size_t count, capacity;
    memory_arena arena;
} wire_schema;

/* Whether it is replicated and has a field to send. */
bool htch__component_is_sent(const component_type *type);

/* False when out of memory. */
bool htch__schema_add(wire_schema *schema, const component_type *type);
/* The component's number, or the schema's count if it has none. */
size_t htch__schema_find(const wire_schema *schema, const component_type *type);
void htch__schema_free(wire_schema *schema);

/* Writes a message with the components from `first` on. */
void htch__schema_put(const wire_schema *schema, size_t first, byte_buffer *out);
/* Reads that message. HTCH_BAD_DATA unless the registry has each, with the same fields. */
htch_status htch__schema_take(wire_schema *schema, const component_registry *registry,
                              wire_reader *in);
/* HTCH_BAD_DATA if the registry has one to send that the schema lacks. */
htch_status htch__schema_check_complete(const wire_schema *schema,
                                        const component_registry *registry);

/* A value out of range goes as 0, and its field's name is returned. Otherwise NULL. */
const char *htch__values_put(const wire_component *component, const uint8_t *data,
                             byte_buffer *out);
/* In both, `values` has the component's `size`. */
htch_status htch__values_check(const wire_component *component, const uint8_t *values);
void htch__values_store(const wire_component *component, const uint8_t *values, uint8_t *data);

#endif
