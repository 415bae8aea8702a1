#include "world/rehearsal.h"

#include "base/memory.h"
#include "world/pool/table.h"

static const policy_layer no_settings = {0};

static void on_bad_value(void *faults) {
    (void)htch__excuse(faults, HTCH_BAD_DATA);
}

htch_status htch__rehearse_prefab(htch_world *world, prefab_reading *reading, const char *key,
                                  bool may_use_cache, prefab_blueprint *out) {
    blueprint_source source = {
        .assets = world->assets,
        .components = &world->components,
        .ignore_unknown_components = world->ignore_unknown_components,
        .on_fault = on_bad_value,
        .context = reading->faults,
    };
    if (may_use_cache) {
        source.prefab = htch__assets_find(world->assets, key);
    }
    if (htch__prefab_of(world->assets, source.prefab) != NULL) {
        return htch__blueprint_build(&source, out);
    }
    htch_status status = htch__reading_run(reading, key);
    if (status == HTCH_OK) {
        source.document = &reading->merged.tree;
        status = htch__blueprint_build(&source, out);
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
    const pool_record *pool = htch__pool_find(world, key);
    return htch__pool_policy(world, &blueprint->policy,
                             pool != NULL ? &pool->own_policy : &no_settings)
        .max;
}

schema_world htch__rehearse_schema(const htch_world *world) {
    return (schema_world){&world->components, world->ignore_unknown_components,
                          htch__pool_policy(world, &no_settings, &no_settings)};
}
