/* The calls with which a game describes its fields, and sets and gets their values as JSON. */
#include <string.h>

#include "base/error.h"
#include "world/patch.h"
#include "world/slot_list.h"
#include "world/snapshot.h"

htch_status htch_field_describe(htch_world *world, htch_component component, const char *name,
                                const htch_field_desc *desc) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    return status == HTCH_OK ? htch__components_describe(&world->components, component, name, desc)
                             : status;
}

static htch_status set_values(htch_world *world, slot_ref top, const value *root,
                              memory_arena *arena) {
    prefab_revision *revision = top.page->store->revision;
    slot_list tree;
    if (!htch__slot_list_init(&tree, world->allocator, revision->blueprint.node_count)) {
        return HTCH_NO_MEMORY;
    }
    htch__tree_slots(world, top, tree.slots);
    const patch_source source = {
        .root = root,
        .values = root,
        .blueprint = &revision->blueprint,
        .top = top.page->store->node,
        .revision = revision,
        .slots = tree.slots,
    };
    value_patch patch;
    const htch_status status = htch__patch_prepare(world, &source, arena, &patch);
    if (status == HTCH_OK) {
        htch__patch_apply(world, &patch, tree.slots, NULL, NULL);
    }
    htch__slot_list_free(&tree, world->allocator);
    return status;
}

htch_status htch_set_json(htch_world *world, htch_instance instance, const char *json) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK && json == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `json` is NULL", __func__);
    }
    if (status == HTCH_OK) {
        status = htch__instance_find(world, instance, NEED_LIVE, &slot);
    }
    if (status != HTCH_OK) {
        return status;
    }
    memory_arena arena = {.allocator = world->allocator};
    const json_options options = {
        .file = __func__,
        .max_size = htch__assets_limits(world->assets)->json_size,
    };
    const value *root = NULL;
    status = htch__json_parse(&arena, json, strlen(json), &options, &root);
    if (status == HTCH_OK) {
        status = set_values(world, slot, root, &arena);
    }
    htch__arena_free(&arena);
    return status;
}

htch_status htch_get_json(htch_world *world, htch_instance instance, htch_receive_text *receive,
                          void *user) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_READ, __func__);
    if (status == HTCH_OK && receive == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `receive` is NULL", __func__);
    }
    if (status == HTCH_OK) {
        status = htch__instance_find(world, instance, NEED_READABLE, &slot);
    }
    if (status != HTCH_OK) {
        return status;
    }
    byte_buffer text = {.allocator = world->allocator};
    htch__buffer_text(&text, "{");
    status = htch__snapshot_write(world, slot, &(snapshot_options){0}, &text);
    htch__buffer_text(&text, "}");
    status = text.failed ? htch__no_memory() : status;
    if (status == HTCH_OK) {
        htch__guard_give_text(world->call_guard, SCOPE_RESOURCE_HOOK, &text, receive, user);
    }
    htch__buffer_free(&text);
    return status;
}
