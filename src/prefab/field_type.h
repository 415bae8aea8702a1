/* What the library knows of each htch_field_type. */
#ifndef HTCH_PREFAB_FIELD_TYPE_H
#define HTCH_PREFAB_FIELD_TYPE_H

#include <hatchery/component.h>

/* How a value is written in a file. Types of one form differ only in size. */
typedef enum field_form {
    FORM_BOOL,
    FORM_SIGNED,
    FORM_UNSIGNED,
    FORM_REAL,
    FORM_STRING,
    FORM_ENUM,
    FORM_COLOR,
    FORM_ASSET,
    FORM_POOL,
    FORM_LIST,
    FORM_INSTANCE,
    FORM_KEPT,
} field_form;

typedef struct field_type {
    size_t size; /* of one value; 0 where the game's own type decides */
    field_form form;
    bool is_plain;      /* Its bytes are the whole value, so a server can send them. */
    bool needs_holding; /* It points at memory, an asset or a prefab that must be kept. */
    bool can_be_none;   /* A null makes it zero. */
    bool is_per_object; /* It differs between objects, so a shared list cannot have it. */
} field_type;

/* NULL if `type` is not an htch_field_type. */
const field_type *htch__field_type(htch_field_type type);

/* The size of one of the field's `count` values. */
static inline size_t htch__field_value_size(const htch_field *field) {
    return field->count == 1 ? field->size : field->size / field->count;
}

/* Both are for an integer of 1, 2, 4 or 8 bytes, at any alignment. */
void htch__integer_store(uint8_t *to, size_t size, uint64_t bits);
uint64_t htch__integer_load(const uint8_t *from, size_t size);
/* Gives a float or a double, at any alignment. */
double htch__real_load(const uint8_t *from, size_t size);

#endif
