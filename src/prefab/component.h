/* The components that one world knows: checked copies of the game's descs. */
#ifndef HTCH_PREFAB_COMPONENT_H
#define HTCH_PREFAB_COMPONENT_H

#include "prefab/shape.h"

typedef struct component_type {
    htch_component id;
    /* With `align` and `defaults` filled in, and the fields in order of offset. */
    htch_component_desc desc;
    struct_shape shape;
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
void htch__components_drop_hooks(component_registry *registry, htch_component component);
htch_status htch__components_describe(component_registry *registry, htch_component component,
                                      const char *name, const htch_field_desc *desc);
void htch__components_free(component_registry *registry);

#endif
