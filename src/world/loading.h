/* Takes a pool from unloaded to loaded, and from one revision of its prefab to the next. */
#ifndef HTCH_WORLD_LOADING_H
#define HTCH_WORLD_LOADING_H

#include "world/state.h"

/* Makes sure that an unloaded pool is loading, and has a revision for pending slots. If nothing
 * then comes to use the pool, htch__pool_recount drops the load. */
htch_status htch__load_begin(htch_world *world, pool_record *pool, int priority, bool for_open);
/* Before an async spawn or an open: unloads a pool that is not in use and whose source has changed.
 * Gives HTCH_NOT_FOUND if the pool stays loaded, but has lost its file. */
htch_status htch__load_check_source(htch_world *world, pool_record *pool);
/* Before a call that cannot wait: loads a pool from what the cache has, if it is unloaded, or is
 * not in use and its source has changed. */
htch_status htch__load_from_cache(htch_world *world, pool_record *pool);
/* In an update, finishes a load whose prefabs have arrived. Returns whether it did. */
bool htch__load_serve(htch_world *world, pool_record *pool, bool is_unbudgeted);
/* Lets the loads go on that an update with no budget made wait their turn. */
void htch__load_wake_held(htch_world *world);

void htch__load_on_reload(htch_world *world, htch_asset asset, const char *key);
void htch__load_on_lost(htch_world *world, htch_asset asset, const char *key);

#endif
