#include "net/encode.h"

#include "base/error.h"
#include "world/family.h"
#include "world/version.h"

uint64_t htch__active_id(const htch_server *server, slot_ref slot) {
    if (slot.page == NULL || htch__slot_state(slot) != SLOT_ACTIVE ||
        !htch__slot_has(slot, SLOT_OBSERVED)) {
        return 0;
    }
    return htch__id_of(&server->ids, htch__slot_handle(slot));
}

/* --- One life's record. These return false for a flaw, with the last error set --- */

static bool put_place(htch_server *server, slot_ref slot, const server_shape *shape) {
    const htch_world *world = server->observer.world;
    const uint64_t parent = htch__active_id(server, htch__parent_of(world, slot));
    const htch_transform transform =
        parent != 0 ? *htch__slot_transform(slot) : htch__global_transform(world, slot);
    const unsigned flawed = htch__non_finite_parts(&transform);
    unsigned flags = htch__changed_parts(&transform, &shape->transform) & ~flawed;
    if (parent != 0) {
        flags |= htch__slot_has(slot, SLOT_BRANCH) ? LIFE_PARENT | LIFE_BRANCH : LIFE_PARENT;
    }
    htch__put_number(&server->draft, htch__active_id(server, slot));
    htch__put_number(&server->draft, shape->number);
    htch__put_byte(&server->draft, flags);
    if (parent != 0) {
        htch__put_number(&server->draft, parent);
    }
    htch__put_transform(&server->draft, &transform, flags);
    if (flawed != 0) {
        htch__error_set("%s: an instance's transform is not finite", slot.page->stock->pool->key);
    }
    return flawed == 0;
}

static bool put_values(htch_server *server, slot_ref slot, const server_shape *shape) {
    const object_stock *stock = slot.page->stock;
    bool is_sound = true;
    for (size_t i = 0; i < shape->component_count; i++) {
        const wire_component *component = &server->shapes.schema.components[shape->components[i]];
        const uint32_t offset = htch__layout_offset(stock->layout, component->type->id);
        const char *flawed =
            htch__values_put(component, htch__slot_object(slot) + offset, &server->draft);
        if (flawed != NULL) {
            htch__error_set("%s: \"%s\" of component \"%s\" is out of range", stock->pool->key,
                            flawed, component->type->desc.name);
            is_sound = false;
        }
    }
    return is_sound;
}

static bool put_life(htch_server *server, slot_ref slot, message_type type) {
    const htch_world *world = server->observer.world;
    server_shape *shape = htch__shape_of(&server->shapes, world, slot.page->stock);
    if (shape == NULL) {
        server->draft.failed = true;
        return true;
    }
    bool is_sound = put_place(server, slot, shape);
    if (type != MESSAGE_MOVE) {
        is_sound &= put_values(server, slot, shape);
    }
    if (!is_sound && type != MESSAGE_SYNC && !shape->has_logged_flaw) {
        shape->has_logged_flaw = true;
        htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s, so clients get a default in its place",
                         htch_last_error());
    }
    return is_sound;
}

static bool put_message(htch_server *server, slot_ref slot, message_type type) {
    const size_t start = htch__message_begin(&server->draft, type);
    const bool is_sound = put_life(server, slot, type);
    htch__message_end(&server->draft, start);
    return is_sound;
}

/* --- Families. A chain may be any depth, so the walks keep no stack --- */

static bool is_same(slot_ref a, slot_ref b) {
    return a.page == b.page && a.row == b.row;
}

/* What follows `slot` among the descendants of `top`, parents first; or none. */
static slot_ref step(const htch_world *world, slot_ref top, slot_ref slot, bool goes_down) {
    slot_ref next = goes_down ? htch__first_child(world, slot) : (slot_ref){0};
    while (next.page == NULL && slot.page != NULL && !is_same(slot, top)) {
        next = htch__next_sibling(world, slot);
        slot = htch__parent_of(world, slot);
    }
    return next;
}

/* The same among the prefab's own children, still attached, whose id is `first_id` or later. */
static slot_ref next_branch(const htch_server *server, slot_ref top, slot_ref slot,
                            uint64_t first_id) {
    const htch_world *world = server->observer.world;
    if (top.page->stock->version->blueprint.node_count == 1) {
        return (slot_ref){0};
    }
    slot = step(world, top, slot, true);
    while (slot.page != NULL &&
           (!htch__slot_has(slot, SLOT_BRANCH) || htch__active_id(server, slot) < first_id)) {
        slot = step(world, top, slot, false);
    }
    return slot;
}

static void put_spawn(htch_server *server, slot_ref top, uint64_t first_id) {
    const size_t start = htch__message_begin(&server->draft, MESSAGE_SPAWN);
    for (slot_ref slot = top; slot.page != NULL; slot = next_branch(server, top, slot, first_id)) {
        (void)put_life(server, slot, MESSAGE_SPAWN);
    }
    htch__message_end(&server->draft, start);
}

void htch__encode_spawns(htch_server *server, slot_ref slot, uint64_t first_id) {
    const htch_world *world = server->observer.world;
    const slot_ref top = slot;
    if (htch__active_id(server, top) < first_id ||
        htch__active_id(server, htch__parent_of(world, top)) >= first_id) {
        return;
    }
    while (slot.page != NULL) {
        const uint64_t id = htch__active_id(server, slot);
        const bool is_new = id >= first_id;
        if (is_new && (is_same(slot, top) || !htch__slot_has(slot, SLOT_BRANCH))) {
            put_spawn(server, slot, first_id);
        } else if (!is_new && id != 0) {
            htch__encode_move(server, slot);
        }
        slot = step(world, top, slot, is_new);
    }
}

htch_status htch__encode_sync(htch_server *server, slot_ref slot) {
    for (const slot_ref top = slot; slot.page != NULL; slot = next_branch(server, top, slot, 1)) {
        if (!put_message(server, slot, MESSAGE_SYNC)) {
            htch__error_append(", so nothing was sent");
            return HTCH_INVALID;
        }
    }
    return HTCH_OK;
}

void htch__encode_move(htch_server *server, slot_ref slot) {
    (void)put_message(server, slot, MESSAGE_MOVE);
}

void htch__encode_despawn(htch_server *server, uint64_t id, htch_reason reason) {
    const size_t start = htch__message_begin(&server->draft, MESSAGE_DESPAWN);
    htch__put_number(&server->draft, id);
    htch__put_byte(&server->draft, reason);
    htch__message_end(&server->draft, start);
}
