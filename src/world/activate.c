#include "world/activate.h"

#include "base/error.h"
#include "world/despawn.h"
#include "world/each.h"
#include "world/hierarchy.h"
#include "world/hooks.h"
#include "world/instance.h"
#include "world/observer.h"
#include "world/revision.h"
#include "world/slot_list.h"
#include "world/timers.h"

void htch__activate_tree(htch_world *world, const uint32_t *slots, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const slot_ref slot = htch__slot_at(&world->pages, slots[i]);
        htch__slot_set_state(slot, SLOT_ACTIVE);
        htch__show_to_visits(world, slot);
        if (slot.page->store->layout->has_on_despawn) {
            htch__slot_mark(slot, SLOT_STARTED);
        }
        if (htch__slot_has(slot, SLOT_TIMED)) {
            htch__timer_activate(world, slot);
        }
    }
    if (world->observers != NULL) {
        htch__observe_activation(world, slots, count);
    }
    for (size_t i = 0; i < count; i++) {
        const slot_ref slot = htch__slot_at(&world->pages, slots[i]);
        if (slot.page->store->layout->has_on_spawn) {
            htch__hooks_spawn(world, slot);
        }
    }
}

/* It recurses only through children written in a prefab, whose depth is limited. */
static size_t list_inactive(const htch_world *world, slot_ref slot, uint32_t *out) {
    size_t count = 0;
    for (slot_ref child = htch__first_child(world, slot); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        if (htch__slot_has(child, SLOT_BRANCH) && htch__slot_state(child) == SLOT_INACTIVE) {
            count += list_inactive(world, child, out + count);
        }
    }
    out[count] = htch__slot_index(slot);
    return count + 1;
}

static htch_status activate(htch_world *world, slot_ref root) {
    const size_t most = root.page->store->revision->blueprint.node_count;
    slot_list list;
    if (!htch__slot_list_init(&list, world->allocator, 2 * most)) {
        return HTCH_NO_MEMORY;
    }
    const size_t count = list_inactive(world, root, list.slots);
    /* When `init` activates its own instance, the spawn has pinned it already. */
    uint32_t *pinned = list.slots + most;
    size_t pinned_count = 0;
    for (size_t i = 0; i < count; i++) {
        const slot_ref slot = htch__slot_at(&world->pages, list.slots[i]);
        if (!htch__slot_has(slot, SLOT_PINNED)) {
            htch__slot_mark(slot, SLOT_PINNED);
            pinned[pinned_count++] = list.slots[i];
        }
    }
    htch__activate_tree(world, list.slots, count);
    for (size_t i = 0; i < pinned_count; i++) {
        htch__unpin(world, htch__slot_at(&world->pages, pinned[i]));
    }
    htch__slot_list_free(&list, world->allocator);
    htch__settle_deaths(world);
    return HTCH_OK;
}

htch_status htch_activate(htch_world *world, htch_instance instance) {
    slot_ref slot;
    htch_status status = htch__world_check_request(world, __func__);
    if (status == HTCH_OK) {
        status = htch__instance_live(world, instance, &slot);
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
    return status == HTCH_OK ? activate(world, slot) : status;
}
