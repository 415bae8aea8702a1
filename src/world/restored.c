#include "world/restored.h"

#include "base/memory.h"

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* The set is a hash table that is at most half full. An instance that has been activated or has
 * ended is never asked about again, so it may stay in there until the table is rebuilt. */
static htch_instance *place_of(const handle_list *set, htch_instance handle) {
    const size_t mask = set->capacity - 1;
    size_t at = (size_t)(handle.id * GOLDEN_RATIO >> 32) & mask;
    while (set->items[at].id != 0 && set->items[at].id != handle.id) {
        at = (at + 1) & mask;
    }
    return &set->items[at];
}

static void add(handle_list *set, htch_instance handle) {
    *place_of(set, handle) = handle;
    set->count++;
}

static bool is_inactive(const htch_world *world, htch_instance handle) {
    const slot_ref slot = htch__slot_of(world, handle);
    return slot.page != NULL && htch__slot_state(slot) == SLOT_INACTIVE;
}

static void replace_set(htch_world *world, handle_list set) {
    htch__free(world->allocator, world->restored.items,
               world->restored.capacity * sizeof(htch_instance));
    world->restored = set;
}

bool htch__restored_reserve(htch_world *world, size_t count) {
    const handle_list *old = &world->restored;
    if (old->count + count <= old->capacity / 2) {
        return true;
    }
    for (size_t i = 0; i < old->capacity; i++) {
        count += is_inactive(world, old->items[i]);
    }
    handle_list set = {.capacity = 2};
    while (set.capacity / 2 < count) {
        set.capacity *= 2;
    }
    set.items = htch__calloc(world->allocator, set.capacity, sizeof *set.items);
    if (set.items == NULL) {
        return false;
    }
    for (size_t i = 0; i < old->capacity; i++) {
        if (is_inactive(world, old->items[i])) {
            add(&set, old->items[i]);
        }
    }
    replace_set(world, set);
    return true;
}

void htch__restored_add(htch_world *world, slot_ref slot) {
    add(&world->restored, htch__slot_handle(slot));
}

void htch__restored_prune(htch_world *world) {
    for (size_t i = 0; i < world->restored.capacity; i++) {
        if (is_inactive(world, world->restored.items[i])) {
            return;
        }
    }
    replace_set(world, (handle_list){0});
}

bool htch__is_restored(const htch_world *world, slot_ref slot) {
    const handle_list *set = &world->restored;
    return set->count > 0 && place_of(set, htch__slot_handle(slot))->id != 0;
}
