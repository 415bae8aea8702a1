#include "prefab/component.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/pages.h"

/* A type's alignment divides its size. */
static size_t natural_align(size_t size) {
    size_t align = 1;
    while (size != 0 && align < DEFAULT_ALIGN && size % (align * 2) == 0) {
        align *= 2;
    }
    return align;
}

static htch_status copy_desc(component_type *type, const htch_component_desc *desc) {
    if (desc->align != 0 && (!htch__is_power_of_two(desc->align) || desc->align > PAGES_ALIGN)) {
        return FAILURE(HTCH_INVALID, "align must be a power of two up to %d; use _Alignof",
                       PAGES_ALIGN);
    }
    const shape_desc shape = {desc->size, desc->fields, desc->field_count, desc->defaults, false};
    const htch_status status = htch__shape_make(&shape, &type->arena, &type->shape);
    if (status != HTCH_OK) {
        return status;
    }
    type->desc = *desc;
    type->desc.name = htch__arena_copy(&type->arena, desc->name);
    type->desc.align = desc->align != 0 ? desc->align : natural_align(desc->size);
    type->desc.fields = type->shape.fields;
    type->desc.defaults = type->shape.defaults;
    return type->desc.name != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

static void free_type(component_type *type) {
    htch__shape_free(&type->shape);
    memory_arena arena = type->arena;
    htch__arena_free(&arena);
}

static component_type *new_type(component_registry *registry) {
    component_type **types = htch__grow(registry->allocator, registry->types, &registry->capacity,
                                        registry->count + 1, sizeof(component_type *));
    if (types == NULL) {
        return NULL;
    }
    registry->types = types;
    memory_arena arena = {.allocator = registry->allocator};
    component_type *type = htch__arena_alloc(&arena, sizeof *type);
    if (type != NULL) {
        type->id.id = (uint32_t)registry->count + 1;
        type->arena = arena;
    }
    return type;
}

htch_status htch__components_add(component_registry *registry, const htch_component_desc *desc,
                                 htch_component *out) {
    if (desc == NULL || desc->name == NULL || desc->name[0] == '\0') {
        return FAILURE(HTCH_INVALID, "a component needs a desc with a name");
    }
    if (htch__table_get(&registry->by_name, desc->name) != NULL) {
        return FAILURE(HTCH_EXISTS, "a component called \"%s\" is registered already", desc->name);
    }
    component_type *type = new_type(registry);
    if (type == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = copy_desc(type, desc);
    if (status == HTCH_OK && !htch__table_set(&registry->by_name, type->desc.name, type)) {
        status = HTCH_NO_MEMORY;
    }
    if (status != HTCH_OK) {
        free_type(type);
        htch__error_prepend("component \"%s\": ", desc->name);
        return status;
    }
    registry->types[registry->count++] = type;
    *out = type->id;
    return HTCH_OK;
}

void htch__components_drop_hooks(component_registry *registry, htch_component component) {
    htch_component_desc *desc = &registry->types[component.id - 1]->desc;
    desc->on_create = NULL;
    desc->on_spawn = NULL;
    desc->on_despawn = NULL;
    desc->on_destroy = NULL;
}

htch_status htch__components_describe(component_registry *registry, htch_component component,
                                      const char *name, const htch_field_desc *desc) {
    if (component.id - 1 >= registry->count) {
        return FAILURE(HTCH_INVALID, "htch_field_describe: that is not a component of this world");
    }
    if (name == NULL) {
        return FAILURE(HTCH_INVALID, "htch_field_describe: `name` is NULL");
    }
    component_type *type = registry->types[component.id - 1];
    const htch_field_desc none = {0};
    const htch_status status =
        htch__shape_describe(&type->shape, name, desc != NULL ? desc : &none, &type->arena);
    if (status != HTCH_OK) {
        htch__error_prepend("component \"%s\": \"%s\": ", type->desc.name, name);
    }
    return status;
}

void htch__components_init(component_registry *registry, const htch_allocator *allocator) {
    *registry = (component_registry){.allocator = allocator, .by_name.allocator = allocator};
}

void htch__components_free(component_registry *registry) {
    for (size_t i = 0; i < registry->count; i++) {
        free_type(registry->types[i]);
    }
    htch__free(registry->allocator, registry->types, registry->capacity * sizeof(component_type *));
    htch__table_free(&registry->by_name);
}
