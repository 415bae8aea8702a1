/* What a game asks of one instance: its data, its state, and another parent. */
#include "base/error.h"
#include "world/groups.h"
#include "world/hierarchy.h"
#include "world/observers.h"
#include "world/teardown.h"

static COLD void *lacks_component(void) {
    htch__error_set_text("the instance's prefab does not have that component");
    return NULL;
}

static ALWAYS_INLINE void *component_of(slot_ref slot, htch_component component) {
    const uint32_t offset = htch__layout_offset(slot.page->store->layout, component);
    return offset != NO_OFFSET ? htch__slot_object(slot) + offset : lacks_component();
}

static NOINLINE void *get_checked(const htch_world *world, htch_instance instance,
                                  htch_component component) {
    const slot_ref slot = htch__instance_read_slowly(world, instance, "htch_get");
    return slot.page != NULL ? component_of(slot, component) : NULL;
}

void *htch_get(htch_world *world, htch_instance instance, htch_component component) {
    slot_ref slot;
    if (UNLIKELY(!htch__instance_is_live(world, instance, CALL_READ, &slot))) {
        return get_checked(world, instance, component);
    }
    return component_of(slot, component);
}

static NOINLINE htch_transform *get_transform_checked(const htch_world *world,
                                                      htch_instance instance) {
    const slot_ref slot = htch__instance_read_slowly(world, instance, "htch_get_transform");
    return slot.page != NULL ? htch__slot_transform(slot) : NULL;
}

htch_transform *htch_get_transform(htch_world *world, htch_instance instance) {
    slot_ref slot;
    if (UNLIKELY(!htch__instance_is_live(world, instance, CALL_READ, &slot))) {
        return get_transform_checked(world, instance);
    }
    return htch__slot_transform(slot);
}

htch_pool htch_get_pool(htch_world *world, htch_instance instance) {
    const slot_ref slot = htch__instance_read_slowly(world, instance, __func__);
    return slot.page != NULL ? slot.page->store->pool->id : (htch_pool){0};
}

uint32_t htch_get_group(htch_world *world, htch_instance instance) {
    const slot_ref slot = htch__instance_read_slowly(world, instance, __func__);
    return slot.page != NULL ? htch__slot_group(world, slot) : 0;
}

htch_state htch_get_state(htch_world *world, htch_instance instance) {
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK) {
        return HTCH_DEAD;
    }
    const slot_ref slot = htch__slot_of(world, instance);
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

static htch_status move(htch_world *world, slot_ref slot, slot_ref parent) {
    htch_transform global;
    htch__global_transform(world, slot, &global);
    htch_transform local = global;
    if (parent.page != NULL) {
        const transform_space space = htch__space_inside(world, parent);
        if (!htch__space_to_local(&space, &global, &local)) {
            return FAILURE(HTCH_INVALID,
                           "the parent's scale is zero or its transform is not finite, so the "
                           "instance could not keep its place; mend the parent's transform first");
        }
    }
    if (!htch__hierarchy_move(world, slot, parent)) {
        return HTCH_NO_MEMORY;
    }
    *htch__slot_transform(slot) = local;
    htch__observe_move(world, slot);
    htch__teardown_catch(world, slot);
    return HTCH_OK;
}

htch_status htch_set_parent(htch_world *world, htch_instance instance, htch_instance parent) {
    slot_ref slot;
    slot_ref above = {0};
    htch_status status =
        htch__instance_change(world, instance, NEED_LIVE, "reparent", __func__, &slot);
    if (status == HTCH_OK && parent.id != 0) {
        status = htch__instance_find(world, parent, NEED_LIVE, &above);
    }
    if (status == HTCH_OK && htch__is_within(world, above, slot)) {
        status = FAILURE(HTCH_INVALID, "that parent would make a cycle: it is the instance or "
                                       "one of its descendants; detach the descendant first");
    }
    /* A handle's low half is its slot, and that of "none" is NO_SLOT. */
    if (status != HTCH_OK || htch__parent_index(slot) == (uint32_t)parent.id) {
        return status;
    }
    return move(world, slot, above);
}
