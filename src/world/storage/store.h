/* An object store creates and destroys the objects of one layout, and keeps the stack of idle ones.
 * That stack is threaded through the slots' words, so a despawn never allocates. */
#ifndef HTCH_WORLD_STORAGE_STORE_H
#define HTCH_WORLD_STORAGE_STORE_H

#include "base/sanitizer.h"
#include "world/pool/counters.h"
#include "world/pool/status.h"
#include "world/storage/slab.h"

void htch__store_init(object_store *store, prefab_revision *revision, pool_record *pool,
                      uint32_t node);
/* Makes sure of the side arrays that these spawn steps need. False when out of memory. */
bool htch__store_prepare(htch_world *world, object_store *store, uint32_t steps);

/* --- The short way in and out. Each leaves the pool's own count to the caller --- */

/* Takes the top idle object, which is in `slot`. Its word is left for the caller to write. */
static ALWAYS_INLINE void htch__store_take(object_store *store, slot_ref slot) {
    store->idle_top = htch__slot_next(slot);
    store->idle_count--;
    htch__unpoison(htch__slot_object(slot), store->stride);
}

static ALWAYS_INLINE slot_ref htch__store_pop(const htch_world *world, object_store *store) {
    const slot_ref slot = htch__slot_at(world, store->idle_top);
    htch__store_take(store, slot);
    return slot;
}

/* `next` is the handle that the slot's next life will have. */
static ALWAYS_INLINE void htch__store_push(slot_ref slot, htch_instance next) {
    object_store *store = slot.page->store;
    const uint32_t low = store->idle_top << SLOT_NEXT_SHIFT | SLOT_IDLE;
    store->idle_top = (uint32_t)next.id;
    store->idle_count++;
    *htch__slot_word(slot) = (next.id & SLOT_GENERATION_MASK) | low;
    htch__poison(htch__slot_object(slot), store->stride);
}

static ALWAYS_INLINE void htch__pool_occupy(htch_world *world, pool_record *pool) {
    if (UNLIKELY(pool->occupied++ == 0)) {
        htch__pool_became_occupied(world, pool);
    }
    htch__pool_note_occupied(pool);
}

static ALWAYS_INLINE void htch__pool_vacate(htch_world *world, pool_record *pool) {
    if (UNLIKELY(--pool->occupied == 0)) {
        htch__pool_became_vacant(world, pool);
    }
}

/* --- Reserving and reclaiming --- */

static ALWAYS_INLINE slot_ref htch__store_reserve_idle(htch_world *world, object_store *store) {
    const slot_ref slot = htch__store_pop(world, store);
    *htch__slot_word(slot) = htch__slot_generation(slot) | SLOT_RESERVED;
    store->pool->in_transition++;
    htch__pool_occupy(world, store->pool);
    return slot;
}

/* Reserves the top idle object, or else an empty slot, which is SLOT_NO_OBJECT. */
htch_status htch__store_reserve(htch_world *world, object_store *store, slot_ref *out);
/* Creates the object of a reserved or pending slot that has none, for a spawn. */
htch_status htch__store_fill(htch_world *world, slot_ref slot);
/* Whether the object of a life that ends now could serve another. */
bool htch__store_can_reuse(slot_ref slot);
void htch__store_reclaim_slowly(htch_world *world, slot_ref slot);

/* Ends the generation of a dead or reserved slot, and makes its object idle or destroys it. */
static ALWAYS_INLINE void htch__store_reclaim(htch_world *world, slot_ref slot) {
    const uint64_t word = *htch__slot_word(slot);
    const object_store *store = slot.page->store;
    if (UNLIKELY((word & (SLOT_NO_OBJECT | SLOT_DISCARDS_OBJECT)) != 0 ||
                 store->idle_count >= store->idle_limit || htch__is_last_life(word))) {
        htch__store_reclaim_slowly(world, slot);
        return;
    }
    store->pool->in_transition--;
    htch__store_push(slot, htch__next_life(htch__slot_handle(slot)));
    htch__pool_vacate(world, store->pool);
}

/* --- Idle objects --- */

htch_status htch__store_add_idle(htch_world *world, object_store *store);
/* Destroys the one that has been idle longest, if the store keeps track of that, and else the
 * newest. */
void htch__store_destroy_idle(htch_world *world, object_store *store);
/* Starts or stops noting when each object became idle. Only starting can fail. */
bool htch__store_time_idleness(htch_world *world, object_store *store, bool wanted);

/* Gives back the memory of empty slabs and pages. False if the budget ran out first. */
bool htch__store_tidy(htch_world *world, object_store *store, time_budget *budget);

#endif
