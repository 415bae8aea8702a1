/* A world's part of a trace: its updates, and each pool's counts, loads and releases. A spawn does
 * nothing for it, since the counts are compared with the last ones after each update. */
#ifndef HTCH_WORLD_TRACING_H
#define HTCH_WORLD_TRACING_H

#include "world/state.h"

/* Starts to record, or for NULL records the last counts and stops. False when out of memory. */
bool htch__world_set_trace(htch_world *world, trace_recorder *recorder);

/* These do nothing without a trace. The first is for an update that ends now. */
void htch__trace_update(htch_world *world, uint64_t began, bool is_in_wait);
/* A root's load or prewarm has failed. */
void htch__trace_failure(htch_world *world, const pool_record *pool, htch_status status);
/* Call it while the pool is still counting down. */
void htch__trace_release(htch_world *world, const pool_record *pool);

/* An attached world may spawn for long with no update. This takes its counts if they are due, and
 * gives the real seconds until they are due again: HTCH_FOREVER without a trace. */
double htch__trace_between_updates(htch_world *world);

void htch__trace_pool_slowly(htch_world *world, const pool_record *pool);

/* A root may have begun or ceased to load or to prewarm, or have new settings. */
static inline void htch__trace_pool(htch_world *world, const pool_record *pool) {
    if (UNLIKELY(world->trace.recorder != NULL)) {
        htch__trace_pool_slowly(world, pool);
    }
}

#endif
