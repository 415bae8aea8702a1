#include "world/recycle_order.h"

#include <stdlib.h>

#include "base/memory.h"
#include "world/hierarchy.h"
#include "world/storage/store.h"
#include "world/visits.h"

typedef struct aged_slot {
    uint32_t age, index;
} aged_slot;

static int oldest_first(const void *left, const void *right) {
    const aged_slot *a = left;
    const aged_slot *b = right;
    if (a->age != b->age) {
        return a->age > b->age ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

static size_t list_unordered(const object_store *store, aged_slot *out) {
    size_t count = 0;
    for (slot_page *page = NULL; (page = htch__next_page(store, page)) != NULL;) {
        for (slot_ref slot = {page, 0}; slot.row < page->rows; slot.row++) {
            if (htch__slot_is_live(slot) && !htch__slot_has(slot, SLOT_ORDERED | SLOT_REPLICA)) {
                out[count++] =
                    (aged_slot){.age = htch__slot_age(slot), .index = htch__slot_index(slot)};
            }
        }
    }
    return count;
}

/* Any instance that is in the order already, from an earlier time of recycling, is older still. */
htch_status htch__order_begin(htch_world *world, pool_record *pool) {
    const uint32_t live = htch__pool_live(pool);
    aged_slot *slots = htch__calloc(world->allocator, live, sizeof *slots);
    size_t count = 0;
    bool listed = slots != NULL;
    store_walk walk = htch__stores_of(world, pool);
    for (object_store *store; listed && (store = htch__next_store(&walk)) != NULL;) {
        listed = htch__store_prepare(world, store, STEP_KEEP_ORDER);
        count += list_unordered(store, slots + count);
    }
    if (listed) {
        qsort(slots, count, sizeof *slots, oldest_first);
        for (size_t i = 0; i < count; i++) {
            htch__order_append(world, htch__slot_at(world, slots[i].index));
        }
        htch__pool_set_ordered(pool);
    }
    htch__free(world->allocator, slots, live * sizeof *slots);
    return listed ? HTCH_OK : HTCH_NO_MEMORY;
}

static void toggle_spared(const htch_world *world, slot_ref slot) {
    for (; slot.page != NULL; slot = htch__parent_of(world, slot)) {
        *htch__slot_word(slot) ^= SLOT_SPARED;
    }
}

bool htch__choose_victims(const htch_world *world, const pool_record *pool, slot_ref parent,
                          uint32_t *victims, size_t count) {
    toggle_spared(world, parent);
    size_t found = 0;
    for (uint32_t index = pool->oldest; index != NO_SLOT && found < count;) {
        const slot_ref slot = htch__slot_at(world, index);
        if (!htch__slot_has(slot, SLOT_PINNED | SLOT_SPARED) &&
            !htch__is_being_visited(world, slot)) {
            victims[found++] = index;
        }
        index = htch__order_of(slot)->newer;
    }
    toggle_spared(world, parent);
    return found == count;
}
