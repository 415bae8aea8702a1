/* A waiter holds an entry until that has settled and the waiter has been told. */
#ifndef HTCH_ASSETS_WAITERS_H
#define HTCH_ASSETS_WAITERS_H

#include "assets/entry.h"
#include "assets/subscriber.h"

/* Has `waiter` take over the caller's hold on `entry`. Unlike a request, it does not wait for a
 * reload of an entry that has loaded. */
void htch__waiter_attach(asset_waiter *waiter, asset_entry *entry);
/* The waiter will not be told, and the caller takes over its hold. */
asset_entry *htch__waiter_detach(asset_waiter *waiter);
/* Queues the entry's waiters to be told, and the loads that waited only for it to go on. */
void htch__waiters_wake(asset_entry *entry);
/* Tells one waiter, or returns false if none is due. */
bool htch__waiters_step(htch_assets *assets);

#endif
