/* What drives the manager: updates, waits and blocking loads. */
#ifndef HTCH_ASSETS_UPDATE_H
#define HTCH_ASSETS_UPDATE_H

#include "assets/entry.h"

/* Whether htch__assets_finish_loads has something to do now. */
bool htch__assets_has_work(htch_assets *assets);

/* Loads `key` and runs no completion meanwhile. Unless the call itself is refused, `*out` has
 * loaded or failed, and is held for the caller. */
htch_status htch__load_blocking(htch_assets *assets, const char *key, asset_entry **out);
/* Drops that hold, and returns the load's status with its message as the last error. */
htch_status htch__load_conclude(asset_entry *entry);

#endif
