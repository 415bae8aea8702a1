#include "world/activation.h"

#include "base/error.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/slot_list.h"

void htch__activate(htch_world *world, const uint32_t *slots, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const slot_ref slot = htch__slot_at(world, slots[i]);
        htch__slot_set_state(slot, SLOT_ACTIVE);
        htch__show_to_visits(world, slot);
        if (htch__slot_has(slot, SLOT_TIMED)) {
            htch__timer_activate(world, slot);
        }
    }
    htch__announce(world, slots, count, world->restored.count > 0);
}

/* It recurses only through children written in a prefab, whose depth is limited. */
static size_t list_inactive(const htch_world *world, slot_ref slot, uint32_t *out) {
    size_t count = 0;
    for (slot_ref child = htch__first_child(world, slot); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        if (htch__slot_has(child, SLOT_PREFAB_CHILD) && htch__slot_state(child) == SLOT_INACTIVE) {
            count += list_inactive(world, child, out + count);
        }
    }
    out[count] = htch__slot_index(slot);
    return count + 1;
}

static htch_status activate_tree(htch_world *world, slot_ref root) {
    const size_t most = htch__revision_nodes(root.page->store->revision);
    slot_list list;
    if (!htch__slot_list_init(&list, world->allocator, 2 * most)) {
        return HTCH_NO_MEMORY;
    }
    const size_t count = list_inactive(world, root, list.slots);
    /* When `init` activates its own instance, the spawn has pinned it already. */
    uint32_t *pinned = list.slots + most;
    size_t pinned_count = 0;
    for (size_t i = 0; i < count; i++) {
        const slot_ref slot = htch__slot_at(world, list.slots[i]);
        if (!htch__slot_has(slot, SLOT_PINNED)) {
            htch__slot_mark(slot, SLOT_PINNED);
            pinned[pinned_count++] = list.slots[i];
        }
    }
    htch__activate(world, list.slots, count);
    for (size_t i = 0; i < pinned_count; i++) {
        htch__unpin(world, htch__slot_at(world, pinned[i]));
    }
    htch__slot_list_free(&list, world->allocator);
    htch__settle_deaths(world);
    return HTCH_OK;
}

htch_status htch_activate(htch_world *world, htch_instance instance) {
    slot_ref slot;
    htch_status status = htch__world_check_request(world, __func__);
    if (status == HTCH_OK) {
        status = htch__instance_find(world, instance, NEED_LIVE, &slot);
    }
    if (status == HTCH_OK && htch__slot_state(slot) == SLOT_ACTIVE) {
        status = FAILURE(HTCH_INVALID,
                         "%s: the instance is active already; spawn it with `inactive` to "
                         "activate it later",
                         slot.page->store->pool->key);
    }
    if (status == HTCH_OK) {
        status = htch__hooks_check_depth(world);
    }
    return status == HTCH_OK ? activate_tree(world, slot) : status;
}
