/* Takes a pool from unloaded to loaded, and from one revision of its prefab to the next. */
#ifndef HTCH_WORLD_POOL_LOAD_H
#define HTCH_WORLD_POOL_LOAD_H

#include "world/pool/table.h"

typedef struct pool_load {
    struct link_set *links;
    list_node opening_link;
} pool_load;

/* Makes sure that an unloaded pool is loading, and has a revision for pending slots. */
htch_status htch__load_begin(htch_world *world, pool_record *pool, int priority, bool for_open);
/* Loads an unloaded pool now, from what the cache has. */
htch_status htch__load_from_cache(htch_world *world, pool_record *pool);
/* In an update: finishes a load whose prefabs have arrived. */
void htch__load_serve(htch_world *world, pool_record *pool, update_work *work);
/* Lets the loads go on that an update with no budget made wait their turn. */
void htch__load_wake_held(htch_world *world);
/* Does nothing to a pool that is not loading. */
void htch__load_cancel(htch_world *world, pool_record *pool);

/* Whether the pools that hold `asset` could use its new data. */
htch_status htch__load_try_reload(htch_world *world, htch_asset asset, const char *key);
void htch__load_on_reload(htch_world *world, htch_asset asset);

#endif
