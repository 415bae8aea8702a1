/* How a pool gives memory back: shrinking while it is in use; then trimming, the countdown and the
 * release. Each pool has one alarm, whose meaning follows from its phase. */
#ifndef HTCH_WORLD_RELEASE_H
#define HTCH_WORLD_RELEASE_H

#include "world/pool/table.h"

/* Brings the phase and the fast paths in line with the pool's counts. It runs no game code. */
void htch__pool_refresh(htch_world *world, pool_record *pool);
/* The same after a change of settings, which may move the alarm too. */
void htch__pool_reschedule(htch_world *world, pool_record *pool);

/* Call after anything that may have been a root's first or last use. */
static inline void htch__pool_note_use(htch_world *world, pool_record *pool) {
    if (htch__pool_has_users(pool) != pool->is_in_use || pool->is_over_max) {
        htch__pool_refresh(world, pool);
    }
}

double htch__pool_release_in(const htch_world *world, const pool_record *pool);
/* The pool stops being loaded now; its objects and assets follow in updates. */
void htch__pool_unload(htch_world *world, pool_record *pool, drop_mode drop);

uint32_t *htch__alarm_place(void *world, uint32_t pool);
void htch__alarms_ring(htch_world *world);
void htch__pool_set_alarm(htch_world *world, pool_record *pool, double at);
/* For the memory budget. False if there is nothing to release. */
bool htch__release_early(htch_world *world, time_budget *budget);

#endif
