/* Assets that hold one another, as a map does that links to a prefab which depends on the map. They
 * are finished together, and freed together. */
#ifndef HTCH_ASSETS_CYCLES_H
#define HTCH_ASSETS_CYCLES_H

#include "assets/entry.h"

/* The manager's `cycles.check`. It queues the end of each cycle that waits for nothing else, and
 * gives up the loads that only a cycle wants. */
void htch__cycles_check(work_item *item);
/* Given an entry that only other entries hold, lets it go if only a cycle holds it. */
void htch__cycles_collect(asset_entry *suspect);
/* Once the workers have ended: gives up the cycles that are still loading. */
void htch__cycles_abandon(htch_assets *assets);

#endif
