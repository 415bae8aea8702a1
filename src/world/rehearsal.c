#include "world/rehearsal.h"

#include "base/limits.h"
#include "base/memory.h"
#include "prefab/error_location.h"
#include "prefab/settings.h"
#include "world/pool/table.h"

static const policy_layer no_settings = {0};

static void on_bad_value(void *faults) {
    (void)htch__excuse(faults, HTCH_BAD_DATA);
}

static htch_policy policy_of(const htch_world *world, const char *key,
                             const policy_layer *in_file) {
    const pool_record *pool = htch__pool_find(world, key);
    return htch__pool_policy(world, in_file, pool != NULL ? &pool->own_policy : &no_settings);
}

/* Only the whole policy shows this fault, since a `max` from any source bounds the prewarming. */
static htch_status check_prewarm(const htch_world *world, const char *key, const prefab *document) {
    const htch_policy policy = policy_of(world, key, &document->nodes[0].policy);
    const value *given = htch__given_member(htch__given_member(document->root, "pool"), "prewarm");
    if (given == NULL || htch__min_size(policy.prewarm, policy.max) <= POOL_OBJECTS_MAX) {
        return HTCH_OK;
    }
    (void)BAD_VALUE(document->root, given, "a pool holds at most %u objects", POOL_OBJECTS_MAX);
    return HTCH_TOO_LARGE;
}

static htch_status lay_out(htch_world *world, const char *key, const prefab *document,
                           fault_handler *faults, prefab_blueprint *out) {
    const blueprint_source source = {
        .assets = world->assets,
        .document = document,
        .components = &world->components,
        .ignore_unknown_components = world->ignore_unknown_components,
        .on_fault = on_bad_value,
        .context = faults,
    };
    const htch_status status = htch__excuse(faults, check_prewarm(world, key, document));
    return status == HTCH_OK ? htch__blueprint_build(&source, out) : status;
}

htch_status htch__rehearse_prefab(htch_world *world, prefab_reading *reading, const char *key,
                                  bool may_use_cache, prefab_blueprint *out) {
    htch_assets *assets = world->assets;
    const prefab *cached =
        may_use_cache ? htch__prefab_of(assets, htch__assets_find(assets, key)) : NULL;
    if (cached != NULL) {
        return lay_out(world, key, cached, reading->faults, out);
    }
    htch_status status = htch__reading_run(reading, key);
    if (status == HTCH_OK) {
        status = lay_out(world, key, &reading->merged.tree, reading->faults, out);
    }
    htch__reading_free(reading);
    return status;
}

static size_t largest_part(const component_registry *components) {
    size_t size = sizeof(htch_transform);
    for (size_t i = 0; i < components->count; i++) {
        size = htch__max_size(size, components->types[i]->desc.size);
    }
    return size;
}

htch_status htch__rehearse_unknown(htch_world *world, prefab_blueprint *out) {
    const size_t count = world->components.count;
    *out = (prefab_blueprint){
        .node_count = 1,
        .is_partial = true,
        .arena.allocator = world->allocator,
    };
    object_layout *root = htch__arena_alloc(&out->arena, sizeof *root);
    placed_component *components = htch__arena_alloc(&out->arena, count * sizeof *components);
    /* No value is ever stored, so all components may lie at offset 0. */
    uint32_t *offsets = htch__arena_alloc(&out->arena, (count + 1) * sizeof *offsets);
    const uint8_t *template = htch__arena_alloc(&out->arena, largest_part(&world->components));
    if (root == NULL || components == NULL || offsets == NULL || template == NULL) {
        htch__blueprint_free(out);
        return HTCH_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        components[i].type = world->components.types[i];
        /* A list that has not been described has no shape to check values against. */
        const bool is_usable = htch__shape_check_lists(&components[i].type->shape) == HTCH_OK;
        offsets[components[i].type->id.id] = is_usable ? 0 : NO_OFFSET;
    }
    *root = (object_layout){
        .template = template,
        .components = components,
        .component_count = (uint32_t)count,
        .offsets = offsets,
        .offset_count = (uint32_t)count + 1,
        .name = "",
        .path = "",
        .end = 1,
    };
    out->nodes = root;
    return HTCH_OK;
}

uint32_t htch__rehearse_max(const htch_world *world, const char *key,
                            const prefab_blueprint *blueprint) {
    return policy_of(world, key, &blueprint->policy).max;
}

schema_world htch__rehearse_schema(const htch_world *world) {
    return (schema_world){&world->components, world->ignore_unknown_components,
                          htch__pool_policy(world, &no_settings, &no_settings)};
}
