/* The end of a life, in three steps. It *dies* at once, with no game code. It is *finished* when
 * its hooks have run and its children have died. It is *reclaimed* once nobody is using its object.
 *
 * Deaths wait in a queue for the outermost call to finish them, so a chain of any length needs no
 * recursion. A death is *quiet* if no game code could see those steps apart, and then they are
 * taken together. Nothing here allocates. */
#ifndef HTCH_WORLD_DESPAWN_H
#define HTCH_WORLD_DESPAWN_H

#include "world/groups.h"
#include "world/recycle_order.h"
#include "world/storage/store.h"
#include "world/timers.h"
#include "world/visits.h"

/* A slot with these flags has only to be taken out of some lists. */
#define SLOT_LISTED (SLOT_TIMED | SLOT_GROUPED | SLOT_ORDERED)

/* What a dead slot's word says of its death. */
static inline uint64_t htch__death_for(htch_reason reason) {
    return (uint64_t)reason << SLOT_REASON_SHIFT;
}

/* Whether the slot is active with no flags but `allowed`, and its object would just become idle. */
static ALWAYS_INLINE bool htch__can_end_quietly(slot_ref slot, uint64_t allowed) {
    const uint64_t word = *htch__slot_word(slot);
    const object_store *store = slot.page->store;
    return store->idle_count < store->quiet_limit &&
           (word & (SLOT_FLAGS_MASK | SLOT_STATE_MASK) & ~allowed) == SLOT_ACTIVE &&
           !slot.page->is_visited && !htch__is_last_life(word);
}

/* `flags` are those that the slot may have. The caller takes it off its pool's count. */
static ALWAYS_INLINE void htch__end_quietly(htch_world *world, slot_ref slot, htch_instance handle,
                                            uint64_t flags) {
    const uint64_t word = *htch__slot_word(slot);
    if ((word & flags & SLOT_TIMED) != 0) {
        htch__timer_cancel(world, slot);
    }
    if ((word & flags & SLOT_ORDERED) != 0) {
        htch__order_remove(world, slot);
    }
    if ((word & flags & SLOT_GROUPED) != 0) {
        htch__group_leave(world, slot);
    }
    htch__store_push(slot, htch__next_life(handle));
    htch__hide_from_visits(slot);
}

/* Takes the first step alone, for a live or pending slot. The caller must then finish it. `death`
 * is from htch__death_for, with any other marks that a dead slot can have. */
void htch__mark_dead(htch_world *world, slot_ref slot, uint64_t death);
void htch__finish_death(htch_world *world, slot_ref slot);

/* Takes the first step, and queues the rest if any game code could see it. No on_despawn runs. */
void htch__kill(htch_world *world, slot_ref slot, uint64_t death);
void htch__finish_queued_deaths(htch_world *world);

/* Every call that may have killed something ends with this. Inside a hook it does nothing. */
static inline void htch__settle_deaths(htch_world *world) {
    if (UNLIKELY(world->deaths.first != NO_SLOT || (world->blockers & BLOCKER_TEARDOWN) != 0) &&
        world->hook_depth == 0) {
        htch__finish_queued_deaths(world);
    }
}

/* Kills and settles. */
void htch__despawn(htch_world *world, slot_ref slot, uint64_t death);
void htch__despawn_due_timers(htch_world *world);

/* Reclaims a slot that has ended, unless it is still pinned or being visited. */
void htch__reclaim_if_free(htch_world *world, slot_ref slot);

static inline void htch__unpin(htch_world *world, slot_ref slot) {
    htch__slot_unmark(slot, SLOT_PINNED | SLOT_STARTING);
    if (UNLIKELY(htch__slot_state(slot) == SLOT_ENDED)) {
        htch__reclaim_if_free(world, slot);
    }
}

/* The teardown that ends a dead slot, or one of no kind. */
teardown htch__teardown_of(const htch_world *world, slot_ref slot);

#endif
