/* A merged prefab and a world's components, turned into bytes. An object is its transform followed
 * by its components. A blueprint never changes: a reload makes a new one. */
#ifndef HTCH_PREFAB_LAYOUT_H
#define HTCH_PREFAB_LAYOUT_H

#include "prefab/layout_field.h"
#include "prefab/prefab.h"

#define NO_OFFSET UINT32_MAX

typedef struct object_part {
    const component_type *type;
    uint32_t offset;
} object_part;

typedef struct byte_span {
    uint32_t offset, size;
} byte_span;

/* The objects of one node of the prefab's tree. */
typedef struct object_layout {
    uint32_t stride, align; /* the stride is a multiple of 8 */
    const uint8_t *template;
    const object_part *parts; /* in order of registration */
    const byte_span *resets;  /* all but the kept fields */
    const uint32_t *offsets;  /* by component id */
    uint32_t part_count, reset_count, offset_count;
    bool has_kept_fields, has_on_create, has_on_spawn, has_on_despawn, has_on_destroy;

    const char *name; /* "" for the root */
    const char *path; /* of names from the root: "turret/barrel" */
    uint32_t parent;
    double auto_despawn; /* a child's own */
} object_layout;

typedef struct prefab_blueprint {
    const object_layout *nodes;  /* as in the prefab: parents first */
    const uint32_t *spawn_order; /* the nodes, children first */
    uint32_t node_count;
    policy_layer policy;
    byte_buffer used_assets; /* each htch_asset in a template, for the owner to hold */
    memory_arena arena;
} prefab_blueprint;

typedef struct blueprint_source {
    htch_assets *assets;
    htch_asset prefab;
    const link_target *links; /* NULL to only check the document against the components */
    const component_registry *components;
    bool ignore_unknown_components;
} blueprint_source;

/* On failure there is nothing to free. */
htch_status htch__blueprint_build(const blueprint_source *source, prefab_blueprint *out);
void htch__blueprint_free(prefab_blueprint *blueprint);

static inline uint32_t htch__layout_offset(const object_layout *layout, htch_component component) {
    return component.id < layout->offset_count ? layout->offsets[component.id] : NO_OFFSET;
}

#endif
