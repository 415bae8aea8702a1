/* A merged prefab and a world's components, turned into bytes. An object is its transform followed
 * by its components. A blueprint never changes: a reload makes a new one. */
#ifndef HTCH_PREFAB_LAYOUT_H
#define HTCH_PREFAB_LAYOUT_H

#include "base/buffer.h"
#include "prefab/component.h"
#include "prefab/prefab.h"

#define NO_OFFSET UINT32_MAX
#define NO_NODE UINT32_MAX

typedef struct placed_component {
    const component_type *type;
    uint32_t offset;
} placed_component;

/* An instance field that the prefab points at a node of its own tree. */
typedef struct node_wire {
    uint32_t node, offset;
    uint32_t target;
} node_wire;

/* The objects of one node of the prefab's tree. */
typedef struct object_layout {
    uint32_t stride, align; /* the stride is a multiple of 8 */
    const uint8_t *template;
    const placed_component *components; /* in order of registration */
    const byte_span *resets;            /* all but the kept fields */
    const uint32_t *offsets;            /* by component id */
    uint32_t component_count, reset_count, offset_count;
    bool has_kept_fields, has_on_create, has_on_spawn, has_on_despawn, has_on_destroy;

    const char *name; /* "" for the root */
    const char *path; /* of names from the root: "turret/barrel" */
    uint32_t parent;
    uint32_t end;        /* Its descendants are the nodes after it and before this one. */
    double auto_despawn; /* a child's own */
} object_layout;

typedef struct prefab_blueprint {
    const object_layout *nodes;  /* as in the prefab: parents first */
    const uint32_t *spawn_order; /* the nodes, children first */
    uint32_t node_count;
    bool is_partial; /* Only in a check: it may lack nodes, so no path counts as wrong. */
    policy_layer policy;
    byte_buffer used_assets; /* each htch_asset in a template, for the owner to hold */
    byte_buffer wires;       /* each a node_wire, in order of node and offset */
    byte_buffer deferred; /* the address of each htch_pool that was written as "@?key", in order */
    memory_arena arena;
} prefab_blueprint;

/* What a link stands for in one world. */
typedef struct link_target {
    htch_pool pool;
    htch_asset asset;
} link_target;

typedef struct blueprint_source {
    htch_assets *assets;
    htch_asset prefab;
    const prefab *document;   /* If set, it stands in for `prefab`, and there are no `links`. */
    const link_target *links; /* NULL to only check the document against the components */
    const component_registry *components;
    bool ignore_unknown_components;
    /* Gives the pool of a deferred reference. It is needed only with `links`. */
    htch_status (*find_pool)(void *context, const char *key, htch_pool *out);
    /* If set, each unknown component or bad value is left out, and this is called with the last
     * error saying why. */
    void (*on_fault)(void *context);
    void *context;
} blueprint_source;

/* On failure there is nothing to free. */
htch_status htch__blueprint_build(const blueprint_source *source, prefab_blueprint *out);
void htch__blueprint_free(prefab_blueprint *blueprint);

/* The node that a path such as "turret/barrel" leads to from the node `from`, or NO_NODE. */
uint32_t htch__blueprint_find(const prefab_blueprint *blueprint, uint32_t from, const char *path);
/* The same, but HTCH_BAD_DATA for none, with a message that gives only the cause. */
htch_status htch__blueprint_need(const prefab_blueprint *blueprint, uint32_t from, const char *path,
                                 uint32_t *out);
/* The node that the prefab points an instance field at, or NO_NODE. */
uint32_t htch__blueprint_wire(const prefab_blueprint *blueprint, uint32_t node, uint32_t offset);
/* Whether the pool at this address in a template or a list was written as "@?key". */
bool htch__blueprint_defers(const prefab_blueprint *blueprint, const uint8_t *address);

static inline uint32_t htch__layout_offset(const object_layout *layout, htch_component component) {
    return component.id < layout->offset_count ? layout->offsets[component.id] : NO_OFFSET;
}

#endif
