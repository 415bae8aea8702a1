/* A waiter holds an entry until that has settled and the waiter has been told. */
#ifndef HTCH_ASSETS_WAITERS_H
#define HTCH_ASSETS_WAITERS_H

#include "assets/entry.h"
#include "assets/subscriber.h"

/* Finds or starts the load of a key as the game gave it, and holds that for the caller. May unlock.
 */
htch_status htch__request_entry(htch_assets *assets, const char *key, work_rank rank,
                                asset_entry **out);

#endif
