/* The order in which a recycling pool's instances were spawned, and who makes way for a new one. */
#ifndef HTCH_WORLD_RECYCLE_ORDER_H
#define HTCH_WORLD_RECYCLE_ORDER_H

#include "world/state.h"

/* Ages are known to 2^18 spawns; an older instance may pass for a younger one. */
static inline uint32_t htch__slot_age(slot_ref slot) {
    const uint32_t now = (uint32_t)(slot.page->store->pool->spawned << SLOT_SERIAL_SHIFT);
    return now - (uint32_t)(*htch__slot_word(slot) & SLOT_SERIAL_MASK);
}

static inline order_links *htch__order_of(slot_ref slot) {
    return (order_links *)slot.page->sides[SIDE_ORDER] + slot.row;
}

static ALWAYS_INLINE void htch__order_append(const htch_world *world, slot_ref slot) {
    pool_record *pool = slot.page->store->pool;
    const uint32_t index = htch__slot_index(slot);
    const uint32_t older = pool->newest;
    pool->newest = index;
    *htch__order_of(slot) = (order_links){.older = older};
    if (older != NO_SLOT) {
        htch__order_of(htch__slot_at(world, older))->newer = index;
    } else {
        pool->oldest = index;
    }
    htch__slot_mark(slot, SLOT_ORDERED);
}

/* The caller clears SLOT_ORDERED. */
static ALWAYS_INLINE void htch__order_remove(const htch_world *world, slot_ref slot) {
    pool_record *pool = slot.page->store->pool;
    const order_links links = *htch__order_of(slot);
    if (links.older != NO_SLOT) {
        htch__order_of(htch__slot_at(world, links.older))->newer = links.newer;
    } else {
        pool->oldest = links.newer;
    }
    if (links.newer != NO_SLOT) {
        htch__order_of(htch__slot_at(world, links.newer))->older = links.older;
    } else {
        pool->newest = links.older;
    }
}

/* Starts keeping the order of a pool that recycles, with the instances that it already has. */
htch_status htch__order_begin(htch_world *world, pool_record *pool);

/* Writes the earliest `count` instances that may go, for a spawn under `parent` (or none). False if
 * there are too few. It changes nothing. */
bool htch__choose_victims(const htch_world *world, const pool_record *pool, slot_ref parent,
                          uint32_t *victims, size_t count);

#endif
