/* The components that one world knows: checked copies of the game's descs. */
#ifndef HTCH_PREFAB_COMPONENT_H
#define HTCH_PREFAB_COMPONENT_H

#include <hatchery/component.h>

#include "base/arena.h"
#include "base/table.h"

/* So that the offsets in a page of 256 objects fit in 32 bits. */
#define OBJECT_SIZE_MAX ((size_t)16 << 20)

typedef struct component_type {
    htch_component id;
    /* With `align` and `defaults` filled in, and the fields in order of offset. */
    htch_component_desc desc;
    /* From a field's name to its htch_field. The "a" of "a.b" maps to a field of no type. */
    string_table fields;
    memory_arena arena; /* holds this struct too */
} component_type;

typedef struct component_registry {
    const htch_allocator *allocator;
    component_type **types; /* by id - 1 */
    size_t count, capacity;
    string_table by_name;
} component_registry;

void htch__components_init(component_registry *registry, const htch_allocator *allocator);
htch_status htch__components_add(component_registry *registry, const htch_component_desc *desc,
                                 htch_component *out);
void htch__components_free(component_registry *registry);

static inline bool htch__field_is_group(const htch_field *field) {
    return field->type == 0;
}

#endif
