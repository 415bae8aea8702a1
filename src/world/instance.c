#include "world/instance.h"

#include "base/error.h"
#include "world/pool/table.h"

/* Asking after an ended instance is routine, so these messages are cheap to make. */
static htch_status refuse(slot_ref slot) {
    if (slot.page != NULL && htch__slot_state(slot) == SLOT_PENDING) {
        htch__error_set_text("the instance is still pending; wait for its on_complete");
        return HTCH_NOT_LOADED;
    }
    htch__error_set_text("the handle is stale: its instance has ended, or never was");
    return HTCH_STALE;
}

htch_status htch__instance_readable(const htch_world *world, htch_instance instance,
                                    slot_ref *out) {
    *out = htch__slot_of(&world->pages, instance);
    return out->page != NULL && htch__slot_is_readable(*out) ? HTCH_OK : refuse(*out);
}

htch_status htch__instance_live(const htch_world *world, htch_instance instance, slot_ref *out) {
    *out = htch__slot_of(&world->pages, instance);
    return out->page != NULL && htch__slot_is_live(*out) ? HTCH_OK : refuse(*out);
}

htch_status htch__instance_live_or_pending(const htch_world *world, htch_instance instance,
                                           slot_ref *out) {
    *out = htch__slot_of(&world->pages, instance);
    return out->page != NULL && !htch__slot_is_dead(*out) ? HTCH_OK : refuse(*out);
}

htch_status htch__instance_check_local(slot_ref slot, const char *deed) {
    if (htch__slot_has(slot, SLOT_REPLICA)) {
        return FAILURE(HTCH_INVALID, "%s: a client cannot %s a replica; do it on the server",
                       slot.page->store->pool->key, deed);
    }
    return HTCH_OK;
}

static bool can_read(const htch_world *world, htch_instance instance, const char *function,
                     slot_ref *out) {
    return htch__world_check(world, CALL_READ, function) == HTCH_OK &&
           htch__instance_readable(world, instance, out) == HTCH_OK;
}

void *htch_get(htch_world *world, htch_instance instance, htch_component component) {
    slot_ref slot;
    if (!can_read(world, instance, __func__, &slot)) {
        return NULL;
    }
    const uint32_t offset = htch__layout_offset(slot.page->store->layout, component);
    if (offset == NO_OFFSET) {
        htch__error_set_text("the instance's prefab does not have that component");
        return NULL;
    }
    return htch__slot_object(slot) + offset;
}

htch_transform *htch_get_transform(htch_world *world, htch_instance instance) {
    slot_ref slot;
    return can_read(world, instance, __func__, &slot) ? htch__slot_transform(slot) : NULL;
}

htch_pool htch_get_pool(htch_world *world, htch_instance instance) {
    slot_ref slot;
    return can_read(world, instance, __func__, &slot) ? slot.page->store->pool->id : (htch_pool){0};
}

htch_state htch_get_state(htch_world *world, htch_instance instance) {
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK) {
        return HTCH_DEAD;
    }
    const slot_ref slot = htch__slot_of(&world->pages, instance);
    switch (slot.page != NULL ? htch__slot_state(slot) : SLOT_EMPTY) {
    case SLOT_PENDING:
        return HTCH_PENDING;
    case SLOT_INACTIVE:
        return HTCH_INACTIVE;
    case SLOT_ACTIVE:
        return HTCH_ACTIVE;
    default:
        return HTCH_DEAD;
    }
}
