/* The fields of one of the game's structs, checked and copied: a component, or a list's item. */
#ifndef HTCH_PREFAB_SHAPE_H
#define HTCH_PREFAB_SHAPE_H

#include "base/arena.h"
#include "base/table.h"
#include "prefab/field_type.h"

/* So that the offsets in a page of 256 objects fit in 32 bits. */
#define OBJECT_SIZE_MAX ((size_t)16 << 20)

/* A member of a JSON object: a field, or the group "a" of the field "a.b". */
typedef struct shape_member {
    const char *name;        /* the "b" of "a.b" */
    const htch_field *field; /* NULL for a group */
    const field_type *type;
    struct shape_member *first, *last; /* a group's members, in order of offset */
    struct shape_member *next;

    /* These are NULL until htch_field_describe gives them. */
    const char *doc, *asset_type;
    struct struct_shape *item;
} shape_member;

typedef struct struct_shape {
    size_t size;
    const uint8_t *defaults;
    const htch_field *fields; /* in order of offset */
    size_t field_count;
    shape_member top;     /* the group of them all */
    string_table by_name; /* from a whole name, such as "a.b", to its member */
} struct_shape;

/* A struct as the game describes it. */
typedef struct shape_desc {
    size_t size;
    const htch_field *fields;
    size_t field_count;
    const void *defaults;
    bool is_item;
} shape_desc;

/* Free `out` after a failure too. Most of it is in `arena`. */
htch_status htch__shape_make(const shape_desc *desc, memory_arena *arena, struct_shape *out);
void htch__shape_free(struct_shape *shape);

/* htch_field_describe. A failure changes nothing. */
htch_status htch__shape_describe(struct_shape *shape, const char *name, const htch_field_desc *desc,
                                 memory_arena *arena);

/* HTCH_BAD_DATA if a list, at any depth, has not been described. */
htch_status htch__shape_check_lists(const struct_shape *shape);

/* The one field of an item that is a plain value, and not a struct; or NULL. */
static inline const shape_member *htch__shape_plain_value(const struct_shape *item) {
    return item->field_count == 1 && item->fields->name[0] == '\0' ? item->top.first : NULL;
}

#endif
