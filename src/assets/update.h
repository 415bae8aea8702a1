/* What drives the manager: updates, waits and blocking loads. */
#ifndef HTCH_ASSETS_UPDATE_H
#define HTCH_ASSETS_UPDATE_H

#include "assets/entry.h"

/* Both take the lock themselves. */

/* Loads `key`, and finishes only what that needs. Unless the call itself is refused, `*out` has
 * loaded or failed, and is held for the caller. */
htch_status htch__load_blocking(htch_assets *assets, const char *key, asset_entry **out);
/* Drops that hold, and returns the load's status with its message as the last error. */
htch_status htch__load_conclude(asset_entry *entry);

#endif
