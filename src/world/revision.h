/* Makes a revision of a pool's prefab, and frees one that has been retired. */
#ifndef HTCH_WORLD_REVISION_H
#define HTCH_WORLD_REVISION_H

#include "world/pool/links.h"
#include "world/storage/store.h"

/* A spawn resets an object of up to this many bytes without calling memcpy. */
#define LARGEST_SHORT_RESET 256

/* Makes a revision that can hold pending slots, and no objects yet. NULL when out of memory. */
prefab_revision *htch__revision_create(htch_world *world, pool_record *pool);
/* Builds its blueprint from a prefab whose links have all arrived. A failure changes nothing. */
htch_status htch__revision_set_layout(htch_world *world, prefab_revision *revision,
                                      held_prefab *held);
/* Starts or stops noting when each of its objects became idle. Only starting can fail. */
bool htch__revision_time_idleness(htch_world *world, prefab_revision *revision, bool wanted);

/* Both return false if the budget ran out first. The second may not run during a visit. */
bool htch__revision_destroy_idle(htch_world *world, prefab_revision *revision, time_budget *budget);
bool htch__revision_tidy(htch_world *world, prefab_revision *revision, time_budget *budget);

/* Destroys and frees what retired revisions no longer need. Returns whether any is left. */
bool htch__revisions_reap(htch_world *world, time_budget *budget);

/* The assets that its objects' templates name, which it holds. */
size_t htch__revision_asset_count(const prefab_revision *revision);
htch_asset htch__revision_asset(const prefab_revision *revision, size_t index);

#endif
