#include "world/recycle_order.h"

#include <stdlib.h>

#include "base/memory.h"
#include "world/each.h"
#include "world/hierarchy.h"
#include "world/storage/slab.h"

static order_links *links_at(const htch_world *world, uint32_t index) {
    const slot_ref slot = htch__slot_at(&world->pages, index);
    return &slot.page->order[slot.row];
}

void htch__order_append(htch_world *world, slot_ref slot) {
    pool_record *pool = slot.page->store->pool;
    const uint32_t index = htch__slot_index(slot);
    slot.page->order[slot.row] = (order_links){.older = pool->newest};
    *(pool->newest != NO_SLOT ? &links_at(world, pool->newest)->newer : &pool->oldest) = index;
    pool->newest = index;
    htch__slot_mark(slot, SLOT_ORDERED);
}

void htch__order_remove(htch_world *world, slot_ref slot) {
    pool_record *pool = slot.page->store->pool;
    const order_links links = slot.page->order[slot.row];
    *(links.older != NO_SLOT ? &links_at(world, links.older)->newer : &pool->oldest) = links.newer;
    *(links.newer != NO_SLOT ? &links_at(world, links.newer)->older : &pool->newest) = links.older;
    htch__slot_unmark(slot, SLOT_ORDERED);
}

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

/* Ages are known to 2^18 spawns; an older instance may pass for a younger one. */
static size_t list_unordered(const pool_record *pool, slot_page *page, aged_slot *out) {
    const uint32_t now = (uint32_t)(pool->spawned << SLOT_SERIAL_SHIFT);
    size_t count = 0;
    for (slot_ref slot = {page, 0}; slot.row < page->rows; slot.row++) {
        if (htch__slot_is_live(slot) && !htch__slot_has(slot, SLOT_ORDERED | SLOT_REPLICA)) {
            const uint32_t then = (uint32_t)(*htch__slot_word(slot) & SLOT_SERIAL_MASK);
            out[count++] = (aged_slot){.age = now - then, .index = htch__slot_index(slot)};
        }
    }
    return count;
}

static bool list_store(htch_world *world, const object_store *store, aged_slot *slots,
                       size_t *count) {
    for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
        const slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        if (!htch__slab_need_side(world, slab->pages, SIDE_ORDER)) {
            return false;
        }
        for (uint32_t i = 0; i < slab->page_count; i++) {
            *count += list_unordered(store->pool, &slab->pages[i], slots + *count);
        }
    }
    return true;
}

/* Any instance that is in the order already, from an earlier time of recycling, is older still. */
htch_status htch__order_begin(htch_world *world, pool_record *pool) {
    aged_slot *slots = htch__calloc(world->allocator, pool->live, sizeof *slots);
    size_t count = 0;
    bool listed = slots != NULL;
    store_walk walk = htch__stores_of(world, pool);
    for (const object_store *store; listed && (store = htch__next_store(&walk)) != NULL;) {
        listed = list_store(world, store, slots, &count);
    }
    if (listed) {
        qsort(slots, count, sizeof *slots, oldest_first);
        for (size_t i = 0; i < count; i++) {
            htch__order_append(world, htch__slot_at(&world->pages, slots[i].index));
        }
        pool->is_ordered = true;
    }
    htch__free(world->allocator, slots, pool->live * sizeof *slots);
    return listed ? HTCH_OK : HTCH_NO_MEMORY;
}

static void toggle_spared(const htch_world *world, slot_ref slot) {
    for (; slot.page != NULL; slot = htch__parent_of(world, slot)) {
        *htch__slot_word(slot) ^= SLOT_SPARED;
    }
}

bool htch__choose_victims(htch_world *world, const pool_record *pool, slot_ref parent,
                          uint32_t *victims, size_t count) {
    toggle_spared(world, parent);
    size_t found = 0;
    for (uint32_t index = pool->oldest; index != NO_SLOT && found < count;
         index = links_at(world, index)->newer) {
        const slot_ref slot = htch__slot_at(&world->pages, index);
        if (!htch__slot_has(slot, SLOT_PINNED | SLOT_SPARED) &&
            !htch__is_being_visited(world, slot)) {
            victims[found++] = index;
        }
    }
    toggle_spared(world, parent);
    return found == count;
}
