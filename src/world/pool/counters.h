/* What a pool counts of its own use, for a game's sizing and for a trace.
 *
 * A spawn raises only the pool's *recent* peaks. Whoever starts a new period first folds those into
 * the peaks of all the periods that are running, so one compare in a spawn serves them all. */
#ifndef HTCH_WORLD_POOL_COUNTERS_H
#define HTCH_WORLD_POOL_COUNTERS_H

#include "world/state.h"

/* Call it after `occupied` has risen. */
static ALWAYS_INLINE void htch__pool_note_occupied(pool_record *pool) {
    if (UNLIKELY(pool->occupied > pool->recent_occupied)) {
        pool->recent_occupied = pool->occupied;
    }
}

/* Call it after a reserved or pending slot has come alive. */
static ALWAYS_INLINE void htch__pool_note_live(pool_record *pool) {
    if (UNLIKELY(htch__pool_live(pool) > pool->recent_live)) {
        pool->recent_live = htch__pool_live(pool);
    }
}

/* Call it after an idle slot has come alive. Neither peak can rise while the larger count is within
 * the smaller peak. */
static ALWAYS_INLINE void htch__pool_note_both(pool_record *pool) {
    if (UNLIKELY(pool->occupied > pool->recent_live)) {
        htch__pool_note_occupied(pool);
        htch__pool_note_live(pool);
    }
}

/* The most instances that were ever live at once. */
uint32_t htch__pool_peak(const pool_record *pool);
/* From now on `recent_occupied` is the most objects that have been in use at once since this call:
 * live, pending, or dead and not yet reclaimed. A pool of that size would have created none. */
void htch__pool_restart_peaks(pool_record *pool);

#endif
