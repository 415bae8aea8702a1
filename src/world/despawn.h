/* The end of a life, in three steps. It dies: at once, and with no game code. It is finished: its
 * hooks run and its children die. It is reclaimed: once nobody is using its object.
 *
 * Deaths wait in a queue for the outermost call to finish them, so a chain of any length needs no
 * recursion. Nothing here allocates. */
#ifndef HTCH_WORLD_DESPAWN_H
#define HTCH_WORLD_DESPAWN_H

#include "world/world.h"

/* The first step alone, for a live or pending slot. The caller must finish it. */
void htch__mark_dead(htch_world *world, slot_ref slot, htch_reason reason);
void htch__finish_death(htch_world *world, slot_ref slot);

/* The first step, and the others too if they need no queue. No on_despawn hook runs. */
void htch__kill(htch_world *world, slot_ref slot, htch_reason reason);
void htch__finish_queued_deaths(htch_world *world);

/* Every call that may have killed something ends with this. Inside a hook it does nothing. */
static inline void htch__settle_deaths(htch_world *world) {
    if ((world->first_dying | world->teardown_count) != 0 && world->hook_depth == 0) {
        htch__finish_queued_deaths(world);
    }
}

/* Kills and settles. */
void htch__despawn(htch_world *world, slot_ref slot, htch_reason reason);

/* Reclaims a slot that has ended, unless it is still pinned or being visited. */
void htch__reclaim_if_free(htch_world *world, slot_ref slot);

static inline void htch__unpin(htch_world *world, slot_ref slot) {
    htch__slot_unmark(slot, SLOT_PINNED);
    if (htch__slot_state(slot) == SLOT_ENDED) {
        htch__reclaim_if_free(world, slot);
    }
}

#endif
