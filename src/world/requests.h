/* Async spawns and opens, from the call to the completion. */
#ifndef HTCH_WORLD_REQUESTS_H
#define HTCH_WORLD_REQUESTS_H

#include "assets/holds.h"
#include "world/state.h"

/* An open that the library makes for itself, as a scene does. It is ended by name, so it and the
 * game's own opens never undo each other. Start with zero. */
typedef struct pool_lease {
    pool_record *pool;
    struct pool_request *request; /* NULL once that has completed */
} pool_lease;

/* `id` is of a prefab's own pool. The lease must stay where it is, and be ended even if its
 * completion tells of a failure. */
htch_status htch__lease_begin(htch_world *world, htch_pool id, const htch_open_desc *desc,
                              pool_lease *lease);
/* A completion that has not run yet never will. It runs no game code. */
void htch__lease_end(htch_world *world, pool_lease *lease);
void htch__lease_list(const pool_lease *lease, hold_list *list, asset_holder holder);

/* Completes those of a pool's requests that can complete. False if the budget ran out first. */
bool htch__requests_complete(htch_world *world, pool_record *pool, time_budget *budget);

#endif
